#include "kinds.hpp"

namespace clmulti::detail::test {
namespace {

std::string kernel_with(const std::string& body) {
    return "kernel void k(global uint* out, const global uint* in, uint n) {\n" + body + "\n}\n";
}

const char* const position_in_3d = R"(
    size_t i = 0;
    for (int d = 2; d >= 0; --d) {
        i = i * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    })";

const char* const group_sum = R"(
    size_t l = get_local_id(0);
    tile[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (l < step) {
            tile[l] += tile[l + step];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] += tile[0] + get_group_id(0) * get_num_groups(0);)";

std::vector<Kind> kinds_of_range() {
    return {
        {"DifferentSizes",
         kernel_with("size_t i = get_global_id(0); out[i] += as_uint(sin(in[i] * 0.37f + n));"),
         {1, 100, 257, 1000}},
        {"Offsets",
         kernel_with("out[get_global_id(0) - get_global_offset(0)] += get_global_id(0) + n;"),
         {Range(50).offset(7), Range(300).offset(100000), Range(9)}},
        {"ThreeDimensions",
         kernel_with(
             std::string(position_in_3d) +
             "out[i] += get_global_id(0) + 50 * get_global_id(1) + 999 * get_global_id(2);"),
         {Range(5, 7, 3), Range(9, 2, 6).offset(1, 2, 3), Range(3, 3, 1)}},
        {"EveryWorkItemFunctionWithAVariableDimension",
         kernel_with(std::string(position_in_3d) + R"(
            uint h = get_work_dim();
            for (uint d = 0; d < 4 + n % 2; ++d) {
                h = h * 31 + get_global_id(d);
                h = h * 31 + get_global_size(d);
                h = h * 31 + get_global_offset(d);
                h = h * 31 + get_group_id(d);
                h = h * 31 + get_num_groups(d);
                h = h * 31 + get_local_id(d);
                h = h * 31 + get_local_size(d);
            }
            out[i] += h;)"),
         {Range(8, 4, 6).local(4, 2, 2), Range(12, 6, 2).local(4, 2, 2).offset(3, 2, 1)}},
        {"LinearIds",
         kernel_with(
             "out[get_global_linear_id()] += get_global_id(1) + 9 * get_local_linear_id();"),
         {Range(8, 6, 4).local(4, 2, 2).offset(1, 2, 3), Range(4, 2, 2).local(4, 2, 2)},
         Rest::Number,
         true},
        {"GridStrideLoop",
         kernel_with("for (size_t i = get_global_id(0); i < 900 + n; i += get_global_size(0))"
                     "out[i] += in[i] + get_global_id(0);"),
         {32, 70, 128}},
    };
}

std::vector<Kind> kinds_of_memory() {
    const std::vector<Range> groups{Range(64).local(16), Range(16).local(16), Range(160).local(16)};
    return {
        {"LocalVariableAndBarriers", kernel_with(std::string("local uint tile[16];") + group_sum),
         groups},
        {"LocalArgument",
         std::string("kernel void k(global uint* out, const global uint* in, local uint* tile) {") +
             group_sum + "}",
         groups, Rest::LocalPointer},
        {"TwoDimensionalTile",
         kernel_with(std::string(position_in_3d) + R"(
            local uint tile[4][4];
            constant uint weights[2] = {3, 5};
            tile[get_local_id(1)][get_local_id(0)] = in[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] += tile[get_local_id(0)][get_local_id(1)] * weights[n % 2];)"),
         {Range(8, 12).local(4, 4), Range(20, 4).local(4, 4)}},
        {"Atomics",
         kernel_with("atomic_add(&out[get_global_id(0) % 7], in[get_global_id(0)] + n);"),
         {100, 333}},
        {"SharedConstantPointer",
         "kernel void k(global uint* out, const global uint* in, constant uint* table) {"
         "size_t i = get_global_id(0); out[i] += in[i] * table[i % 16]; }",
         {100, 200},
         Rest::ConstantPointer},
        {"StructAndVectorArguments",
         R"(
            typedef struct { char small; long large; float real; } Mixed;
            kernel void k(global uint* out, const global uint* in, const Mixed m, uint4 v) {
                v.x += 1;
                out[get_global_id(0)] += m.small + (m.large >> 30) + m.real + v.x + 3 * v.w;
            })",
         {10, 90},
         Rest::StructAndVector},
        {"RequiredGroupSize",
         "__attribute__((reqd_work_group_size(16, 1, 1))) " +
             kernel_with("out[get_global_id(0)] += get_local_id(0) + 100 * get_group_id(0) + n;"),
         groups},
    };
}

std::vector<Kind> kinds_of_text() {
    return {
        {"TypedefsAndCommentsInTheSignature",
         R"(
            typedef uint count;
            typedef const global count* Input;
            #define OUT __global count
            kernel void k(global uint*, Input, count);
            __kernel void // what (it, does)
            k(OUT out[] /* a, b) */, // result
              Input restrict const in __attribute__((unused)),
            #ifdef NEVER
              float other,
            #endif
              private const count n)
            {
                #pragma OPENCL FP_CONTRACT OFF
                out[get_global_id(0)] += in[get_global_id(0)] + n + __LINE__;
            })",
         {30, 31}},
        {"HelpersThatCallWorkItemFunctions",
         R"(
            #define POSITION() position()
            #define MAKE(name, d) size_t name(void) { return get_global_id(d); }
            MAKE(position, 0)
            uint spread(uint n);
            inline uint twice(uint n) { return 2 * n; }
            kernel void inner(global uint* out) { out[POSITION()] += 1; }
            )" +
             kernel_with("inner(out); out[POSITION()] += spread(twice(n));") +
             "uint spread(uint n) { return n + get_global_size(0) * POSITION(); }",
         {40, 77}},
        {"BesideOtherKernels",
         R"(
            #define MAKE(name) kernel void name(global int* x) { x[get_global_id(0)] = 1; }
            MAKE(first) MAKE(second)
            kernel void third(global int* x) { local int t; t = get_group_id(0); *x = t; }
            kernel void fourth(void) {}
            )" +
             kernel_with("out[get_global_id(0)] += n;"),
         {40, 77}},
        {"BesideUncalledFunctionsThatChangeWhatFollows",
         R"(
            int counts(void) { return __COUNTER__; }
            enum { second = __COUNTER__ };
            int packs(void) { _Pragma("pack(1) ") return 0; }
            typedef struct { char c; int i; } Packed;
            int only_measured(void) { return 0; }
            constant uint bytes = sizeof(only_measured());
            )" +
             kernel_with("out[get_global_id(0)] += second + 10 * sizeof(Packed) + bytes;"),
         {40, 77}},
        {"AttributesAndAssumptions",
         "struct __attribute__((packed)) S { char c; int i; };" +
             kernel_with("__builtin_assume(n > 0); struct S s = {1, n};"
                         "out[get_global_id(0)] += s.i + in[0];"),
         {40, 77}},
        {"UnderAnIfThatTheDeviceDecides",
         "#ifdef cl_khr_fp64\n" + kernel_with("out[get_global_id(0)] += n;") + "#else\n" +
             kernel_with("out[get_global_id(0)] += 2 * n;") + "#endif\n",
         {40, 77}},
    };
}

} // namespace

const std::vector<Kind>& kinds() {
    static const std::vector<Kind> all = [] {
        std::vector<Kind> joined;
        for (const auto& part : {kinds_of_range(), kinds_of_memory(), kinds_of_text()}) {
            joined.insert(joined.end(), part.begin(), part.end());
        }
        return joined;
    }();
    return all;
}

} // namespace clmulti::detail::test
