// Writing to the cache of compiled programs, beside running kernels.
#include "conformance/fixture.hpp"

#include <future>

namespace {

using Storing = NoRuntime;

/// PoCL before version 7 aborts if it is asked for such a kernel's binary while the kernel runs.
TEST_F(Storing, AKernelThatRequiresALocalSizeMayRunMeanwhile) {
    if (first_device().kind == DeviceKind::Simulator) {
        GTEST_SKIP() << "two runtimes would enter a simulator at once";
    }
    const char* source = R"(
        __attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void spin(volatile global uint* y, uint turns) {
            for (uint i = 0; i < turns; ++i) {
                y[get_global_id(0)] += 1;
            }
        })";
    constexpr std::uint32_t turns = 200'000;
    const TemporaryFolder folder;
    std::optional<Runtime> storing(one_device_with(&Options::cache_dir, folder.path()));
    storing->build(source);

    const Runtime running(one_device_with(&Options::cache_dir, ""));
    const Kernel spin = running.build(source).kernel("spin");
    const Words y = running.buffer<std::uint32_t>(4);
    running.launch(spin, 4, y, turns).wait();
    std::uint32_t launches = 1;
    // A runtime's end writes what it still has for the cache.
    std::future<void> stored;
    do {
        for (int i = 0; i < 64; ++i, ++launches) {
            running.launch(spin, 4, y, turns);
        }
        stored = stored.valid() ? std::move(stored)
                                : std::async(std::launch::async, [&] { storing.reset(); });
        running.wait();
    } while (stored.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
    EXPECT_EQ(y.read(), Values(4, launches * turns));
    EXPECT_FALSE(std::filesystem::is_empty(folder.path()));
}

} // namespace
