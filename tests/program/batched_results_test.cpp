// When launches batch without being asked to, and how exact their results are.
#include <clmulti/clmulti.hpp>

#include "support.hpp"

#include <numeric>

namespace clmulti::detail::test {
namespace {

constexpr const char* rounding_source = R"(
    kernel void k(global float* y, const global int* x, int a) {
        const size_t i = get_global_id(0);
        const float f = x[i] * 0.61f;
        y[i] = (f * a + f * 2.7f) / (f + 3) + 1 / sqrt(f + a) + sin(f) / (a * 1.9f);
    })";

/// The bits that `members` independent launches of `items` work-items give.
std::vector<std::uint32_t> rounded(const Runtime& rt, const Kernel& kernel, std::size_t members,
                                   std::size_t items) {
    std::vector<int> numbers(members * items);
    std::iota(numbers.begin(), numbers.end(), 1);
    const auto x = rt.buffer(numbers);
    const auto y = rt.buffer<float>(numbers.size());
    rt.wait();
    for (std::size_t m = 0; m < members; ++m) {
        rt.device(0).launch(kernel, items, y.slice(m * items, items), x.slice(m * items, items),
                            static_cast<int>(m + 1));
    }
    return y.as<std::uint32_t>().read();
}

TEST(BatchedResults, FloatsEqualThoseOfLoneLaunchesBitForBit) {
    const Runtime rt({.batching = true, .cache_dir = ""});
    const Runtime lone({.batching = false, .cache_dir = ""});
    const Kernel kernel = rt.build(rounding_source).kernel("k");
    if (!kernel.prepare()) {
        GTEST_SKIP() << "batching needs shared virtual memory";
    }
    const Kernel lone_kernel = lone.build(rounding_source).kernel("k");
    // A compiler's vector loop leaves a remainder at one size and none at the other.
    for (const std::size_t items : {100U, 256U}) {
        const std::uint64_t before = rt.stats().batched_launches;
        EXPECT_EQ(rounded(rt, kernel, 500, items), rounded(lone, lone_kernel, 500, items));
        EXPECT_GT(rt.stats().batched_launches, before);
    }
}

TEST(BatchedResults, WithAWarmCacheTheFirstLaunchesBatch) {
    const Folder folder;
    const Options options{.batching = true, .cache_dir = folder.path};
    if (!Runtime(options).build(rounding_source).kernel("k").prepare()) {
        GTEST_SKIP() << "batching needs shared virtual memory";
    }
    const Runtime rt(options);
    rounded(rt, rt.build(rounding_source).kernel("k"), 100, 64);
    EXPECT_GT(rt.stats().batched_launches, 0);
    EXPECT_EQ(rt.stats().programs_compiled, 0);
}

} // namespace
} // namespace clmulti::detail::test
