// The regions of common shapes, which must be tight.
#include "reading.hpp"

namespace clmulti::detail::test {
namespace {

/// `k(x, y, n, k, p)` with the usual ids declared.
Signature shape(const std::string& body, const std::string& before = "") {
    return read_kernel(before +
                       "\nkernel void k(global float* x, global float* y, int n, int k, int p) {\n"
                       "int i = get_global_id(0), j = get_global_id(1);\n" +
                       body + "\n}");
}

struct Case {
    const char* body;
    Range range;
    const char* regions;
};

/// With n = 100, k = 3 and p = 1000.
void expect_regions(std::initializer_list<Case> cases, const std::string& before = "") {
    for (const auto& [body, range, regions] : cases) {
        EXPECT_EQ(regions_of(shape(body, before), range, {100, 3, 1000}), regions) << body;
    }
}

TEST(Shapes, GuardsAndEarlyReturnsBoundAnId) {
    expect_regions({
        {"y[i] = x[i];", Range(10).offset(5), "x:5..15 y=5..15"},
        {"if (i < n) y[i] += x[i];", 128, "x:0..100 y=0..100"},
        {"if (i >= n) return; y[i] = 0;", 128, "y=0..100"},
        {"if (i >= n) goto end; y[i] = 0; end:;", 128, "y=0..100"},
        {"if (i < n) y[i] = 0;", Range(8).offset(100), ""},
        {"bool in = i > k && !(i >= n); if (in) y[i] = 0;", 128, "y=4..100"},
        {"if (i == 0 || i >= n - 1) return; y[i] = x[i - 1] + x[i + 1];", 128, "x:0..100 y=1..99"},
        {"if (i == k) y[i] = 0;", 128, "y=3..4"},
        {"if (k > 5) y[0] = 0; else x[1] = 0;", 1, "x=1..2"},
        {"switch (k) { case 2: x[0] = 0; break; case 3: y[0] = 0; }", 1, "y=0..1"},
        {"float v = i < n ? x[i] : 0;", 128, "x:0..100"},
        {"if (i < n && x[i] > 0) y[i] = 0;", 128, "x:0..100 y=0..100"},
        {"if (i >= n) i = n - 1; y[i] = 0;", 128, "y=0..100"},
        {"(k & 1 ? y : x)[i] = 0;", 8, "y=0..8"},
    });
}

TEST(Shapes, AHelperWithTheNameOfABuiltInMayNotBeWhatIsCalled) {
    const std::string helpers = "int round(int a) { return 7; } int rounded(int a) { return 7; }";
    const auto regions = [&](const char* body, const std::string& before) {
        return regions_of(shape(body, before), 100, {100, 3, 1000});
    };
    EXPECT_EQ(regions("y[rounded((float)i)] = 0;", helpers), "y=7..8");
    EXPECT_EQ(regions("int at = round((float)i); y[at] = 0;", helpers),
              regions("int at = round((float)i); y[at] = 0;", ""));
}

TEST(Shapes, LimitsOfSmallTypesAreValues) {
    expect_regions({{"y[i] = min(n, (SHRT_MAX)) + (UCHAR_MAX);", 10, "y=0..10"}});
}

TEST(Shapes, RowsRectanglesAndPlanes) {
    expect_regions({
        {"y[k * p + i] = x[i] + x[2 * p + i] + x[5 * p + i];", 10,
         "x:0..10 x:2000..2010 x:5000..5010 y=3000..3010"},
        {"y[j * p + i] = 0;", Range(8, 4).offset(16, 2), "y=2016..5024/8/1000"},
        {"y[i * p + k] = 0;", 10, "y=3..9004/1/1000"},
        {"if (i > k && j > k && i < n && j < n) y[j * n + i] -= y[j * n + k] * y[k * n + i];",
         Range(128, 128), "y=404..10000/96/100 y:304..400 y:403..9904/1/100"},
        {"y[(k * n + j) * n + i] = 0;", Range(100, 100), "y=30000..40000"},
        {"y[(j * n + k) * n + i] = 0;", Range(100, 100), "y=300..990400/100/10000"},
        {"y[j * p + i] = x[(j - 1) * p + i] + x[j * p + i + 1] + x[(j + 1) * p + i] + "
         "x[j * p + i - 1];",
         Range(8, 8).offset(8, 8), "x:7007..16017/10/1000 y=8008..15016/8/1000"},
        {"y[n - 1 - i] = x[-2 * i];", 10, "x:-18..1/1/2 y=90..100"},
    });
}

TEST(Shapes, GroupsAndLoops) {
    const Range groups = Range(128).local(16);
    expect_regions({
        {"int g = get_group_id(0) * 16 + get_local_id(0); if (g < n) y[g] = 0;", groups,
         "y=0..100"},
        {"if (get_local_id(0) == 0) y[get_group_id(0)] = 0;", groups, "y=0..8"},
        {"y[get_group_id(0)] = 0;", 128, "y=?"},
        {"for (int c = 0; c < n; ++c) y[i] += x[i * n + c];", 4, "x:0..400 y=0..4"},
        {"for (int c = i; c < n; c += get_global_size(0)) y[c] = 0;", 16, "y=0..100"},
        {"for (uint c = n; c > 0; c--) y[c - 1] = 0;", 1, "y=0..100"},
        {"for (int c = i + 1; c < n; c++) y[k * n + c] = 0;", 16, "y=301..400"},
        {"for (int c = 0; c != k; c++) y[c] = 0;", 1, "y=0..3"},
        {"while (n--) *y++ = 0;", 1, "y=0..100"},
        {"for (global float* q = y + k; q < y + n; ++q) *q = 0;", 1, "y=3..100"},
        {"for (int c = 0; c < k; ++c, x += p) y[i] += x[i];", 8, "x:0..2008/8/1000 y=0..8"},
        {"for (int c = 0; c < k - 3; ++c) y[i] = 0;", 8, ""},
        {"for (int s = 8; s > 0; s >>= 1) if (i < s) y[i] += x[i + s];", 16, "x:1..16 y=0..8"},
        {"do { y[i] = 0; i += n; } while (0); x[i] = 0;", 4, "x=100..104 y=0..4"},
    });
}

TEST(Shapes, NeighboursAndOtherArithmetic) {
    const Range tile = Range(10).offset(20);
    expect_regions({
        {"x[max(i - 1, 0)]; y[min(i + 1, n - 1)];", 100, "x:0..99 y:1..100"},
        {"x[clamp(i + 75, 0, n - 1)];", tile, "x:95..100"},
        {"x[k * n + (i > 0 ? i - 1 : i)];", 100, "x:300..399"},
        {"x[i > 0 ? i - 1 : 0];", tile, "x:19..29"},
        {"x[(i + 1) % n]; y[i / 4];", 100, "x:0..100 y:0..25"},
        {"x[i >> 1]; y[(i << k) + 1];", tile, "x:10..15 y:161..234/1/8"},
        {"x[i ^ 4]; y[(i * 2654435761u) & 255];", 16, "x:0..16 y:0..256"},
        {"int low = 2 * i - (i & k); y[low] = y[low + k + 1] = 0;", 16, "y=0..32"},
        {"x[abs(i - 5)]; y[mad24(k, p, i)];", 8, "x:0..6 y:3000..3008"},
        {"int2 at = (int2)(i, j); y[at.y * p + at.x] = 0;", Range(2, 2), "y=0..1002/2/1000"},
    });
}

TEST(Shapes, PointersThroughCastsHelpersAndBuiltIns) {
    expect_regions(
        {
            {"y += p; y[i] = AT(x, k, i);", 4, "x:3000..3004 y=1000..1004"},
            {"((global float*)((global char*)y + n))[i] = 0;", 4, "y=25..29"},
            {"put(row(y, k, p), i, n);", 128, "y=3000..3100"},
            {"vstore4(vload4(i, x + 1), i, y);", 4, "x:1..17 y=0..16"},
            {"vstore_half2(vload3(i, x).xy, i, (global half*)y);", 4, "x:0..12 y=0..4"},
            {"atomic_inc((global int*)y + k); sincos(1.0f, x + i);", 4, "x=0..4 y=3..4"},
            {"((global Pair*)y)[i].second = 0;", 4, "y=1..8/1/2"},
            {"((global float (*)[8])y)[k][i] = 0;", 4, "y=24..28"},
            {"View v = {y, p}; v.data[k * v.pitch + i] = 0;", 4, "y=3000..3004"},
            {"local float t[8]; async_work_group_copy(t, x + p, k, 0);", 4, "x:1000..1003"},
            {"y[i * width] = sizeof(x[i]) + (x != 0);", 2, "y=0..5/1/4"},
            {"__builtin_assume(n % 4 == 0); y[i] = x[i];", 2, "x:0..2 y=0..2"},
            {"{ global float* y = x; y[0] = 0; } y[1];", 1, "x=0..1 y:1..2"},
            {"{ typedef int n; n * y = 0; } (Pair){x[0], 0}.first * y[0];", 1, "x:0..1 y:0..1"},
        },
        R"(
        #define AT(m, r, c) (m)[(r) * p + (c)]
        typedef struct { float first, second; } Pair;
        typedef struct { global float* data; int pitch; } View;
        constant int width = 2 * 2;
        global float* row(global float* m, int r, int pitch) { return m + r * pitch; }
        void put(global float* to, int at, int end) { if (at >= end) return; to[at] = 0; })");
}

TEST(Shapes, WhatMayWrapOrComesFromMemoryIsUnproved) {
    expect_regions({
        {"y[(char)i] = 0;", 128, "y=0..128"},
        {"y[(char)i] = 0;", 129, "y=?"},
        {"y[i * p * p] = 0;", 3000, "y=?"},
        {"y[i - 1u] = 0;", 4, "y=?"},
        {"y[i] = 0;", Range(4).offset(0x7ffffffe), "y=?"},
        {"for (uchar c = 0; c < p; ++c) y[c] = 0;", 1, "y=?"},
        {"y[(int)x[i]] = 0;", 4, "x:0..4 y=?"},
        {"int at = x[i]; if (at >= 0 && at < n) y[at] = 0;", 4, "x:0..4 y=0..100"},
        {"y[((global uchar*)x)[i]] = 0;", 4, "x:0..1 y=0..256"},
        {"again: y[i] = 0; if (++i < n) goto again;", 4, "y=?"},
        {"int* at = &i; *at = 500; y[i] = 0;", 4, "y=?"},
    });
}

TEST(Shapes, AnUnprovedRegionNamesItsLineAndWhetherMemoryIsToBlame) {
    const Signature signature = shape("y[i] = 0;\ny[(int)x[i]] = 0;\nx[(char)(i * p)] = 0;");
    Regions regions;
    signature.footprint.evaluate(4, words_with(signature, {100, 3, 1000}), regions);
    ASSERT_EQ(spelt(signature, regions, 4), "x=? y=?");
    const AccessSite& narrowed = signature.footprint.site(regions[0]);
    const AccessSite& loaded = signature.footprint.site(regions[1]);
    EXPECT_EQ(std::tuple(narrowed.line, narrowed.index_from_memory), std::tuple(6U, false));
    EXPECT_EQ(std::tuple(loaded.line, loaded.index_from_memory), std::tuple(5U, true));
    EXPECT_EQ(loaded.file, source_name({}));
}

TEST(Shapes, MembersOfArgumentsAreKnownAtTheLaunch) {
    const Signature signature = read_kernel(R"(
        typedef struct { char tag; long start; int sizes[2]; } Shape;
        kernel void k(float unused, global int* y, Shape shape, int2 at) {
            y[shape.start + shape.sizes[1] * at.y] = 0;
        })");
    EXPECT_EQ(regions_of(signature, 1, {0, 0, 1000, std::int64_t{7} << 32, std::int64_t{2} << 32}),
              "y=1014..1015");
    EXPECT_TRUE(std::ranges::equal(signature.footprint.words_used(), std::array{3, 4, 5}));
}

TEST(Shapes, EveryBranchThatTheDeviceMayTakeCounts) {
    expect_regions(
        {
            {"#ifdef cl_a\nint at = i;\n#else\nint at = p + i;\n#endif\ny[at] = 0;", 4,
             "y=0..4 y=1000..1004"},
            {"#ifdef cl_a\nif (i < 2)\n#endif\ny[i] = 0;", 4, "y=0..4"},
            {"#ifdef cl_a\nif (i < 2) {\n#endif\nx[i] = 0;\n#ifdef cl_a\n}\n#endif", 4, "x=0..4"},
            {"y[NEXT * 2] = 0;", 1, "y=2..3 y=6..7"},
            {"y[BLOCK] = 0;", 1, "y=?"},
        },
        "#ifdef cl_b\n#define NEXT i + 1\n#define BLOCK 8\n#else\n#define NEXT k\n"
        "#define BLOCK 16\n#endif");
}

TEST(Shapes, TheDriverTellsTheSizesThatTheSourceLeavesOpen) {
    for (const std::string type :
         {"#ifdef cl_khr_fp64\ntypedef double T;\n#else\ntypedef float T;\n#endif\n",
          "#ifdef cl_khr_fp64\n#define T double\n#else\n#define T float\n#endif\n",
          "typedef struct __attribute__((packed)) { short a; int b; short c; } T;",
          "#pragma pack(2)\ntypedef struct { short a; int b; short c; } T;"}) {
        const Signature signature = read_kernel(
            type + "kernel void k(global T* y, int n) { global T* q = y + n; *q = y[1]; }", "k", 8);
        EXPECT_EQ(regions_of(signature, 1, {5}, 8), "y=5..6 y:1..2") << type;
    }
}

TEST(CertainWrites, AreThoseThatNoTestCanPrevent) {
    const std::initializer_list<std::pair<const char*, std::optional<std::int64_t>>> cases{
        {"y[i] = 0;", 511},
        {"y[i - 1] = 0; ", 507},
        {"if (i < 50) y[i - 1] = 0;", -4},
        {"if (i >= n) return; y[i] = 0;", 399},
        {"if (x[i] > 0) x[i] = 0; y[i] = 0;", 511},
        {"for (int c = 0; c < n; ++c) y[c] = 0;", 399},
        {"y[get_group_id(0) * 16 + get_local_id(0)] = 0;", 511},
        {"atomic_inc((global int*)y + i);", 511},
        {"sincos(1.0f, y + i);", 508},
        {"if (x[i] > 0) atomic_inc((global int*)y + i);", {}},
        {"atomic_compare_exchange_weak((global int*)x, (global int*)y + i, 1);", {}},
        {"int c = k; while (c < n) { y[i + c] = 0; ++c; }", 907},
        {"for (int c = 0; c < n; c += 2) y[c] = 0;", 395},
        {"for (int c = 0; c < n; c += get_local_size(0)) y[c] = 0;", {}},
        {"for (int c = n; c >= 0; --c) y[c] = 0;", 403},
        {"for (int c = i; c < n; ++c) y[c] = 0;", {}},
        {"for (int c = i; c < n; c += get_global_size(0)) y[c] = 0;", {}},
        {"if (i < 64) y[i] = 0;", {}},
        {"if (x[i] > 0) y[i] = 0;", {}},
        {"if (x[0] > 0) return; y[i] = 0;", {}},
        {"for (int c = 0; c < n; ++c) { if (x[c] > 0) break; y[c] = 0; }", {}},
        {"if (i % 2 == 0) y[i] = 0;", {}},
        {"x[0] = y[i];", {}}};
    for (const auto& [body, byte] : cases) {
        const Signature signature = shape(body);
        EXPECT_EQ(signature.footprint.certain_write_outside(1, 0, 256, Range(128).local(16),
                                                            words_with(signature, {100})),
                  byte)
            << body;
    }
}

std::optional<OwnElement> own_writes(const char* body, const Range& range) {
    const Signature signature = shape(body);
    return signature.footprint.own_element(1, true, range, words_with(signature, {100, 3, 1000}));
}

TEST(OwnElements, FollowTheWorkItems) {
    const Range plane = Range(128, 4).local(16, 2);
    EXPECT_EQ(own_writes("(y + k)[i] = 0;", Range(8).offset(2)),
              (OwnElement{20, {4, 0, 0}, 4, {}, {7, 0, 0}}));
    EXPECT_EQ(own_writes("if (i < n) y[j * n + i] = 0;", plane),
              (OwnElement{0, {4, 400, 0}, 4, {}, {99, 3, 0}}));
    EXPECT_EQ(own_writes("i = get_group_id(0) * 16 + get_local_id(0); if (i < n) y[j * n + i] = 0;",
                         plane),
              (OwnElement{0, {4, 400, 0}, 4, {}, {99, 3, 0}}));
    EXPECT_EQ(own_writes("for (int c = 0; c < k; ++c) y[i * k + c] = 0;", 8),
              (OwnElement{0, {12, 0, 0}, 12, {}, {7, 0, 0}}));
    EXPECT_EQ(own_writes("for (; i < n; i += get_global_size(0)) y[i] = 0;", 128),
              (OwnElement{0, {4, 0, 0}, 4, {}, {99, 0, 0}}));
    for (const char* body :
         {"y[j * n + i] = 0;", "y[i] = 0;", "y[j * p + i] = y[j * p + i + 1] = 0;",
          "y[j * p + i / 2] = 0;", "y[j * p + get_local_id(0)] = 0;"}) {
        EXPECT_EQ(own_writes(body, plane), std::nullopt) << body;
    }
}

TEST(OwnElements, OfTwoLaunchesJoinOnlyIfNoByteHasTwoOwners) {
    const Range plane(128, 4);
    const auto rows = own_writes("if (i < n) y[j * n + i] = 0;", plane);
    const auto inner = own_writes("if (i > 0 && i < n) y[j * n + i] = 0;", plane);
    const auto shifted = own_writes("if (i > 0 && i <= n) y[j * n + i] = 0;", plane);
    ASSERT_TRUE(rows && inner && shifted);
    EXPECT_EQ(joined(*rows, *inner), rows);
    EXPECT_EQ(joined(*rows, *shifted), std::nullopt);
}

TEST(Effort, GrowsWithTheRoundsOfLoopsAndIsInfiniteWithoutABound) {
    const auto effort = [](const char* body, std::int64_t n) {
        const Signature signature = shape(body);
        Regions regions;
        return signature.footprint.evaluate(8, words_with(signature, {n}), regions);
    };
    EXPECT_LT(effort("y[i] = x[i];", 1), 20);
    EXPECT_GT(effort("y[i] = sin(x[i]);", 1), 20);
    const char* square = "for (int a = 0; a < n; ++a) for (int b = 0; b < n; ++b) y[i] += x[b];";
    EXPECT_NEAR(effort(square, 1000) / effort(square, 100), 100, 10);
    EXPECT_LT(effort("for (int s = 1; s < n; s *= 2) y[i] += 1;", 1000), 1000);
    for (const char* body :
         {"while (atomic_or((global int*)x, 0) == 0) {}", "for (int c = 0; c < (int)x[0]; ++c) {}",
          "top: if (x[0]) goto top;"}) {
        EXPECT_TRUE(std::isinf(effort(body, 1))) << body;
    }
}

TEST(Barriers, AreUniformUnlessSomeWorkItemCouldMissOne) {
    const std::string helpers = "void wait(int c) { if (c) barrier(1); }\n"
                                "int lane(void) { return get_local_id(0); }";
    for (const char* body :
         {"barrier(1); if (i >= n) return;", "if (i < n) y[i] = 0; wait(n);",
          "for (int s = get_local_size(0); s; s /= 2) { if (i < s) y[i] = 0; barrier(1); }",
          "if (get_group_id(0) < k) barrier(1);", "if (i >= n) return;"}) {
        EXPECT_TRUE(shape(body, helpers).barriers_are_uniform) << body;
    }
    for (const char* body :
         {"if (k) return; barrier(1);", "if (lane() < n) barrier(1);", "wait(i);",
          "if (i) wait(1);", "if (x[0] > 0) barrier(1);", "if (i) k = 0; if (k) barrier(1);",
          "for (int c = 0; c < n; ++c) { barrier(1); if (c == i) break; }",
          "for (int c = 0; c < n; ++c) { barrier(1); n = i; }",
          "y[0] = sub_group_reduce_add(1);"}) {
        EXPECT_FALSE(shape(body, helpers).barriers_are_uniform) << body;
    }
}

TEST(WholePrograms, TouchJustWhatTheirAuthorsWouldSay) {
    struct Launch {
        const char* file;
        const char* kernel;
        Range range;
        std::vector<std::int64_t> values;
        const char* regions;
    };
    const std::initializer_list<Launch> launches{
        {"alignment",
         "score_diagonal",
         Range(16, 1).local(16),
         {64, 1, 2, 1},
         "letters:16..32 letters:80..96 scores=1122..2113/16/65 scores:1056..1073 "
         "scores:1121..2097/1/65"},
        {"arrays", "array_sqrt", 64, {1000}, "out=0..1000 x:0..1000"},
        {"elimination",
         "eliminate",
         Range(16, 16),
         {10, 12, 0},
         "system=12..120 system:0..12 multipliers:1..10"},
        {"lu", "factor_corner", Range(16).local(16), {100, 16}, "matrix=1616..3132/16/100"},
        {"lu",
         "solve_border",
         Range(64).local(32),
         {100, 16},
         "matrix=1632..3164 matrix=3216..6332/16/100 matrix:1616..3132/16/100"},
        {"lu",
         "update_rest",
         Range(32, 32).local(16, 16),
         {100, 16},
         "matrix=3232..6364/32/100 matrix:1632..3164/32/100 matrix:3216..6332/16/100"},
        {"multigrid", "relax", Range(16, 16), {16}, "u=0..256 u:0..256 f:0..256"},
        {"multigrid",
         "coarsen",
         Range(16, 16),
         {16},
         "u:0..256 f:0..256 coarse_u=0..64 coarse_f=0..64"},
        {"network",
         "convolve",
         Range(16, 16, 4),
         {1000, 5000, 100, 3, 10},
         "arena=5000..5400 arena:1000..1300 weights:100..208"},
        {"network", "pool", Range(8, 8, 4), {1000, 5000, 5}, "arena=5000..5100 arena:1000..1400"},
        {"network",
         "dense",
         Range(640).local(64),
         {1000, 5000, 100, 200},
         "arena=5000..5010 arena:1000..1200 weights:100..2100"},
        {"network", "softmax", 64, {1000, 5000, 10}, "arena=5000..5010 arena:1000..1010"},
        {"planes", "denoise_plane", Range(16, 16), {10, 5}, "from:400..700 to=511..589/8/10"},
        {"search",
         "visit_neighbours",
         128,
         {100, 1},
         "first_edge:0..101 targets:? distance:? reached=?"},
        {"solver", "apply_operator", Range(10, 10), {10}, "p:0..100 q=0..100"},
        {"solver",
         "partial_dots",
         Range(512).local(256),
         {1000},
         "a:0..1000 b:0..1000 partials=0..2"},
        {"solver", "finish_dot", Range(256).local(256), {2, 5}, "partials:0..2 scalars=5..6"},
        {"sort", "merge_far", 512, {1024, 256}, "keys=0..1024"},
        {"sort", "merge_near", Range(512).local(128), {1024}, "keys=0..1024"},
        {"table", "rate_of_swirl", 128, {100}, "state:0..100 state:200..300 rates=1700..1800"},
        {"table", "advance_cells", 128, {100}, "state=0..400 rates:0..2000"},
        {"waves", "advance_ey", Range(16, 16), {7, 10}, "source:7..8 ey=0..100 hz:0..100"},
    };
    for (const auto& [file, kernel, range, values, regions] : launches) {
        const Source source =
            read_source(fmt::format("{}/bench/apps/{}.cl", CLMULTI_KERNELS, file), "");
        EXPECT_EQ(regions_of(read_kernel(source.text, kernel), range, values), regions) << kernel;
    }
}

} // namespace
} // namespace clmulti::detail::test
