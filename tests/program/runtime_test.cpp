// Batching as users see it, through the public interface.
#include <clmulti/clmulti.hpp>

#include "kinds.hpp"
#include "support.hpp"

#include <numeric>

namespace clmulti::detail::test {
namespace {

using Results = std::vector<std::vector<std::uint32_t>>;

void launch_kind(const Device& device, const Kernel& kernel, Rest rest, const Range& range,
                 const Buffer<std::uint32_t>& out, const Buffer<std::uint32_t>& in,
                 std::uint32_t n) {
    switch (rest) {
    case Rest::Number:
        device.launch(kernel, range, out, in, n);
        break;
    case Rest::LocalPointer:
        device.launch(kernel, range, out, in, Local<std::uint32_t>(16));
        break;
    case Rest::ConstantPointer:
        device.launch(kernel, range, out, in, in);
        break;
    case Rest::StructAndVector:
        device.launch(kernel, range, out, in, mixed_for(n), vector_for(n));
        break;
    }
}

struct Outcome {
    Results results;
    std::uint64_t driver_launches = 0;
    std::uint64_t batched_launches = 0;
};

/// Launches each range twice. Recording puts all launches before the scheduler at once.
Outcome run_kind(const Runtime& rt, const Kernel& kernel, const Kind& kind) {
    std::vector<std::uint32_t> numbers(kind_words);
    std::iota(numbers.begin(), numbers.end(), 11);
    const Buffer<std::uint32_t> in = rt.buffer(numbers);
    std::vector<Buffer<std::uint32_t>> outs(2 * kind.ranges.size());
    std::ranges::generate(outs, [&] { return rt.buffer(numbers); });
    rt.wait();
    const Stats before = rt.stats();
    rt.record([&] {
          for (std::uint32_t i = 0; i < outs.size(); ++i) {
              launch_kind(rt.device(0), kernel, kind.rest, kind.ranges[i / 2], outs[i], in, i + 1);
          }
      })
        .run()
        .wait();
    const Stats after = rt.stats();
    Outcome outcome{{},
                    after.driver_launches - before.driver_launches,
                    after.batched_launches - before.batched_launches};
    for (const auto& out : outs) {
        outcome.results.push_back(out.read());
        EXPECT_NE(outcome.results.back(), numbers);
    }
    return outcome;
}

class RuntimeBatching : public testing::TestWithParam<Kind> {
protected:
    static void SetUpTestSuite() {
        runtimes = {Runtime({.batching = true, .cache_dir = ""}),
                    Runtime({.batching = false, .cache_dir = ""})};
    }
    static void TearDownTestSuite() { runtimes.clear(); }

    inline static std::vector<Runtime> runtimes;
    const Runtime& rt = runtimes[0];
    const Runtime& lone = runtimes[1];
};

TEST_P(RuntimeBatching, MergesUnequalLaunchesOfAnIncludedKernelAndKeepsTheirResults) {
    const Kind& kind = GetParam();
    const Folder folder;
    folder.write("kind.h", kind.source);
    const auto file = folder.write("k.cl", "#include \"kind.h\"");
    const std::string flags = kind.flags(rt.device(0).info());
    const Kernel kernel = rt.build_file(file, flags).kernel("k");
    ASSERT_TRUE(kernel.prepare()) << rt.explain();

    const Outcome batched = run_kind(rt, kernel, kind);
    const Outcome alone = run_kind(lone, lone.build_file(file, flags).kernel("k"), kind);
    EXPECT_EQ(batched.results, alone.results);
    EXPECT_EQ(batched.batched_launches, 2 * kind.ranges.size());
    EXPECT_LT(batched.driver_launches, kind.ranges.size());
    EXPECT_EQ(alone.batched_launches, 0);
}

INSTANTIATE_TEST_SUITE_P(Kinds, RuntimeBatching, testing::ValuesIn(kinds()),
                         testing::PrintToStringParamName());

TEST_F(RuntimeBatching, TheRestRunsAloneAndExplainSaysWhy) {
    const std::string head = "(global uint* out, const global uint* in, uint n)";
    const std::string body = "{ out[get_global_id(0)] += n; }";
    const std::initializer_list<std::array<std::string, 3>> cases{
        {"made", "#define HEAD(name) kernel void name" + head + "\nHEAD(made)" + body,
         "made by a macro"},
        {"forked",
         "kernel void forked(global uint* out, const global uint* in,\n"
         "#ifdef cl_khr_fp64\nuint n\n#else\nint n\n#endif\n)" +
             body,
         "parameter list depends on an #if"},
        {"renamed", "#define get_work_dim() 1\nkernel void renamed" + head + body,
         "#define get_work_dim"}};
    for (const auto& [name, source, reason] : cases) {
        const Kernel kernel = rt.build(source).kernel(name);
        EXPECT_FALSE(kernel.prepare());
        const Outcome outcome = run_kind(rt, kernel, {name, source, {1}});
        EXPECT_EQ(outcome.batched_launches, 0);
        EXPECT_EQ(outcome.results[1][0], 11 + 2);
        EXPECT_TRUE(contains(rt.explain(), name));
        EXPECT_TRUE(contains(rt.explain(), reason));
    }
}

TEST(RuntimeCache, AGlobalRuntimeEndsCleanlyAtExitAndKeepsWhatItCompiled) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const Folder folder;
    // The child runs this test again from its start, and must find the parent's folder.
    setenv("CLMULTI_TEST_CACHE", folder.path.c_str(), 0);
    const std::string cache = environment("CLMULTI_TEST_CACHE");
    // New to the driver's own cache, so that it has real compiling to do.
    const std::string source = "kernel void k(global float* x) { *x = sin(*x) + " +
                               std::to_string(std::hash<std::string>()(cache) % 1000000) + "; }";
    const auto build_and_exit = [&] {
        static const Runtime global({.cache_dir = cache});
        global.build(source);
        std::filesystem::remove_all(folder.path);
        std::exit(0);
    };
    EXPECT_EXIT(build_and_exit(), testing::ExitedWithCode(0), "");
    unsetenv("CLMULTI_TEST_CACHE");
    const Runtime next({.cache_dir = cache});
    next.build(source);
    EXPECT_EQ(next.stats().programs_compiled, 0);
}

} // namespace
} // namespace clmulti::detail::test
