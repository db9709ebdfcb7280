// Promise 5: misuse throws at the call, says what was wrong, and changes nothing.
#include "conformance/fixture.hpp"

#include <limits>

namespace {

constexpr std::size_t huge = std::numeric_limits<std::size_t>::max();

constexpr const char* typed_source = R"(
typedef float real;
typedef struct { int count; float weight; } Pair;
kernel void scalars(global float* results, int whole, uchar tiny, float ratio, real aliased) {
    results[0] = whole; results[1] = tiny; results[2] = ratio; results[3] = aliased;
}
kernel void records(global float* results, Pair pair, float4 lanes) {
    results[0] = pair.count * pair.weight; results[1] = lanes.w;
}
kernel void pointers(global float4* quads, global const void* anything, constant float* table) {
    quads[0] = (float4)(anything ? *(global const uchar*)anything : -1, table ? table[1] : -1, 0, 0);
}
kernel void parts(global uchar3* pixels, global Pair* pairs, local float4* quads) {}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed(global float* results) {
    results[get_global_id(0)] = get_local_size(0);
})";

struct Pair {
    std::int32_t count;
    float weight;
};

using Floats = std::vector<float>;
using Lanes = std::array<float, 4>;

class Arguments : public OneDevice {
protected:
    Program typed = rt.build(typed_source);
    Kernel scalars = typed.kernel("scalars");
    Kernel records = typed.kernel("records");
    Kernel pointers = typed.kernel("pointers");
    Buffer<float> out = rt.buffer<float>(4);
};

TEST_F(Arguments, NumbersConvertWhenTheirValueFits) {
    rt.launch(scalars, 1, out, std::int64_t{-7}, 255, 0.1, 2);
    EXPECT_EQ(out.read(), (Floats{-7, 255, 0.1F, 2}));
    rt.launch(scalars, 1, out, std::size_t{9}, true, 3, 2.0);
    EXPECT_EQ(out.read(), (Floats{9, 1, 3, 2}));
}

TEST_F(Arguments, StructsAndVectorsPassByValueOrAsBytes) {
    const Lanes lanes{1, 2, 3, 4};
    rt.launch(records, 1, out, Pair{3, 0.5F}, lanes);
    const Buffer<float> rest = out.slice(2, 2);
    const Pair pair{5, 2};
    const std::vector<Argument> list{rest, Argument::from_bytes(std::as_bytes(std::span(&pair, 1))),
                                     lanes};
    rt.launch_with(records, 1, list);
    EXPECT_EQ(out.read(), (Floats{1.5, 4, 10, 4}));
}

TEST_F(Arguments, PointersTakeVectorsVoidAndNull) {
    rt.launch(pointers, 1, out, rt.buffer(Values{6}), rt.buffer(Floats{0, 1, 8}).slice(1, 2));
    EXPECT_EQ(out.read(), (Floats{6, 8, 0, 0}));
    if (rt.device(0).name().starts_with("llvmpipe")) {
        GTEST_SKIP()
            << "this driver crashes on a guarded read of a null pointer, in raw OpenCL too";
    }
    rt.launch(pointers, 1, out, nullptr, nullptr);
    EXPECT_EQ(out.read(), (Floats{-1, -1, 0, 0}));
}

TEST_F(Arguments, ARequiredGroupSizeNeedNotBeRepeated) {
    rt.launch(typed.kernel("fixed"), 4, out);
    EXPECT_EQ(out.read(), Floats(4, 4));
}

TEST_F(Arguments, AsViewsTheSameBytes) {
    out.as<std::uint32_t>().slice(1, 1).fill(0x3f800000);
    EXPECT_EQ(out.read(), (Floats{0, 1, 0, 0}));
    EXPECT_EQ(out.as<std::uint16_t>().size(), 8U);
}

TEST_F(Arguments, BuffersOfBoolTakeAndGiveVectorsOfBool) {
    const Buffer<bool> flags = rt.buffer(std::vector<bool>{true, false, true});
    EXPECT_EQ(flags.read(), (std::vector<bool>{true, false, true}));
    flags.write(std::vector<bool>{false, false, true});
    flags.slice(1, 1).fill(true);
    EXPECT_EQ(flags.read_async().get(), (std::vector<bool>{false, true, true}));
    EXPECT_EQ(rt.buffer<bool>(std::vector<bool>{true}).as<std::uint8_t>().get(0), 1);
    EXPECT_TRUE(rt.buffer<bool>({false, true}).get(1));
}

