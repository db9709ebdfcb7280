// Which programs can share a fused kernel, and what happens to those that cannot.
#include "program/merge/fusability.hpp"
#include "workbench.hpp"

namespace clmulti::detail::test {
namespace {

class Sources : public testing::Test {
protected:
    /// The device's own.
    static Making making() {
        return Workbench::supports(Making::Loops) ? Making::Loops : Making::Groups;
    }

    static Source with_body(const std::string& body, const std::string& before = "",
                            const std::string& flags = "") {
        return {before + "\nkernel void k(global uint* y) { size_t i = get_global_id(0); " + body +
                    " }",
                flags};
    }
};

TEST_F(Sources, ProgramsKeepTheirOwnNamesMacrosAndFlags) {
    const char* text = R"(
        #ifndef GUARD
        #define GUARD
        typedef TYPE number;
        struct pair { number a, b; };
        enum { offset = STEP * 2 };
        constant number table[2] = {STEP, 7};
        #endif
        #ifdef SHADOWS
        #undef min
        #define min(a, b) ((a) + 1)
        #define barrier_count 3
        #endif
        number helper(struct pair p);
        kernel void k(global uint* y) {
            const struct pair p = {y[get_global_id(0)] >> 3, table[get_global_id(0) % 2]};
            y[get_global_id(0)] = helper(p) + min(p.a, p.b) + __LINE__;
        }
        number helper(struct pair p) { return p.a * p.b + offset + get_global_size(0); })";
    Workbench bench(making());
    Parts strand(1);
    for (const Source& source :
         {Source{text, "-DTYPE=uint -D STEP=3 -DSHADOWS"}, Source{text, "-DTYPE=uchar -DSTEP=5"},
          Source{text, "-DTYPE=ulong -DSTEP=1 -Dfirst=1 -Drow=2"},
          with_body("y[i] = min(y[i], 99999u) + number(i);", "#define number(x) ((x) * 2)"),
          with_body("uint2 v = y[i]; y[i] = v.x + x;", "constant uint x = 4;")}) {
        strand[0].push_back(bench.call(bench.kernel(source, "k"), 500, At{0}));
    }
    // One kernel by two handles.
    strand[0].push_back(bench.call(bench.kernel({text, "-DTYPE=uchar -DSTEP=5"}, "k"), 500, At{0}));
    EXPECT_TRUE(bench.agrees(strand, bench.fuse(strand), Way::OwnElement));
}

TEST_F(Sources, AWordOfTheCompilersIsNotRenamed) {
    const std::vector<std::pair<Source, Source>> pairs{
        {with_body("y[i] = mix(8.0f, 16.0f, 0.5f);", "int mix(int a, int b, int t) { return t; }"),
         with_body("y[i] += mix(0.0f, 4.0f, 0.5f);")},
        {with_body("y[i] = sizeof(packed);",
                   "typedef struct __attribute__((packed)) { char a; int b; } packed;"),
         with_body("y[i] += packed;", "constant int packed = 1;")},
        {with_body("y[i] = side;", "#ifndef min\n#define min(a, b) a\n#endif\n"
                                   "enum { side = 4 };\n#ifdef side\n#define side 5\n#endif\n"),
         with_body("y[i] += side;", "enum { side = 8 };")},
        {with_body("y[i] = sizeof(NAME(real));",
                   "typedef int real;\n#define SPELT(x) #x\n#define NAME(x) SPELT(x)\n"),
         with_body("y[i] += sizeof(real);", "typedef char real;")}};
    for (const auto& [first, second] : pairs) {
        Workbench bench(making());
        const std::vector kernels{bench.kernel(first, "k"), bench.kernel(second, "k")};
        EXPECT_EQ(bench.fuse(kernels)->state, FusedForm::State::Impossible) << first.text;
    }
}

TEST_F(Sources, ArgumentsOfEveryKindArrive) {
    const Source source{R"(
        #define KERNEL __kernel __attribute__((vec_type_hint(float)))
        typedef struct { char small; long large; float real; } Mixed;
        kernel void values(global uint*, const Mixed, uint4, char, float);
        KERNEL void values(global uint out[], const Mixed m, uint4 v, char c, private float f) {
            v.x += 1;
            out += get_global_id(0);
            *out += m.small + (m.large >> 30) + (uint)(m.real * f) + v.x + 3 * v.w + c;
        }
        KERNEL void unused(global uint* out) { local uint t; t = get_group_id(0); *out = t; }
        kernel void linear(global uint* __restrict out) {
            #pragma unroll
            for (int i = 0; i < 2; ++i) {
                atomic_add(out + 1000, 1);
            }
            out[get_global_linear_id()] += get_local_linear_id() + get_enqueued_local_size(1);
        })",
                        "-cl-std=CL3.0"};
    struct Mixed {
        std::int8_t small;
        std::int64_t large;
        float real;
    };
    Workbench bench(making());
    const Parts level{
        {bench.call(bench.kernel(source, "values"), 100, At{2000},
                    Mixed{-3, std::int64_t{9} << 35, 2.5F}, std::array{1U, 2U, 3U, 4U}, 'c', 4.0F),
         bench.call(bench.kernel(source, "linear"), Range(8, 6, 4).local(4, 2, 2).offset(1, 2, 3),
                    At{0})}};
    EXPECT_TRUE(bench.agrees(level, bench.fuse(level), Way::SideBySide));
}

