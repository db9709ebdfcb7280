#include "program/merge/merged_source.hpp"
#include "program/rewrite/rewrite.hpp"
#include "text.hpp"

namespace clmulti::detail::test {
namespace {

const char* const shared_code = R"(
    typedef global float* Loose;
    typedef struct { float one; float many[4]; } Record;
    typedef float Row[4];
    typedef struct Table Table;
    struct Table { Row rows; };
    #define AT(p, i) ((p)[(i)])
    #define LOOSEN(p) ((global float*)(p))
    #define CLEAR_X() LOOSEN(x)[0] = 0
    #ifdef cl_khr_fp64
    #define REAL double
    #define READ(p) p[0]
    #define TOUCH(p) (void)p[0]
    #else
    #define REAL float
    #define READ(p) p[1]
    #define TOUCH(p) LOOSEN(p)[0] = 1
    #endif
    float sum(const global float* p, int n) { float s = 0; while (n--) s += *p++; return s; }
    const global float* row(const global float* m, int r) { return m + 4 * r; }
    void put(global float* to, const global float* from) { *to = *from; }
    void keep(const global float* p, const global float** in) { *in = p; }
    void atomic_add_float(volatile global float* p, float v) { atomic_xchg(p, v); }
)";

bool writes_x(const std::string& body, const std::string& flags = "") {
    const Parsed parsed(shared_code + k_with(body), flags);
    const Tree& tree = parsed.tree;
    EXPECT_EQ(tree.unclear(), "");
    return analysed_k(tree).parameters[0].writes;
}

TEST(ConstPointer, StaysReadOnlyInOrdinaryCode) {
    for (const char* body : {
             "y[0] = x[0] + 2 * x[1] * *x;",
             "y[(int)x[0]] = (float)x[1];",
             "((global int*)y)[0] = as_int(x[0]) & (int)x[1];",
             "y[0] = ((const global float4*)x)[0].x + ((global float4*)x)[1].y;",
             "y[0] = vload4(0, x + 4).x + vload2(0, &x[2]).x; prefetch(x, 4);",
             "const global float *a = x + 1, *b = &x[2]; y[0] = *a + b[0];",
             "for (const global float* p = x; p < x + 4; ++p) *y += *p;",
             "x += 4; if (x) y[0] = x != 0 ? x[0] : sizeof(x[0]);",
             "y[0] = sum(x, 4) + row(x, 1)[2]; put(y, row(x + 4, 2));",
             "AT(y, 0) = AT(x, 1) + READ(x); (void)x;",
             "const global REAL* r = (const global REAL*)x; y[0] = (REAL)r[0];",
             "const global Record* r = (const global Record*)x; y[0] = r->one + r[1].many[2];",
             "local float t[4]; async_work_group_copy(t, x, 4, 0);",
             "struct { float x; } s; s.x = 1; float4 v; v.x = x[0]; atomic_add_float(y, x[0]);",
             "int i = 0; y[0] = (i + 1) & ((const global int*)x)[0];",
         }) {
        EXPECT_FALSE(writes_x(body)) << body;
    }
}

TEST(ConstPointer, CountsAsWrittenWhenAnyPathCouldWriteIt) {
    for (const char* body : {
             "((global float*)x)[0] = 1;",
             "*(global float*)(x + 1) += 1;",
             "if (y) *(global float*)&x[1] = 1;",
             "++*(Loose)x;",
             "(*(Loose)x)--;",
             "((global float4*)x)->x = 1;",
             "global float* p = x; p[0] = 1;",
             "global float *p, *q; p = q = x; y[0] = 0, *p = 1;",
             "y = y[0] > 0 ? y : x; y[0] = 1;",
             "AT(LOOSEN(x), 0) = 1;",
             "CLEAR_X();",
             "TOUCH(x);",
             "put((Loose)x, y);",
             "put(row(x, 1), y);",
             "LOOSEN(row(x, 1))[0] = 1;",
             "const global float* p; keep(x, &p); *(Loose)p = 1;",
             "ulong a = (ulong)x; *(global float*)(2 * a / 2) = 1;",
             "y[x - y] = 1;",
             "union { const global float* c; Loose m; } u; u.c = x; *u.m = 1;",
             "union { const global float* c; Loose m; } u = {x}; *u.m = 1;",
             "Loose all[2] = {y, x}; all[1][0] = 1;",
             "**(Loose*)&x = 1;",
             "vstore4((float4)(1), 0, x);",
             "atomic_inc((global int*)x);",
             "atomic_add_float(x, 1);",
             "sincos(1.0f, x);",
             "async_work_group_copy(x, (local float*)0, 4, 0);",
             "Loose p = ((const global Record*)x)->many; *p = 1;",
             "Loose p = ((const global Row*)x)[0]; *p = 1;",
             "Loose p = ((const global Table*)x)->rows; *p = 1;",
             "Loose p = ({ x; }); *p = 1;",
             "0[(Loose)x] = 1;",
             "(put)(x, y);",
             "(atomic_xchg)((Loose)x, 1.0f);",
             "asm(\"\" : \"=r\"(LOOSEN(x)[0]));",
         }) {
        EXPECT_TRUE(writes_x(body)) << body;
    }
}

TEST(ConstPointer, IsFollowedThroughMacrosFromFlags) {
    EXPECT_TRUE(writes_x("USE(x);", "-DUSE(p)=*(Loose)p=1"));
    EXPECT_FALSE(writes_x("USE(x);", "-DUSE(p)=*y=*p"));
}

TEST(ConstPointer, IsFollowedThroughQuotedFlags) {
    EXPECT_TRUE(writes_x("Loose p = (Loose)x; OUT = 1;", R"(-DOUT="p[0]")"));
    EXPECT_TRUE(writes_x("Loose p = (Loose)x; OUT = 1;", R"(-D "OUT=p[0]")"));
    EXPECT_FALSE(writes_x("printf(TEXT);", R"(-DTEXT=\"x\")"));
    EXPECT_TRUE(parse_flags("-DOUT='p[0]'").hide_source);
}

TEST(ConstPointer, IsWrittenByABuiltInThatTheProgramOverloads) {
    const std::string overload =
        "typedef struct { int a; } One;"
        "__attribute__((overloadable)) void vstore4(One v, size_t i, local float* p) {}";
    const Parsed parsed(overload + k_with("vstore4((float4)7, 0, (global float*)x);"));
    EXPECT_TRUE(analysed_k(parsed.tree).parameters[0].writes);
}

TEST(Pointer, IsUnusedReadOrWrittenWhateverItsQualifiers) {
    const std::initializer_list<std::tuple<const char*, bool, bool>> cases{
        {"", false, false},
        {"if (y != 0 && sizeof(y[0]) == 4) y += 1;", false, false},
        {"if (0) y[0] = y[1];", false, false},
        {"sum(y, 4); printf(\"%f\", AT(y, 1));", true, false},
        {"put(row(y, 1), x);", false, true},
        {"y[0] += 1;", true, true},
        {"ulong address = (ulong)y;", true, true},
        {"void (^clear)(void) = ^{ y[0] = 0; }; clear();", true, true}};
    for (const auto& [body, reads, writes] : cases) {
        const Parameter y = analysed_k(Parsed(shared_code + k_with(body)).tree).parameters[1];
        EXPECT_EQ(std::tuple(y.reads, y.writes), std::tuple(reads, writes)) << body;
    }
}

TEST(Parser, ReadsTheCornersOfTheLanguage) {
    for (const std::string& text :
         {"struct __attribute__((packed)) S { char c; int i; };" + k_with("struct S s; s.i = 1;"),
          k_with("__builtin_assume(x[0] > 0); y[0] = __builtin_expect(x[0] > 0, 1);"),
          k_with("__attribute__((opencl_unroll_hint(2))) for (int __attribute__((unused)) i = 0;;) "
                 "{ _Pragma(\"unroll\") while (1) break; break; }"),
          k_with("float4 v = (float4)(x[0], (float2)(1, 2), 3).wzyx; v.s01 = v.hi; y[0] = v[2];"),
          k_with("typeof(*x) a = ({ __typeof__(int) b = 1; b + x[0]; }); y[0] = a;"),
          "typedef int T; enum { A = 1 << 2, B, }; _Static_assert(B == 5, \"\" \"\");" +
              k_with("T T = sizeof(T), (u)[B] = {[A] = 1}; T: y[0] = (T) * x[0];"),
          "struct P { union { int a; float b; }; struct P* next; }; int f(int (*)[2], ...), g();" +
              k_with("struct P p = {.a = 1}; event_t e; cl_mem_fence_flags m = CLK_LOCAL_MEM_FENCE;"
                     "switch (p.a) { case 1 ... 3: default: y[0] = 'a' + M_PI_F * x[0]; }"),
          "#ifdef cl_x\nstatic\n#endif\nint f(void) { return\n#ifdef cl_y\n1\n#else\n2\n#endif\n; "
          "}" +
              k_with("y[0] = f() * x[0];")}) {
        const Parsed parsed(text);
        EXPECT_EQ(why_unclear(parsed.tree, "k"), "") << text;
        const Signature signature = analysed_k(parsed.tree);
        EXPECT_FALSE(signature.parameters[0].writes || signature.has_program_state) << text;
    }
}

TEST(Parser, AFunctionThatCannotBeReadSpoilsOnlyKernelsThatReachIt) {
    std::string undecided;
    for (int i = 0; i < 20; ++i) {
        undecided += "\n#ifdef cl_" + std::to_string(i) + "\n++a;\n#endif\n";
    }
    for (const std::string& body :
         {std::string("a = a ?: 1;"), std::string("asm(\"\");"), undecided}) {
        const std::string helper = "int odd(int a) {" + body + " return a; }";
        EXPECT_EQ(why_unclear(Parsed(helper + k_with("y[0] = x[0];")).tree, "k"), "");
        const Parsed reaching(helper + k_with("y[0] = odd(x[0]);"));
        EXPECT_NE(why_unclear(reaching.tree, "k"), "");
        EXPECT_TRUE(analysed_k(reaching.tree).parameters[0].writes);
    }
}

TEST(Parser, DoesNotTakeAWideSpaceForPartOfAName) {
    EXPECT_TRUE(analysed_k(Parsed(k_with("\xC2\xA0y[0] = 1;")).tree).parameters[1].writes);
}

TEST(Parser, KeepsWhereProgramScopeNamesAreSpelt) {
    const Parsed parsed(
        "typedef int T; constant T size = 1; T f(T size) { return size; }" +
        k_with("local T a[2], b; global float* restrict p = y; if (f(size)) return;"));
    const auto& names = parsed.tree.program_names();
    EXPECT_EQ(names.size(), 4);
    EXPECT_EQ(names.at("T").size(), 5);
    EXPECT_EQ(names.at("size").size(), 2);
    EXPECT_EQ(names.at("f").size(), 2);
    const Function& kernel = parsed.tree.functions().back();
    ASSERT_EQ(kernel.local_declarations.size(), 1);
    EXPECT_EQ(kernel.local_declarations[0].last - kernel.local_declarations[0].first, 9);
    EXPECT_EQ(std::tuple(kernel.restricts.size(), kernel.returns.size()), std::tuple(1, 1));
}

TEST(Visibility, AKernelPrintsIfItCanReachPrintf) {
    const std::string helper = "void say(void) { printf(\"a\"); }";
    EXPECT_TRUE(analysed_k(Parsed(helper + k_with("say();")).tree).prints);
    EXPECT_FALSE(analysed_k(Parsed(helper + k_with("")).tree).prints);
}

TEST(Visibility, FollowsHelpersAndMacrosOfThisKernelOnly) {
    const std::string others = R"(
        #define ID(what) get_##what##_id(0)
        size_t whole(void) { return get_global_size(0); }
        kernel void other(void) { barrier(0); get_num_groups(0); }
        typedef local float Shared;)";
    const std::initializer_list<std::tuple<const char*, bool, bool>> cases{
        {"y[ID(global)] = 1; // get_local_id", false, false},
        {"y[ID(local)] = 1;", true, false},
        {"y[whole()] = 1;", false, true},
        {"y[ID(group)] = 1;", true, true},
        {"Shared t[4];", true, false},
        {"y[0] = sub_group_reduce_add(1);", true, false},
        {"other();", true, true},
        {"y[__builtin_amdgcn_workitem_id_x()] = 1;", true, true}};
    for (const auto& [body, groups, extent] : cases) {
        const Signature signature = analysed_k(Parsed(others + k_with(body)).tree);
        EXPECT_EQ(signature.sees_groups, groups) << body;
        EXPECT_EQ(signature.sees_extent, extent) << body;
    }
}

