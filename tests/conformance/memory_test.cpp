// Large transfers, pinned memory, and data larger than the memory limit.
#include "conformance/fixture.hpp"
#include "support/opencl.hpp"

namespace {

using Transfers = OneDevice;

TEST_F(Transfers, OfEverySizeArriveWholeAndAreCounted) {
    for (const std::size_t count :
         {std::size_t{1}, std::size_t{1023}, scaled(262'145, 2049), scaled(10'000'003, 300'001)}) {
        const Counting counting(rt);
        const Words b = zeros(count + n + 1);
        b.slice(1, count).write(ramp(count, 5));
        rt.launch(add, n, b, 0);
        EXPECT_TRUE(same(b.slice(1, count).read(), ramp(count, 5)));
        EXPECT_TRUE(same(b.slice(1, count).read_async().get(), ramp(count, 5)));
        EXPECT_EQ(b.get(0) + b.get(count + 1), 0U);
        EXPECT_GE(counting(&Stats::bytes_to_devices), 4 * count);
        EXPECT_GE(counting(&Stats::bytes_from_devices), 4 * count);
    }
}

TEST_F(Transfers, ManySmallRoundTripsKeepTheirOwnData) {
    add.prepare();
    std::vector<Readback<std::uint32_t>> results;
    for (std::uint32_t i = 0; i < scaled(1024, 16); ++i) {
        const Words b = rt.buffer(ramp(n, i));
        rt.launch(add, n, b, i);
        results.push_back(b.read_async());
    }
    for (std::uint32_t i = 0; i < results.size(); ++i) {
        ASSERT_TRUE(same(results[i].get(), ramp(n, 2 * i)));
    }
}

TEST_F(Transfers, PinnedMemoryStartsAtZeroAndMayChangeAfterAWrite) {
    const std::size_t count = scaled(1 << 20, 2 * n);
    const auto pinned = rt.pinned<std::uint32_t>(count + 1);
    EXPECT_TRUE(all_are(pinned, 0));
    const std::span part = std::span(pinned).subspan(1);
    std::ranges::copy(ramp(count), part.begin());
    const Words b = rt.buffer(part);
    std::ranges::fill(pinned, 9);
    rt.launch(add, count, b, 2);
    b.read_into(part);
    EXPECT_TRUE(same(part, ramp(count, 2)));
    EXPECT_EQ(pinned[0], 9U);
}

TEST_F(Transfers, AWrappedPinnedArrayGivesAndTakesItsValues) {
    const auto pinned = rt.pinned<std::uint32_t>(2 * n);
    std::ranges::copy(ramp(2 * n), pinned.begin());
    const Words b = rt.wrap(pinned);
    rt.launch(add, n, b.slice(0, n), 3);
    rt.launch(add, n, b.slice(n, n), 3);
    b.read_into(pinned);
    EXPECT_TRUE(same(pinned, ramp(2 * n, 3)));
}

class MemoryLimit : public testing::Test, public Rig {
protected:
    static std::size_t limit() { return scaled(4 << 20, 64 << 10); }
    MemoryLimit() : Rig(one_device_with(&Options::memory_limit, limit())) {}

    void TearDown() override { EXPECT_LE(rt.stats().peak_bytes_by_device.at(0), limit()); }

