// Building and signatures, on a device.
#include "support.hpp"

#include <future>

namespace clmulti::detail::test {
namespace {

class Building : public testing::Test {
protected:
    std::string build_error(const Source& source) {
        return error_from([&] { builder.build(source); });
    }

    /// The value of a constant expression, by way of a kernel attribute.
    static std::string reporting(const std::string& expression) {
        return "kernel __attribute__((reqd_work_group_size(" + expression +
               ", 1, 1))) void k(void) {}";
    }

    std::size_t reported(const Source& source) {
        return builder.build(source)->kernel("k")->signature().required_local.value()[0];
    }

    Topology topology = test_devices();
    Builder builder{topology, {}};
    Folder folder;
};

TEST_F(Building, AnErrorHasTheUsersFileAndLine) {
    folder.write("good.h", "#pragma once\n\n#if 0\n\n#endif\n");
    folder.write("bad.h", "#pragma once\n#include \"good.h\"\nint f(void) { return first; }\n");
    const auto file =
        folder.write("k.cl", "#if 0\n#include \"good.h\"\n#endif\n#include \"bad.h\"\n"
                             "\nkernel void k(void) { second; }");
    const std::string log = build_error(read_source(file, ""));
    EXPECT_TRUE(contains(log, "bad.h:3:"));
    EXPECT_TRUE(contains(log, "k.cl:6:"));
    EXPECT_TRUE(contains(log, topology[first_device].info.name));
    EXPECT_TRUE(contains(build_error({"\n\nkernel void k(void) { oops; }", ""}), "<source>:3:"));
    EXPECT_TRUE(contains(build_error({"\n#include \"absent.h\"", ""}), "absent.h"));
}

TEST_F(Building, AMisspeltKernelGetsTheNamesThatExist) {
    const auto program = builder.build({"kernel void one(void) {} kernel void two(void) {}", ""});
    const std::string error = error_from([&] { program->kernel("tow"); });
    for (const char* name : {"'tow'", "one", "two"}) {
        EXPECT_TRUE(contains(error, name));
    }
}

TEST_F(Building, NamesOfBuiltInFunctionsAreKeptForParameters) {
    const auto kernel =
        builder.build({"kernel void k(const global int* step, int length) {}", ""})->kernel("k");
    EXPECT_EQ(kernel->signature().parameters[0].name, "step");
    EXPECT_FALSE(kernel->signature().parameters[0].writes);
    EXPECT_TRUE(kernel->prepare_batched());
}

TEST_F(Building, FilesAsPeopleSaveThemBuildLikeCleanOnes) {
    folder.write("with space/n.h", "\xEF\xBB\xBF#define N \\\r\n 3 // caf\xE9");
    folder.write("old.h", "// old Mac\r#define M 2\r");
    const auto file = folder.write("k.cl", "\xEF\xBB\xBF#include <n.h>\r\n#include \"old.h\"\r\n" +
                                               reporting("N * M + __LINE__") + " // end\\");
    EXPECT_EQ(reported(read_source(file, "-I\"" + (folder.path / "with space").string() + "\"")),
              9);
}

TEST_F(Building, WhatIsNotSourceTextIsRefusedByName) {
    using namespace std::string_literals;
    const auto refusal = [&](const std::filesystem::path& path) {
        return error_from([&] { builder.build(read_source(path, "")); });
    };
    const auto huge = folder.write("huge.cl", "");
    std::filesystem::resize_file(huge, most_source_bytes + 1);
    folder.write("wide.h", "\xFF\xFEk\0"s);
    EXPECT_TRUE(
        contains(refusal(folder.write("a.cl", "#include \"wide.h\"")), "wide.h: it is UTF-16"));
    EXPECT_TRUE(contains(refusal(folder.write("b.cl", "\nk\0e\0r"s)), "b.cl: line 2 holds a NUL"));
    EXPECT_TRUE(contains(refusal(folder.path), "folder"));
    EXPECT_TRUE(contains(refusal(folder.path / "absent.cl"), "absent.cl: No such file"));
    EXPECT_TRUE(contains(refusal(huge), "64 MiB"));
    EXPECT_EQ(builder.programs_compiled(), 0);
}

TEST_F(Building, AWrongGuessAboutADriversMacroIsCorrected) {
    // Drivers define SHRT_MAX, which looks like a name of the user's.
    const Source source{
        "#ifdef SHRT_MAX\n#define N 2\n#else\n#define N 3\n#endif\n" + reporting("N"), ""};
    EXPECT_EQ(reported(source), 2);
    EXPECT_FALSE(builder.build(source)->kernel("k")->signature().sees_extent);
}

TEST_F(Building, DirectivesMeanWhatTheyMeanToTheDriver) {
    for (const std::string directives :
         {"#ifdef A\n#define N 1\n#elifdef B\n#define N 2\n#else\n#define N 3\n#endif\n",
          "#if 0\n#elifndef A\n#define N 2\n#endif\n#ifndef N\n#define N 3\n#endif\n",
          "#define L 20\n#line L\n#if 1\n#endif\nenum { N = __LINE__ };\n"}) {
        // With __has_include the driver gets the source untouched.
        EXPECT_EQ(reported({directives + reporting("N"), "-DB"}),
                  reported({directives + reporting("N") + "\n#ifdef __has_include\n#endif", "-DB"}))
            << directives;
    }
}

TEST_F(Building, AHeaderMayBeMissingInABranchThatTheDeviceSkips) {
    const auto kernel =
        builder
            .build({"#ifdef cl_no_such_extension\n#include \"absent.h\"\n#endif\n" + reporting("1"),
                    ""})
            ->kernel("k");
    EXPECT_FALSE(kernel->signature().has_program_state);
}

struct Expected {
    Parameter::Kind kind;
    ElementType component;
    std::uint32_t size;
    std::uint32_t alignment;
    bool writes;
};

void expect_parameters(const Signature& signature, const std::vector<Expected>& expected) {
    ASSERT_EQ(signature.parameters.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const Parameter& p = signature.parameters[i];
        const Expected& e = expected[i];
        EXPECT_EQ(
            std::tie(p.kind, p.component.scalar, p.component.size, p.size, p.alignment, p.writes),
            std::tie(e.kind, e.component.scalar, e.component.size, e.size, e.alignment, e.writes))
            << p.type_name << " " << p.name;
    }
}

TEST_F(Building, BuiltInTypesNeedNoSecondCompile) {
    using enum Parameter::Kind;
    const auto program = builder.build(
        {"kernel void k(unsigned int a, float3 b, const global short2* c, global void* d, "
         "constant char* e, local long* f, global float* const g, const global half* h) {"
         "*(global int*)d = *g = 1; }",
         ""});
    expect_parameters(program->kernel("k")->signature(),
                      {{Value, {Scalar::Unsigned, 4}, 4, 4, false},
                       {Value, {Scalar::Floating, 4}, 16, 16, false},
                       {Global, {Scalar::Signed, 2}, 4, 4, false},
                       {Global, {}, 0, 1, true},
                       {Constant, {Scalar::Signed, 1}, 1, 1, false},
                       {Local, {Scalar::Signed, 8}, 8, 8, false},
                       {Global, {Scalar::Floating, 4}, 4, 4, true},
                       {Global, {Scalar::Floating, 2}, 2, 2, false}});
    EXPECT_LE(builder.programs_compiled(), topology.size());
}

TEST_F(Building, TheCompilerTellsWhatNamedTypesAre) {
    using enum Parameter::Kind;
    const auto program = builder.build({R"(
        typedef REAL real;
        typedef ushort4 Pixel;
        typedef const global long* Input;
        typedef half Small;
        struct Big { char tag; float4 values[5000]; };
        typedef struct __attribute__((packed)) { char a; int b; } Packed;
        enum Sign { minus = -1 };
        kernel void k(real a, global Pixel* b, Input c, const global struct Big* d, Packed e,
                      enum Sign f, global Small* g) { *b = 0; vstore_half(1.0f, 0, g); })",
                                        "-DREAL=float"});
    expect_parameters(program->kernel("k")->signature(),
                      {{Value, {Scalar::Floating, 4}, 4, 4, false},
                       {Global, {Scalar::Unsigned, 2}, 8, 8, true},
                       {Global, {Scalar::Signed, 8}, 8, 8, false},
                       {Global, {Scalar::Other, 80016}, 80016, 16, false},
                       {Value, {Scalar::Other, 5}, 5, 1, false},
                       {Value, {Scalar::Signed, 4}, 4, 4, false},
                       {Global, {Scalar::Floating, 2}, 2, 2, true}});
    EXPECT_LE(builder.programs_compiled(), topology.size() + 1);
}

TEST_F(Building, MacrosFlagsAndPragmasDoNotChangeWhatNamedTypesAre) {
    using enum Parameter::Kind;
    const std::string text = "typedef float real; typedef float4 Four; struct S { char c; int i; };"
                             "kernel void k(real a, global Four* b, struct S c) { *b = a; }\n";
    for (const Source& source : std::initializer_list<Source>{
             {text + "#define real int\n#define S T\n#define float long\n#define half float\n"
                     "#define sizeof(a) 1\n#define __attribute__(a)\n#define cl_khr_fp16\n",
              ""},
             {text, "-Dreqd_work_group_size=b -D__alignof__=sizeof -Werror"},
             {text + "#pragma GCC poison double real\n#pragma pack(1)\n"
                     "#pragma OPENCL EXTENSION all : disable\n"
                     "#pragma clang diagnostic error \"-Wignored-pragmas\"\n",
              ""},
             {text + "#define real int\n#ifdef __has_include\n#endif\n", ""}}) {
        SCOPED_TRACE(source.text + source.flags);
        expect_parameters(builder.build(source)->kernel("k")->signature(),
                          {{Value, {Scalar::Floating, 4}, 4, 4, false},
                           {Global, {Scalar::Floating, 4}, 16, 16, true},
                           {Value, {Scalar::Other, 8}, 8, 4, false}});
    }
}

TEST_F(Building, APointerToATypeWithoutASizeIsLikeOneToVoid) {
    using enum Parameter::Kind;
    const auto program = builder.build(
        {"struct Hidden; typedef int count; kernel void k(global struct Hidden* a, count b) {}",
         ""});
    expect_parameters(program->kernel("k")->signature(),
                      {{Global, {}, 0, 1, false}, {Value, {Scalar::Signed, 4}, 4, 4, false}});
}

TEST_F(Building, ImagesAreWrittenAsTheirQualifierSaysAndRunUnbatched) {
    using enum Parameter::Kind;
    const auto kernel =
        builder.build({"kernel void k(image2d_t a, write_only image2d_t b, sampler_t c) {}", ""})
            ->kernel("k");
    expect_parameters(
        kernel->signature(),
        {{Image, {}, 0, 1, false}, {Image, {}, 0, 1, true}, {Sampler, {}, 0, 1, false}});
    EXPECT_FALSE(kernel->prepare_batched());
    EXPECT_TRUE(contains(kernel->why_unbatched(), "`a` is an image"));
}

TEST_F(Building, AKernelMadeByAMacroIsAnalysedButKeepsItsPlainForm) {
    const auto kernel =
        builder
            .build({"#define K(n) kernel void n(const global int* a, constant int* b, "
                    "const global int* c) { *(global int*)a = *b + *c; }\nK(k)",
                    ""})
            ->kernel("k");
    EXPECT_TRUE(kernel->signature().parameters[0].writes);
    EXPECT_FALSE(kernel->signature().parameters[1].writes);
    EXPECT_FALSE(kernel->signature().parameters[2].writes);
    EXPECT_FALSE(kernel->prepare_batched());
    EXPECT_EQ(kernel->with_offsets(first_device), nullptr);
    EXPECT_EQ(kernel->offsets_state(first_device), FormState::Impossible);
}

TEST_F(Building, AskingAboutTheFormWithOffsetsCompilesNothing) {
    const auto kernel = builder.build({"kernel void k(global int* y) {}", ""})->kernel("k");
    const std::uint64_t compiled = builder.programs_compiled();
    EXPECT_EQ(kernel->offsets_state(first_device), FormState::NotTried);
    EXPECT_EQ(builder.programs_compiled(), compiled);
    EXPECT_NE(kernel->with_offsets(first_device), nullptr);
    EXPECT_EQ(kernel->offsets_state(first_device), FormState::Ready);
}

TEST_F(Building, AKernelsIdentityFollowsItsCodeFlagsAndName) {
    const std::string text = "kernel void a(int n) {} kernel void b(int n) {}";
    const auto identity = [&](const Source& source, const char* name) {
        return Builder(topology, {}).build(source)->kernel(name)->identity();
    };
    const std::size_t first = identity({text, ""}, "a");
    EXPECT_EQ(identity({text + " // a remark", "", "other.cl"}, "a"), first);
    EXPECT_NE(identity({text, ""}, "b"), first);
    EXPECT_NE(identity({text, "-w"}, "a"), first);
    EXPECT_NE(identity({text + " typedef int more;", ""}, "a"), first);
}

TEST_F(Building, KernelsWithoutParametersAreDescribedAndMayBeCalled) {
    const auto program = builder.build(
        {"kernel void a(void); kernel void a() {} kernel void b(global int* p) { a(); *p = 1; }",
         ""});
    EXPECT_TRUE(program->kernel("a")->signature().parameters.empty());
    EXPECT_EQ(program->kernel("b")->signature().parameters.at(0).name, "p");
}

TEST_F(Building, ThreadsShareOneBatchedCompile) {
    if (topology.size() > 1) {
        GTEST_SKIP() << "counts the compiles for one device";
    }
    const auto kernel =
        builder.build({"kernel void k(int n) {}", "-cl-std=CL1.1 -Werror"})->kernel("k");
    EXPECT_EQ(kernel->batched(first_device), nullptr);
    kernel->request_batched();
    auto other = std::async(std::launch::async, [&] { return kernel->prepare_batched(); });
    EXPECT_TRUE(kernel->prepare_batched()) << kernel->why_unbatched();
    EXPECT_TRUE(other.get());
    builder.background().stop();
    EXPECT_NE(kernel->batched(first_device), nullptr);
    EXPECT_EQ(builder.programs_compiled(), topology[first_device].quirks.prefers_addresses ? 3 : 2);
}

TEST(Batching, FallsBackWhenRowsAndSharedParametersPassTheLimit) {
    Topology topology = test_devices();
    topology.resize(1);
    OpenDevice& open = topology[first_device];
    open.info.has_svm = true;
    open.quirks.inline_row_bytes = query<CL_DEVICE_MAX_PARAMETER_SIZE>(open.device) - 8;
    Builder builder(topology, {});
    const auto kernel = builder.build({"kernel void k(local int* t) {}", ""})->kernel("k");
    EXPECT_FALSE(kernel->prepare_batched());
    EXPECT_TRUE(contains(kernel->why_unbatched(), "more parameters"));
}

} // namespace
} // namespace clmulti::detail::test