TEST_F(Arguments, RoundUpPadsARangeOnRequest) {
    const Words y = zeros(1024);
    rt.launch(add, Range(1000).local(64).round_up(), y, 1);
    EXPECT_TRUE(all_are(y.read(), 1));
}

/// Every test ends by showing that nothing was launched or written.
class Misuse : public Arguments {
protected:
    void TearDown() override {
        EXPECT_EQ(counting(&Stats::launches), 0U);
        EXPECT_EQ(out.read(), Floats(4));
        EXPECT_TRUE(same(y.read(), ramp(n)));
        Arguments::TearDown();
    }

    Words y = rt.buffer(ramp(n));
    Counting counting{rt};
};

TEST_F(Misuse, TheWrongNumberOfArguments) {
    EXPECT_ERROR(rt.launch(scalars, 1, out, 1), "scalars", "5", "2");
    EXPECT_ERROR(rt.launch(offset_copy, n, y, y, 1, 2), "offset_copy", "3", "4");
}

TEST_F(Misuse, AnIntegerThatDoesNotFit) {
    EXPECT_ERROR(rt.launch(scalars, 1, out, 1LL << 40, 1, 1, 1), "scalars", "whole", "int",
                 "1099511627776");
    EXPECT_ERROR(rt.launch(scalars, 1, out, 1, 256, 1, 1), "scalars", "tiny", "uchar", "256");
    EXPECT_ERROR(rt.launch(add, n, y, -1), "add", "amount", "uint", "-1");
}

TEST_F(Misuse, AFloatingValueForAnInteger) {
    EXPECT_ERROR(rt.launch(scalars, 1, out, 1.5, 1, 1, 1), "scalars", "whole", "int", "1.5");
    EXPECT_ERROR(rt.launch(add, n, y, 2.0F), "add", "amount", "uint", "2");
    EXPECT_ERROR(rt.launch(add, n, y, Param<float>(1)), "add", "amount", "uint");
}

TEST_F(Misuse, AStructOfTheWrongSize) {
    EXPECT_ERROR(rt.launch(records, 1, out, Lanes{}, Lanes{}), "records", "pair", "Pair", "16");
    EXPECT_ERROR(rt.launch(records, 1, out, Pair{}, Pair{}), "records", "lanes", "float4", "8");
}

TEST_F(Misuse, TheWrongKindOfArgument) {
    EXPECT_ERROR(rt.launch(scalars, 1, 77, 1, 1, 1, 1), "scalars", "results", "float*", "77");
    EXPECT_ERROR(rt.launch(add, n, y, y), "add", "amount", "uint", "uffer");
    EXPECT_ERROR(rt.launch(add, n, y, nullptr), "add", "amount", "uint", "null");
    EXPECT_ERROR(rt.launch(group_sum, n, y, y, y), "group_sum", "scratch", "ocal", "uffer");
    EXPECT_ERROR(rt.launch(scalars, 1, Local<float>(4), 1, 1, 1, 1), "scalars", "results", "ocal");
}

TEST_F(Misuse, ABufferOfAnotherElementType) {
    EXPECT_ERROR(rt.launch(scalars, 1, rt.buffer<double>(4), 1, 1, 1, 1), "scalars", "results",
                 "float*", "double");
    EXPECT_ERROR(rt.launch(scalars, 1, y, 1, 1, 1, 1), "scalars", "results", "float*", "int");
}

TEST_F(Misuse, ABufferOfBytesForATypedPointer) {
    EXPECT_ERROR(rt.launch(scalars, 1, out.as<std::byte>(), 1, 1, 1, 1), "results", "as<T>()");
}

TEST_F(Misuse, APartOfAnElement) {
    const Kernel parts = typed.kernel("parts");
    const auto bytes = [&](std::size_t count) { return rt.buffer<std::uint8_t>(count); };
    EXPECT_ERROR(rt.launch(parts, 1, bytes(15), nullptr, nullptr), "pixels", "whole number", "15");
    EXPECT_ERROR(rt.launch(parts, 1, bytes(16), out.slice(0, 3), nullptr), "pairs", "8", "12");
    EXPECT_ERROR(rt.launch(parts, 1, bytes(16), out, Local<float>(5)), "quads", "16", "20");
}

TEST_F(Misuse, ASliceMisalignedForItsParameter) {
    EXPECT_ERROR(rt.launch(pointers, 1, rt.buffer<float>(8).slice(1, 4), nullptr, nullptr),
                 "pointers", "quads", "float4", "16");
}

