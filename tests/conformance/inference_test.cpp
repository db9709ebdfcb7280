// A launch touches what its kernel's source shows, with no hints from the caller.
#include "conformance/fixture.hpp"
#include "support/opencl.hpp"

#include <thread>

namespace {

constexpr const char* plain_source = R"(
kernel void add_to_row(global uint* table, int row, int pitch, uint amount) {
    table[row * pitch + get_global_id(0)] += amount;
}
kernel void next_row(global uint* table, int row, int pitch) {
    const int i = get_global_id(0);
    table[row * pitch + i] = 2 * table[(row - 1) * pitch + i] + 1;
}
kernel void set_below(global uint* y, int count, uint value) {
    const int i = get_global_id(0);
    if (i < count) { y[i] = value; }
}
kernel void set_marked(global uint* marks, global uint* y) {
    if (marks[get_global_id(0)] != 0) { y[get_global_id(0)] = 1; }
}
kernel void scatter(global uint* places, global uint* y) { y[places[get_global_id(0)]] += 1; }
kernel void is_given(global uint* spare, global uint* y) { y[0] = spare != 0; }
kernel void distance(global uint* begin, global uint* end) { begin[0] = end - begin; }
kernel void shift(global uint* y) { y[get_global_id(0)] = y[get_global_id(0) + 1]; }
)";

constexpr std::size_t tile_side = 8;
constexpr std::size_t image_side = 32;

Range tile_at(std::size_t x, std::size_t y) {
    return Range(tile_side, tile_side).local(tile_side, 1).offset(x, y);
}

class Inference : public OneDevice {
protected:
    /// The launches that the driver gets for the calls, when they are all planned together.
    std::uint64_t driver_launches_for(const std::function<void()>& calls) const {
        const Counting counting(rt);
        rt.record(calls).run().wait();
        return counting(&Stats::driver_launches);
    }

    Program plain = rt.build(plain_source);
    Kernel add_to_row = plain.kernel("add_to_row");
    Kernel next_row = plain.kernel("next_row");
    Gate gate;
};

TEST_F(Inference, LaunchesOnDisjointRowsOfOneBufferBatch) {
    const Words table = zeros(16 * n);
    Values expected;
    const auto calls = [&] {
        for (std::uint32_t row = 0; row < 16; ++row) {
            rt.launch(add_to_row, n, table, row, n, row);
            expected.insert(expected.end(), n, row);
        }
    };
    EXPECT_LE(driver_launches_for(calls), merges_freely() ? 1U : 16U);
    EXPECT_TRUE(same(table.read(), expected));
}

TEST_F(Inference, LaunchesOnDisjointTilesOfOneBufferBatch) {
    const Words image = zeros(image_side * image_side);
    const auto calls = [&] {
        for (std::size_t y = 0; y < image_side; y += tile_side) {
            for (std::size_t x = 0; x < image_side; x += tile_side) {
                rt.launch(add_in_plane, tile_at(x, y), image, image_side, 3);
            }
        }
    };
    EXPECT_LE(driver_launches_for(calls), merges_freely() ? 1U : 16U);
    EXPECT_TRUE(all_are(image.read(), 3));
}

TEST_F(Inference, OnlyTilesThatOverlapWaitForEachOther) {
    const Words image = zeros(image_side * image_side);
    image.fill(1);
    gate.block(rt, image.only(Rectangle{0, 0, 1, 1, image_side}));
    rt.launch(add_in_plane, tile_at(0, 0), image, image_side, 10);
    const Event overlapping = rt.launch(add_in_plane, tile_at(7, 7), image, image_side, 100);
    rt.launch(add_in_plane, tile_at(16, 0), image, image_side, 1000).wait();
    EXPECT_FALSE(overlapping.done());
    gate.open();
    EXPECT_TRUE(same(image.slice(7 * image_side + 6, 11).read(),
                     Values{11, 111, 101, 101, 101, 101, 101, 101, 101, 1, 1001}));
}