TEST(Visibility, ProgramStateIsAWritableVariableThatTheKernelReaches) {
    const std::string variables = R"(
        constant float table[2] = {1, 2}, more = 3;
        const sampler_t nearest = CLK_FILTER_NEAREST;
        enum Colour { red };
        global int counter;
        global int* constant alias = &counter;
        int next(void) { static global int n; return ++n; })";
    const auto has_state = [&](const char* body) {
        return analysed_k(Parsed(variables + k_with(body)).tree).has_program_state;
    };
    EXPECT_FALSE(has_state("static constant int t[] = {1}; y[red] = table[0] + more; nearest;"));
    EXPECT_TRUE(has_state("++counter;"));
    EXPECT_TRUE(has_state("++*alias;"));
    EXPECT_TRUE(has_state("y[0] = next();"));
}

TEST(Visibility, EverythingIsAssumedOfSourceThatCannotBeRead) {
    const Signature signature = analysed_k(Parsed("#include <unknown.h>" + k_with("")).tree);
    EXPECT_TRUE(signature.sees_groups && signature.sees_extent && signature.has_program_state);
    EXPECT_TRUE(signature.parameters[0].writes);
}

std::string batched_or_reason(const std::string& text, const std::string& flags = "") {
    const Parsed parsed(text, flags);
    const Tree& tree = parsed.tree;
    try {
        return batched_source(tree, analysed_k(tree), {});
    } catch (const Unclear& reason) {
        return reason.what();
    }
}

