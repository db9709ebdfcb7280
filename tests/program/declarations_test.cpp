// Finding kernels' parameters where the driver will not simply tell.
#include "program/build/program_code.hpp"
#include "program/build/source_parameters.hpp"
#include "support.hpp"

namespace clmulti::detail::test {
namespace {

TEST(Declarations, KernelsWithoutParametersBuildInAnySource) {
    Topology topology = test_devices();
    for (OpenDevice& open : topology) {
        open.quirks.describes_no_bare_kernel = true;
    }
    Builder builder(topology, {});
    const std::string kernels = "#define BARE(name) kernel void name##_bare(void) {}\n"
                                "BARE(made) kernel void a(void); kernel void a() {}\n"
                                "kernel void b(const global int* p) { if (*p) a(); }\n";
    // With __has_include the source cannot be analysed.
    for (const std::string end : {"", "#ifdef __has_include\n#endif\n"}) {
        const auto program = builder.build({kernels + end, ""});
        EXPECT_TRUE(program->kernel("a")->signature().parameters.empty());
        EXPECT_TRUE(program->kernel("made_bare")->signature().parameters.empty());
        EXPECT_EQ(program->kernel("b")->signature().parameters.at(0).name, "p");
    }
}

TEST(Declarations, TheSourceSaysWhatTheDriverDoes) {
    const Topology topology = test_devices();
    Builder builder(topology, {});
    const auto kernel =
        builder
            .build({"typedef float real; typedef global real* Reals; struct Pair { int a, b; };\n"
                    "#define IN(type) __global const type* restrict\n"
                    "kernel void k(IN(float4) a, global real* const b, Reals c, constant int d[],\n"
                    "              local char* e, const struct Pair f, unsigned g, uchar2 h,\n"
                    "              global void* i) { *b = *c = a->x + *d + *e + f.b + g + h.x; }",
                    ""})
            ->kernel("k");
    const std::vector<Parameter>& told = kernel->signature().parameters;
    const auto read = parameters_in_source(kernel->code().tree(), "k", told.size());
    const std::array types{"float4*",     "real*", "Reals",  "int*", "char*",
                           "struct Pair", "uint",  "uchar2", "void*"};
    for (std::size_t p = 0; p < told.size(); ++p) {
        EXPECT_EQ(read[p].name, told[p].name);
        EXPECT_EQ(read[p].kind, told[p].kind);
        EXPECT_EQ(read[p].type_name, types.at(p));
        EXPECT_EQ(read[p].writes, p == 1 || p == 2 || p == 8) << p;
    }
}

TEST(Declarations, ATypeThatOnlyTheDeviceKnowsIsRefusedWithAdvice) {
    const Topology topology = test_devices();
    Builder builder(topology, {});
    const auto kernel = builder
                            .build({"#ifdef cl_khr_fp64\n#define REAL double\n#else\n"
                                    "#define REAL float\n#endif\nkernel void k(REAL a) {}",
                                    ""})
                            ->kernel("k");
    EXPECT_TRUE(contains(error_from([&] { parameters_in_source(kernel->code().tree(), "k", 1); }),
                         "a typedef"));
}

} // namespace
} // namespace clmulti::detail::test