TEST_F(Inference, ASweepOfOverlappingTilesKeepsItsOrderInEveryRound) {
    const Words image = zeros(image_side * image_side);
    Values expected(image.size());
    const auto apply = [&](std::size_t left, std::size_t top, const auto& change) {
        for (std::size_t i = 0; i < tile_side * tile_side; ++i) {
            change(expected[(top + i / tile_side) * image_side + left + i % tile_side]);
        }
    };
    const Kernel triple = rt.build(R"(kernel void triple(global uint* image, int width) {
        image[get_global_id(1) * width + get_global_id(0)] *= 3; })")
                              .kernel("triple");
    for (int round = 0; round < 3; ++round) {
        for (std::uint32_t at = 0; at + tile_side <= image_side; at += 2) {
            rt.launch(add_in_plane, tile_at(at, at), image, image_side, at + 1);
            apply(at, at, [&](std::uint32_t& pixel) { pixel += at + 1; });
            rt.launch(triple, tile_at(at, 0), image, image_side);
            apply(at, 0, [](std::uint32_t& pixel) { pixel *= 3; });
        }
    }
    EXPECT_TRUE(same(image.read(), expected));
}

TEST_F(Inference, ATileThatLeavesASweepDoesNotWaitForIt) {
    const Words image = zeros(image_side * image_side);
    image.fill(1);
    gate.block(rt, image.only(Rectangle{0, 0, 1, 1, image_side}));
    for (std::size_t at = 0; at < 6; ++at) {
        rt.launch(add_in_plane, tile_at(at, at), image, image_side, 1);
    }
    rt.launch(add_in_plane, tile_at(0, 3 * tile_side), image, image_side, 10).wait();
    gate.open();
    EXPECT_EQ(image.get(3 * tile_side * image_side), 11U);
}

TEST_F(Inference, ALaunchLikeAnEarlierOneIsStillCheckedAgainstItsOwnBuffer) {
    const Words table = zeros(4 * n);
    for (int round = 0; round < 2; ++round) {
        for (int row = 0; row < 4; ++row) {
            rt.launch(add_to_row, n, table, row, n, 1);
        }
    }
    EXPECT_ERROR(rt.launch(add_to_row, n, table.slice(0, 2 * n), 2, n, 1), "'table'");
    EXPECT_TRUE(all_are(table.read(), 2));
}

TEST_F(Inference, RowsThatNeedEachOtherStayInOrder) {
    const Words table = zeros(9 * n);
    const auto calls = [&] {
        for (int row = 1; row <= 8; ++row) {
            rt.launch(next_row, n, table, row, n);
        }
    };
    driver_launches_for(calls);
    EXPECT_TRUE(all_are(table.slice(8 * n, n).read(), 255));
    table.fill(1);
    calls();
    EXPECT_TRUE(all_are(table.slice(8 * n, n).read(), 511));
}

TEST_F(Inference, ARepeatedLaunchTouchesTheSamePartOfAnotherBuffer) {
    const Words tables = zeros(8 * n);
    gate.block(rt, tables.slice(5 * n, n));
    rt.launch(add_to_row, n, tables.slice(0, 4 * n), 1, n, 1).wait();
    const Event held = rt.launch(add_to_row, n, tables.slice(4 * n, 4 * n), 1, n, 1);
    rt.launch(add_to_row, n, tables.slice(4 * n, 4 * n), 2, n, 1).wait();
    EXPECT_FALSE(held.done());
    gate.open();
}