TEST(Rewriter, SaysWhyItRefuses) {
    const std::initializer_list<std::pair<std::string, const char*>> cases{
        {"#define K(n) kernel void n(const global float* x, global float* y)\nK(k) {}", "macro"},
        {"#define BOTH const global float* x, global float* y\nkernel void k(BOTH) {}", "macro"},
        {"global int n;" + k_with("++n;"), "program-scope"},
        {k_with("asm(\"mov.u32 %0, %ctaid.x;\");"), "`asm`"},
        {"size_t hidden(void);" + k_with("y[hidden()] = 1;"), "`hidden`"},
        {k_with("y[(get_global_id)(0)] = 1;"), "get_global_id"},
        {"#define get_group_id(d) (get_group_id(d) + 1)" + k_with(""), "#define"},
        {"#undef get_global_id" + k_with(""), "#undef"},
        {"kernel void k(const global float* x,\n#ifdef cl_khr_fp64\nglobal double* y\n#else\n"
         "global float* y\n#endif\n) {}",
         "#if"}};
    for (const auto& [text, reason] : cases) {
        const std::string result = batched_or_reason(text);
        EXPECT_TRUE(contains(result, reason));
        EXPECT_FALSE(contains(result, "clmulti_begin"));
    }
}

TEST(Rewriter, GivesTheWorkItemOnlyToHelpersThatNeedIt) {
    const std::string text = batched_or_reason(
        "#define CALL id()\nsize_t id() { return get_global_id(0); }\nint one(int a) { return a; }"
        "\nkernel void unused(global int* z) { *z = id(); }" +
        k_with("y[CALL] = one(1);"));
    EXPECT_TRUE(contains(text, "#define CALL id(clmulti_item)"));
    EXPECT_TRUE(contains(text, "size_t id(clmulti_Item clmulti_item)"));
    EXPECT_TRUE(contains(text, "one(1)"));
    EXPECT_FALSE(contains(text, "unused"));
}

} // namespace
} // namespace clmulti::detail::test
