// Writing to the cache of compiled programs, beside running kernels.
#include "conformance/fixture.hpp"

#include <thread>

namespace {

using Storing = NoRuntime;

/// PoCL before version 7 aborts if it is asked for such a kernel's binary while the kernel runs.
TEST_F(Storing, AKernelThatRequiresALocalSizeMayRunMeanwhile) {
    if (first_device().kind != DeviceKind::Cpu) {
        GTEST_SKIP() << "only a CPU runs the kernel quickly enough";
    }
    const char* source = R"(
        __attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void spin(volatile global uint* y, uint turns) {
            for (uint i = 0; i < turns; ++i) {
                y[get_global_id(0)] += 1;
            }
        })";
    constexpr std::uint32_t turns = 50'000'000;
    const TemporaryFolder folder;
    Options caching = one_device();
    caching.cache_dir = folder.path();
    std::optional<Runtime> storing(caching);
    storing->build(source);

    struct Spinner {
        explicit Spinner(const char* text) : spin(rt.build(text).kernel("spin")) {
            rt.launch(spin, 4, y, 1).wait();
        }

        Runtime rt{one_device_with(&Options::cache_dir, "")};
        Words y = rt.buffer<std::uint32_t>(4);
        Kernel spin;
    };
    // With one launch it aborts only if that ends at the wrong moment, and with two always.
    const std::array spinners{Spinner(source), Spinner(source)};
    for (const Spinner& each : spinners) {
        each.rt.launch(each.spin, 4, each.y, turns);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    storing.reset(); // Its end writes what it still has for the cache.
    for (const Spinner& each : spinners) {
        EXPECT_EQ(each.y.read(), Values(4, turns + 1));
    }
    EXPECT_FALSE(std::filesystem::is_empty(folder.path()));
}

} // namespace