TEST_F(Misuse, HandlesOfAnotherRuntime) {
    const Rig other(one_device());
    const Words foreign = other.zeros(n);
    EXPECT_ERROR(rt.launch(offset_copy, n, foreign, y, 1), "offset_copy", "source", "untime");
    EXPECT_ERROR(rt.launch(other.add, n, y, 1), "add", "untime");
    EXPECT_ERROR(rt.copy(foreign, y), "copy", "untime");
    EXPECT_ERROR(rt.host([](auto) {}, foreign), "untime");
}

TEST_F(Misuse, ALocalSizeThatDoesNotFit) {
    EXPECT_ERROR(rt.launch(add, Range(1000).local(64), zeros(1024), 1), "add", "1000", "64");
    EXPECT_ERROR(rt.launch(add, Range(n).local(0), y, 1), "add", "local", "0");
    EXPECT_ERROR(rt.launch(add, Range(1 << 20).local(1 << 20), y, 1), "add", "1048576");
    EXPECT_ERROR(rt.launch(typed.kernel("fixed"), Range(4).local(2), out), "fixed", "4", "2");
}

TEST_F(Misuse, ARangeThatOverflows) {
    EXPECT_ERROR(rt.launch(add, Range(n).offset(huge - 1), y, 1), "add");
    EXPECT_ERROR(rt.launch(add, Range(huge / 2, huge / 2, 8), y, 1), "add");
    EXPECT_ERROR(rt.launch(add, Range(huge).local(64).round_up(), y, 1), "add");
}

TEST_F(Misuse, MoreMemoryThanTheDeviceHas) {
    EXPECT_ERROR(rt.buffer<float>(huge / 2), "buffer", std::to_string(huge / 2));
    EXPECT_ERROR(rt.buffer<char>(std::min<std::uint64_t>(1ULL << 50, huge - 1)), "buffer");
    EXPECT_ERROR(rt.pinned<float>(huge / 2), "pinned", std::to_string(huge / 2));
    EXPECT_ERROR(rt.launch(group_sum, n, y, y, Local<std::uint32_t>(1 << 28)), "group_sum", "ocal");
    EXPECT_ERROR(rt.launch(group_sum, n, y, y, Local<std::uint32_t>(huge / 4 + 2)), "group_sum");
}

TEST_F(Misuse, ElementsOutsideTheBuffer) {
    EXPECT_ERROR(y.slice(200, 100), "slice", "200", "100", "256");
    EXPECT_ERROR(y.slice(2, huge), "slice");
    EXPECT_ERROR(y.slice(0, 10).slice(5, 6), "slice", "10");
    EXPECT_ERROR(y.get(n), "256");
    EXPECT_ERROR(y.only(200, 100), "only", "256");
    EXPECT_ERROR(y.only(Rectangle{0, 15, 16, 2, 16}), "only");
    EXPECT_ERROR(y.only(Rectangle{0, 0, 1, huge, huge}), "only");
    EXPECT_ERROR(y.slice(0, 3).as<double>(), "12", "8");
}

TEST_F(Misuse, SizesThatDiffer) {
    Values host(100);
    EXPECT_ERROR(y.write(host), "write", "256", "100");
    EXPECT_ERROR(y.read_into(host), "read", "256", "100");
    EXPECT_ERROR(rt.copy(zeros(100), y), "copy", "256");
    EXPECT_ERROR(rt.scatter(zeros(300), {y}), "scatter");
    EXPECT_ERROR(rt.gather({zeros(100)}, y), "gather");
    EXPECT_ERROR(rt.all_reduce<std::uint32_t>({y, zeros(100)}, Reduction::Sum), "all_reduce");
}

TEST_F(Misuse, ASplitThatCannotBeShared) {
    EXPECT_ERROR(rt.split(summarise, n, zeros(n), y, zeros(1), zeros(1)), "summarise", "combine");
    EXPECT_ERROR(rt.split(add, 2 * n, cut(y), 1), "add", "256");
    EXPECT_ERROR(rt.split(add, Range(4, 4, 4), cut(y), 1), "add");
    EXPECT_ERROR(rt.launch(add, n, combine(y, Reduction::Sum), 1), "add", "split");
}

TEST_F(Misuse, ADeviceThatDoesNotExist) { EXPECT_ERROR(rt.device(77), "device", "77"); }

} // namespace