    /// As many elements as the limit holds.
    const std::size_t full = limit() / sizeof(std::uint32_t);
};

TEST_F(MemoryLimit, ColdDataMovesToTheHostAndBack) {
    std::vector<Words> buffers;
    buffers.reserve(10);
    for (std::uint32_t i = 0; i < 10; ++i) {
        buffers.push_back(rt.buffer(ramp(full / 4, i)));
    }
    const auto add_to_all = [&] {
        for (const Words& b : buffers) {
            rt.launch(add, b.size(), b, 100);
        }
    };
    add_to_all();
    rt.record(add_to_all).run();
    for (std::uint32_t i = 0; i < buffers.size(); ++i) {
        EXPECT_TRUE(same(buffers[i].read(), ramp(full / 4, i + 200)));
    }
    EXPECT_GT(rt.stats().bytes_evicted, 0U);
}

TEST_F(MemoryLimit, ASplitLaunchStreamsWhatASingleLaunchCannotHold) {
    constexpr std::size_t width = 64;
    const Values start = ramp(3 * full, 1, 7);
    const std::size_t height = start.size() / width;
    const auto pinned = rt.pinned<std::uint32_t>(start.size());
    std::ranges::copy(start, pinned.begin());
    const Words x = rt.wrap(pinned);
    const Words y = zeros(start.size());
    const Range range = Range(width, height).local(width, 1);
    EXPECT_ERROR(rt.launch(stencil, range, x, y, width, height), "stencil",
                 std::to_string(limit()));
    rt.split(stencil, range, cut(x, width).halo(1, 2), discard(cut(y, width)), width, height);
    EXPECT_TRUE(same(y.read(), stencil_of(start, width)));
    EXPECT_GT(rt.stats().launches, 5U);
}

TEST_F(MemoryLimit, ABufferLargerThanItIsWrittenFilledCopiedAndUsedInSlices) {
    const Words big = rt.buffer(ramp(2 * full));
    const Words other = zeros(2 * full);
    other.fill(3);
    EXPECT_TRUE(all_are(other.read(), 3));
    rt.copy(big, other);
    for (std::size_t first = 0; first < other.size(); first += full / 4) {
        rt.launch(add, full / 4, other.slice(first, full / 4), 1);
    }
    EXPECT_TRUE(same(other.read(), ramp(2 * full, 1)));
}

TEST_F(MemoryLimit, ANativeTaskGetsWholeElementsOfAnOddSize) {
    using Triple = std::array<std::uint32_t, 3>;
    const Buffer<Triple> big = rt.buffer<Triple>(full);
    // The aligned byte before each slice lies within an element.
    const std::size_t count = full / 16 + 11;
    for (std::uint32_t part = 0; part < 4; ++part) {
        rt.native(
            [part](cl_command_queue queue, NativeBuffer to) {
                check_status(clEnqueueFillBuffer(queue, to.memory, &part, sizeof part,
                                                 to.offset * sizeof(Triple),
                                                 to.size * sizeof(Triple), 0, nullptr, nullptr));
            },
            big.slice(part * count, count));
    }
    for (std::uint32_t part = 0; part < 4; ++part) {
        EXPECT_TRUE(all_are(big.get(part * count), part));
        EXPECT_TRUE(all_are(big.get((part + 1) * count - 1), part));
    }
}

TEST_F(MemoryLimit, WhatCannotFitIsRefusedAndSpoilsNothing) {
    const Words big = rt.buffer(ramp(2 * full));
    const Words other = zeros(2 * full);
    EXPECT_ERROR(rt.scatter(other, std::vector{big}), std::to_string(limit()));
    EXPECT_ERROR(rt.split(fold_by_macro, big.size(), in(cut(other)), cut(big), 2), "streamed");
    EXPECT_TRUE(same(big.read(), ramp(2 * full)));
}

TEST_F(MemoryLimit, ASplitNeedsRoomOnlyForWhatItTouches) {
    const Words big = zeros(2 * full);
    rt.split(add, Range(n).offset(big.size() - n), big, 3);
    EXPECT_TRUE(all_are(big.slice(big.size() - n, n).read(), 3));
}

TEST_F(MemoryLimit, ACombinedBufferMayTakeMostOfIt) {
    const Words x = rt.buffer(Values(2 * full, 1));
    const Words sums = zeros(full * 5 / 8);
    const Words least = rt.buffer(Values{9});
    const Words most = zeros(1);
    rt.split(summarise, x.size(), x, combine(sums, Reduction::Sum), combine(least, Reduction::Min),
             combine(most, Reduction::Max));
    EXPECT_EQ(sums.get(1), x.size());
    EXPECT_EQ(least.get(0) + most.get(0), 2U);
}

TEST_F(MemoryLimit, AColumnOfABufferLargerThanItIsWrittenAndRead) {
    constexpr std::size_t width = 4;
    const std::size_t height = full / 2 + 1;
    const Words big = zeros(width * height);
    const Rectangle column{1, 0, 1, height, width};
    big.write(column, ramp(height, 1));
    Values found(height);
    big.read_into(column, found);
    EXPECT_TRUE(same(found, ramp(height, 1)));
    EXPECT_TRUE(same(big.slice(width, width).read(), Values{0, 2, 0, 0}));
}

} // namespace