TEST_F(Sources, MathFunctionsRoundAsInLoneLaunches) {
    const std::vector<std::string> formulas{
        "sin(x)",        "cos(9 * x)", "tan(x)",         "exp(x)",
        "exp2(x)",       "log(x)",     "sqrt(x)",        "1.7f / x",
        "pow(x, 1.3f)",  "tanh(x)",    "atan2(x, 0.7f)", "erf(x)",
        "hypot(x, 2.f)", "cbrt(x)",    "native_exp(x)",  "x * 0.3f + x * x"};
    Source source{};
    for (std::size_t f = 0; f < formulas.size(); ++f) {
        source.text += "kernel void k" + std::to_string(f) +
                       "(global float* y) { float x = y[get_global_id(0)]; y[get_global_id(0)] = " +
                       formulas[f] + "; }\n";
    }
    Workbench bench(making(), 1024);
    Parts level(1);
    for (std::size_t f = 0; f < formulas.size(); ++f) {
        level[0].push_back(bench.call(bench.kernel(source, "k" + std::to_string(f)), 1024, At{0}));
    }
    const auto form = bench.fuse(level);
    for (std::size_t f = 0; f < formulas.size(); ++f) {
        EXPECT_TRUE(bench.agrees({{level[0][f]}}, form, Way::SideBySide)) << formulas[f];
    }
}

TEST_F(Sources, AnEstimateIsFusedOnlyWhereItRoundsAlike) {
    Workbench bench(making(), 1024);
    const auto kernel = bench.kernel(with_body("y[i] = as_uint(rsqrt(as_float(y[i])));"), "k");
    const auto form = bench.fuse({kernel});
    if (bench.device().quirks.estimates_in_two_ways) {
        EXPECT_TRUE(contains(why_unfused(*kernel), "rsqrt"));
    } else {
        EXPECT_TRUE(bench.agrees({{bench.call(kernel, 1024, At{0})}}, form, Way::SideBySide));
    }
}

TEST_F(Sources, FlagsAndPragmasThatWouldReachOtherProgramsDivideFamilies) {
    Workbench bench(making());
    const auto family = [&](const std::string& before, const std::string& flags = "") {
        return bench.family(*bench.kernel(with_body("y[i] = 1;", before, flags), "k"));
    };
    const std::string atomics =
        "#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable";
    EXPECT_EQ(family(""), family("void f(void) {\n#pragma unroll\nfor (;;) {} }", "-DN=1 -I ."));
    EXPECT_EQ(family(atomics), family(atomics + "\ntypedef int other;"));
    EXPECT_NE(family(""), family(atomics));
    EXPECT_NE(family(""), family("", "-cl-fast-relaxed-math"));
    EXPECT_NE(family(""), family("#pragma OPENCL FP_CONTRACT OFF"));
    EXPECT_NE(family(""), family("_Pragma(\"OPENCL FP_CONTRACT OFF\")"));
}