TEST_F(Inference, ATileThatMayLeaveItsSliceStillFollowsWritesInsideIt) {
    const Kernel peek = rt.build(R"(
        kernel void peek(global uint* from, global uint* marks, global uint* to, int x, int y) {
            const int i = get_global_id(1) * 4 + get_global_id(0);
            if (marks[i]) { to[0] = from[(y + (int)get_global_id(1)) * 8 + x + (int)get_global_id(0)]; }
        })")
                            .kernel("peek");
    // The slice's ends cut the first and the last row of the 4 x 4 tile, which starts at -2.
    const Words from = zeros(64).slice(16, 24);
    for (const auto& [element, item] : {std::pair(0, 2), {1, 3}, {6, 4}, {17, 11}, {23, 13}}) {
        const Words marks = zeros(16);
        const Words to = zeros(1);
        marks.slice(item, 1).fill(1);
        Gate writer;
        writer.block(rt, from.slice(element, 1));
        from.slice(element, 1).fill(element + 1);
        rt.launch(peek, Range(4, 4), from, marks, to, -2, 0);
        const auto seen = to.read_async();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        EXPECT_FALSE(seen.done()) << element;
        writer.open();
        EXPECT_EQ(seen.get().at(0), element + 1U);
    }
    gate.block(rt, from.slice(2, 4));
    rt.launch(peek, Range(4, 4), from, zeros(16), zeros(1), -2, 0).wait();
    gate.open();
}

TEST_F(Inference, ARecordedLaunchFollowsAParamToAnyRow) {
    const Words table = zeros(4 * n);
    const Words copies = zeros(4 * n);
    const Param<int> row(0);
    const Graph graph = rt.record([&] {
        rt.launch(add_to_row, n, table, row, n, 5);
        rt.copy(table.slice(3 * n, n), copies.slice(0, n));
    });
    graph.run().wait();
    gate.block(rt, table.slice(2 * n, n));
    row.set(2);
    const Event held = graph.run();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(held.done());
    gate.open();
    row.set(3);
    graph.run();
    EXPECT_TRUE(all_are(copies.slice(0, n).read(), 5));
}

TEST_F(Inference, WhatIsNotTouchedOrdersNothingAndIsNotNull) {
    const Words held = zeros(n);
    const Words y = zeros(1);
    gate.block(rt, held);
    rt.launch(plain.kernel("is_given"), 1, held, y);
    EXPECT_EQ(y.get(0), 1U);
    rt.launch(plain.kernel("set_below"), n, held, 0, 9).wait();
    rt.launch(plain.kernel("is_given"), 1, nullptr, y);
    EXPECT_EQ(y.get(0), 0U);
    gate.open();
}

TEST_F(Inference, OnlyNothingOrdersNothingAndIsNotNull) {
    const Words held = zeros(n);
    const Words marks = zeros(n);
    gate.block(rt, held);
    rt.launch(plain.kernel("set_marked"), n, marks, held.only(0, 0)).wait();
    rt.launch(plain.kernel("is_given"), 1, held.only(Rectangle{}), marks);
    EXPECT_EQ(marks.get(0), 1U);
    rt.host([](auto values) { EXPECT_NE(values.data(), nullptr); }, held.only(3, 0)).wait();
    rt.native([](auto, NativeBuffer buffer) { EXPECT_NE(buffer.memory, nullptr); }, held.only(0, 0))
        .wait();
    gate.open();
}

TEST_F(Inference, AnUntouchedPointerKeepsItsPlaceInItsBuffer) {
    const Words y = zeros(n);
    rt.launch(plain.kernel("distance"), 1, y.slice(3, 10), y.slice(40, 1).only(0, 0));
    EXPECT_EQ(y.get(3), 37U);
}

TEST_F(Inference, ADiscardedRectangleLeavesTheRestAlone) {
    const Words image = rt.buffer(Values(image_side * image_side, 4));
    rt.launch(add_in_plane, tile_at(8, 8),
              discard(image.only(Rectangle{8, 8, tile_side, tile_side, image_side})), image_side,
              1);
    EXPECT_TRUE(all_are(image.slice(8 * image_side + 16, image_side - tile_side).read(), 4));
}

