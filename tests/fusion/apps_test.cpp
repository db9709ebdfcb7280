// The kernels of the benchmark's whole programs can be fused, and give the same bits.
#include "program/merge/fusability.hpp"
#include "workbench.hpp"

namespace clmulti::detail::test {
namespace {

class Apps : public WithWorkbench {
protected:
    /// Where the source has `rsqrt`, which not every device fuses.
    static bool is_left_out(const Workbench& bench, std::string_view kernel) {
        return bench.device().quirks.estimates_in_two_ways &&
               (kernel == "find_forces" || kernel == "rate_of_dilution");
    }

    static Source app(const std::string& name) {
        return read_source(std::filesystem::path(APPS_FOLDER) / (name + ".cl"), "");
    }
};

TEST_P(Apps, EveryKernelHasAFusedForm) {
    Workbench bench(GetParam());
    std::vector<std::shared_ptr<KernelState>> kernels;
    for (const auto& file : std::filesystem::directory_iterator(APPS_FOLDER)) {
        const Source source = read_source(file.path(), "");
        for (const std::string& name : bench.program(source).kernel_names()) {
            auto kernel = bench.kernel(source, name);
            if ((GetParam() != Making::Loops || !kernel->needs_group) &&
                !is_left_out(bench, name)) {
                kernels.push_back(std::move(kernel));
            }
        }
    }
    ASSERT_GT(kernels.size(), 40);
    EXPECT_EQ(bench.fuse(kernels)->state, FusedForm::State::Ready);
    for (const auto& kernel : kernels) {
        EXPECT_EQ(why_unfused(*kernel), "") << kernel->signature.name;
    }
}

TEST_P(Apps, FloatsEqualThoseOfLoneLaunches) {
    Workbench bench(GetParam());
    Parts levels;
    const auto add = [&](const char* file, const char* name, Range range, auto... arguments) {
        if (!is_left_out(bench, name)) {
            levels.push_back({bench.call(bench.kernel(app(file), name), range, arguments...)});
        }
    };
    const At a{0};
    const At b{16384};
    const At c{32768};
    add("arrays", "array_axpby", 700, c, 0.3F, a, 0.71F, b, std::int64_t{9001});
    add("multigrid", "relax", Range(32, 64), a, c, 64, 4.1F, 1);
    add("planes", "denoise_plane", Range(20, 20), a, b, 20, 3, 0.8F);
    add("network", "convolve", Range(16, 16, 3), b, c, 0, 8000, 5, 4, 15);
    add("table", "rate_of_falloff", 512, a, c, 500);
    add("table", "advance_cells", 512, a, c, 500, 0.01F);
    add("solver", "take_step", 1024, c, a, At{2048}, b, At{4096}, 1000, 1, 2);
    if (GetParam() != Making::Loops) {
        add("particles", "find_forces", Range(256).local(64), a, b, 256);
        add("network", "dense", Range(640).local(64), b, c, 0, 9000, 3, 200);
    }
    add("particles", "drift", 256, a, b, 0.01F);
    EXPECT_TRUE(bench.agrees(levels, bench.fuse(levels), Way::Counters));
}

INSTANTIATE_TEST_SUITE_P(Fusing, Apps, testing::Values(Making::Loops, Making::Groups),
                         name_of_making);

} // namespace
} // namespace clmulti::detail::test