TEST_F(Sources, TheSignatureRulesOutSomeKernelsAtOnce) {
    Workbench bench(Making::Groups);
    for (const auto& [source, reason] : std::vector<std::pair<Source, std::string>>{
             {with_body("printf(\"%d\", y[i]);"), "printf"},
             {with_body("if (y[i] > 1) return; barrier(CLK_GLOBAL_MEM_FENCE);"), "each barrier"},
             {{"kernel void k(read_only image2d_t picture) {}", ""}, "image"},
             {{"typedef struct { int a[300]; } S; kernel void k(S s) {}", ""}, "1024 bytes"}}) {
        const auto kernel = bench.kernel(source, "k");
        EXPECT_EQ(bench.family(*kernel), 0) << source.text;
        EXPECT_TRUE(contains(why_unfused(*kernel), reason));
    }
}

TEST_F(Sources, OnlyTheMembersAtFaultAreRefused) {
    Workbench bench(Making::Groups);
    const std::vector<std::pair<Source, std::string>> cases{
        {with_body("while (atomic_add(y, 0) != i) {} atomic_inc(y);"), "might wait"},
        {with_body("while (*(Flag)y != i) {}", "typedef volatile global uint* Flag;"),
         "might wait"},
        {with_body("local uint t; t = i; { uint t = 0; y[i] = t; }"), "shares its name"},
        {with_body("local uint t[8], *p = t + 4; p[0] = i; y[i] = t[4];"), "initialises"},
        {with_body("y[i] = sizeof(__func__);"), "__func__"},
        {with_body("y[i] = mix(1, 2);", "int mix(int a, int b) { return get_global_size(0); }"),
         "overloads"},
        {{"kernel void k(global int* y) { *y = 1; } kernel void j(global int* y) { k(y); }", ""},
         "calls it"},
        {{"int f(constant int* x) { return *x; }"
          "kernel void k(global int* y, constant int* x) { *y = f(x); }",
          ""},
         "does not compile"},
        {with_body("for (uint n = y[i]; n < 9; ++n) atomic_inc(y + n);"), ""}};
    std::vector<std::shared_ptr<KernelState>> kernels(cases.size());
    std::ranges::transform(cases, kernels.begin(),
                           [&](const auto& each) { return bench.kernel(each.first, "k"); });
    EXPECT_EQ(bench.fuse(kernels)->state, FusedForm::State::Impossible);
    for (std::size_t k = 0; k < cases.size(); ++k) {
        EXPECT_EQ(bench.family(*kernels[k]) != 0, cases[k].second.empty()) << cases[k].first.text;
        EXPECT_TRUE(contains(why_unfused(*kernels[k]), cases[k].second));
    }
}

TEST_F(Sources, TheCacheKnowsASetInAnyOrder) {
    const Folder folder;
    for (const bool is_warm : {false, true}) {
        Workbench bench(making(), 1000, folder.path);
        Parts strand{{bench.call(bench.kernel(with_body("y[i] *= 3;"), "k"), 1000, At{0}),
                      bench.call(bench.kernel(with_body("y[i] += 5;"), "k"), 1000, At{0})}};
        if (is_warm) {
            std::ranges::reverse(strand[0]);
        }
        const std::uint64_t before = bench.builder().programs_compiled();
        const auto form = bench.fuse(strand);
        EXPECT_EQ(bench.builder().programs_compiled() - before, is_warm ? 0 : 1);
        EXPECT_TRUE(bench.agrees(strand, form, Way::OwnElement));
    }
}

} // namespace
} // namespace clmulti::detail::test