TEST_F(Inference, ACertainWriteOutsideTheBufferIsRefused) {
    const Words y = zeros(1024);
    rt.launch(add, 1024, y, 1);
    EXPECT_ERROR(rt.launch(add, 1100, y, 1), "add", "'y'", "1100", "1024");
    EXPECT_ERROR(rt.launch(add, 1024, y.slice(0, 1000), 1), "add", "'y'", "1024", "1000");
    EXPECT_ERROR(rt.launch(add_to_row, n, y, 4, n, 1), "'table'", "1280", "1024");
    cl_uint address_bits = 0;
    clGetDeviceInfo(rt.device(0).info().native, CL_DEVICE_ADDRESS_BITS, sizeof address_bits,
                    &address_bits, nullptr);
    // With 32 bits the index wraps, and nothing is certain.
    if (address_bits == 64) {
        EXPECT_ERROR(rt.launch(add_to_row, n, y, -1, n, 1), "'table'",
                     "expected indices of 0 or more", "before the start of the buffer");
    }
    EXPECT_ERROR(rt.launch(add, n, zeros(0), 1), "'y'", "256", "0 elements");
    EXPECT_ERROR(rt.split(add, 2048, y, 1), "add", "'y'", "2048", "1024");
    EXPECT_TRUE(all_are(y.read(), 1));
}

TEST_F(Inference, AWriteThatOnlyMightBeOutsideIsAccepted) {
    const Words y = zeros(100);
    rt.launch(plain.kernel("set_below"), n, y, y.size(), 9);
    const Words marks = zeros(n);
    marks.slice(0, 1).fill(1);
    rt.launch(plain.kernel("set_marked"), n, marks, y);
    EXPECT_EQ(y.get(0), 1U);
    EXPECT_TRUE(all_are(y.slice(1, 99).read(), 9));
}

TEST_F(Inference, ASplitWhoseSharesWouldConflictIsRefusedEvenOnOneDevice) {
    const Words y = zeros(2 * n + 1);
    EXPECT_ERROR(rt.split(plain.kernel("scatter"), 2 * n, zeros(2 * n), y), "scatter", "'y'",
                 "cut");
    EXPECT_ERROR(rt.split(plain.kernel("shift"), 2 * n, y), "shift", "'y'");
    EXPECT_ERROR(rt.split(fold, 2 * n, y.slice(1, 2 * n), y, 1), "fold", "'x'", "'y'");
    EXPECT_ERROR(rt.record([&] { rt.split(add_to_row, 2 * n, y, Param<int>(0), n, 1); }),
                 "'table'");
}

using InferredSplit = SeveralDevices;

TEST_F(InferredSplit, NeedsNoCutOrHalo) {
    constexpr std::size_t width = 64;
    const std::size_t height = scaled(512, 32);
    const Values start = ramp(width * height, 1, 7);
    const Words x = rt.buffer(start);
    const Words y = zeros(start.size());
    const Counting counting(rt);
    rt.split(stencil, Range(width, height).local(width, 1), x, discard(y), width, height);
    rt.wait();
    EXPECT_GT(counting.devices_used(), 1U);
    EXPECT_LT(counting(&Stats::bytes_to_devices), x.size_bytes() * 3 / 2);
    EXPECT_TRUE(same(y.read(), stencil_of(start, width)));
}

TEST_F(InferredSplit, ServesAKernelThatAsksForItsGroup) {
    const Words sums = zeros(64);
    const Counting counting(rt);
    rt.split(group_sum, Range(4096).local(64), rt.buffer(Values(4096, 2)), sums,
             Local<std::uint32_t>(64));
    EXPECT_TRUE(all_are(sums.read(), 128));
    EXPECT_GT(counting.devices_used(), 1U);
}

TEST(InferredStreaming, NeedsNoCutOrHalo) {
    const std::size_t limit = scaled(1 << 20, 64 << 10);
    const Rig rig(one_device_with(&Options::memory_limit, limit));
    constexpr std::size_t width = 64;
    const Values start = ramp(limit / 2, 1, 7);
    const std::size_t height = start.size() / width;
    const Words y = rig.zeros(start.size());
    rig.rt.split(rig.stencil, Range(width, height).local(width, 1), rig.rt.buffer(start), y, width,
                 height);
    EXPECT_TRUE(same(y.read(), stencil_of(start, width)));
    EXPECT_LE(rig.rt.stats().peak_bytes_by_device.at(0), limit);
}

} // namespace
