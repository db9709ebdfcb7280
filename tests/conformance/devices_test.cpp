// Placement, split launches and transfers between devices.
#include "conformance/fixture.hpp"

namespace {

void hop_between_devices(const Rig& rig) {
    for (const std::size_t count : {n, scaled(1 << 20, 2 * n)}) {
        const Words y = rig.rt.buffer(ramp(count));
        for (std::size_t step = 0; step < 6; ++step) {
            rig.rt.device(step % rig.rt.device_count()).launch(rig.add, count, y, 1);
        }
        EXPECT_TRUE(same(y.read(), ramp(count, 6)));
    }
    EXPECT_GT(rig.rt.stats().bytes_between_devices, 0U);
}

Options several_with(std::optional<bool> Options::*field) {
    Options options = several_devices();
    options.*field = true;
    return options;
}

using Placement = SeveralDevices;

TEST_F(Placement, DataFollowsWorkFromDeviceToDevice) { hop_between_devices(*this); }

TEST_F(Placement, DataCrossesContexts) {
    const Rig apart(several_with(&Options::context_per_device));
    EXPECT_NE(apart.rt.device(0).native_context(), apart.rt.device(1).native_context());
    hop_between_devices(apart);
}

TEST_F(Placement, DevicesWriteDisjointSlicesOfOneBuffer) {
    const Words y = rt.buffer(ramp(6 * n + 1));
    const Counting counting(rt);
    for (std::size_t i = 0; i < 6; ++i) {
        rt.device(i % 2).launch(add, n, y.slice(1 + i * n, n), 10);
    }
    EXPECT_TRUE(same(y.slice(1, 6 * n).read(), ramp(6 * n, 11)));
    EXPECT_EQ(counting.devices_used(), 2U);
}

TEST_F(Placement, ManyAlternatingSlicesOfOneBufferStayApart) {
    const Words y = zeros(scaled(2000, 20) * 8);
    Values expected;
    for (std::size_t i = 0; i < y.size() / 8; ++i) {
        rt.device(i % 2).launch(add, 8, y.slice(8 * i, 8), i);
        expected.insert(expected.end(), 8, i);
    }
    EXPECT_TRUE(same(y.read(), expected));
}

TEST_F(Placement, ManySmallBuffersCrossTogether) {
    for (const Options& options : {several_devices(), several_with(&Options::context_per_device)}) {
        const Rig rig(options);
        std::vector<Words> ys(scaled(200, 20));
        std::ranges::generate(ys, [&] { return rig.rt.buffer(ramp(n)); });
        for (std::size_t hop = 0; hop < 4; ++hop) {
            for (std::size_t i = 0; i < ys.size(); ++i) {
                rig.rt.device((hop + i) % 2).launch(rig.add, n, ys[i], i);
            }
        }
        for (std::size_t i = 0; i < ys.size(); ++i) {
            EXPECT_TRUE(same(ys[i].read(), ramp(n, 4 * i)));
        }
    }
}

TEST_F(Placement, AChainOnALargeBufferStaysOnOneDevice) {
    const Words y = zeros(scaled(32 << 20, 1 << 16));
    const Counting counting(rt);
    for (int step = 0; step < 100; ++step) {
        rt.launch(add, n, y, 1);
    }
    EXPECT_TRUE(all_are(y.slice(0, n).read(), 100));
    EXPECT_EQ(counting.devices_used(), 1U);
    EXPECT_EQ(counting(&Stats::bytes_between_devices), 0U);
}

TEST_F(Placement, RepeatsFromRunToRunOnRequestAndUsesEqualDevices) {
    const auto place = [&](bool pausing) {
        const Rig rig(several_with(&Options::repeatable));
        const Words x = rig.rt.buffer(ramp(scaled(64 * n, n)));
        rig.rt.broadcast(x);
        for (std::size_t i = 0; i < 64; ++i) {
            const Event launched =
                rig.rt.launch(rig.slow_copy, x.size(), x, rig.zeros(x.size()), 9);
            if (pausing && i % 5 == 0) {
                launched.wait();
            }
        }
        rig.rt.wait();
        return rig.rt.stats().launches_by_device;
    };
    const auto shares = place(false);
    EXPECT_EQ(place(true), shares);
    if (rt.device(0).name() == rt.device(1).name()) {
        EXPECT_GT(std::min(shares.at(0), shares.at(1)), 0U);
    }
}

TEST_F(Placement, BroadcastAndPrefetchLeaveNothingToMove) {
    const Words everywhere = zeros(n);
    const Words fetched = zeros(n);
    const Words y = zeros(n);
    rt.device(0).launch(add, n, everywhere, 1);
    rt.device(0).launch(add, n, fetched, 2);
    rt.broadcast(everywhere).wait();
    rt.device(1).prefetch(fetched).wait();
    const Counting counting(rt);
    rt.device(1).launch(fold, n, everywhere, y, 0);
    rt.device(1).launch(fold, n, fetched, y, 10);
    EXPECT_TRUE(all_are(y.read(), 12));
    EXPECT_EQ(counting(&Stats::bytes_between_devices), 0U);
}

/// These hold on one device too.
class Splitting : public SharedRig {
protected:
    Splitting() : SharedRig(several_devices()) {}
};

TEST_F(Splitting, CutsCombinesAndReadsWhole) {
    const Values values = ramp(scaled(256, 4) * n, 17, 3);
    const Words x = rt.buffer(values);
    const Words sums = rt.buffer(Values(4, 1000));
    const Words least = rt.buffer(Values{99});
    const Words most = zeros(1);
    const Range range = Range(x.size()).local(64);
    rt.split(summarise, range, cut(x), combine(sums, Reduction::Sum),
             combine(least, Reduction::Min), combine(most, Reduction::Max));
    const Words y = zeros(x.size());
    rt.split(fold, range, x, cut(y), 0);
    Values expected(4, 1000);
    for (const std::uint32_t value : values) {
        expected[value % 4] += value;
    }
    EXPECT_TRUE(same(sums.read(), expected));
    EXPECT_EQ(least.get(0), values.front());
    EXPECT_EQ(most.get(0), values.back());
    EXPECT_TRUE(same(y.read(), values));
}

/// A program of 32 bits cannot reach so large a buffer through a table.
TEST_F(Splitting, TakesAPartOfALargeBuffer) {
    const Words y = zeros(scaled(3 << 20, 4 * n)).slice(n, 2 * n);
    rt.split(add, Range(2 * n).local(n), cut(y), 1);
    EXPECT_TRUE(all_are(y.read(), 1));
}

TEST_F(Splitting, OneWorkGroupIsEnough) {
    const Words y = rt.buffer(ramp(64));
    rt.split(add, Range(64).local(64), cut(y), 1);
    EXPECT_TRUE(same(y.read(), ramp(64, 1)));
}

TEST_F(Splitting, SharesSuitTheWorkGroupsThatADriverPicks) {
    Options options = one_device();
    options.sub_devices = "x3";
    const Rig rig(options);
    const Words y = rig.zeros(1 << 14);
    rig.rt.split(rig.add, y.size(), cut(y), 1);
    rig.rt.device(0).prefetch(y).wait();
    const std::size_t others_items = rig.rt.stats().bytes_between_devices / sizeof(std::uint32_t);
    EXPECT_NEAR(static_cast<double>(others_items), (2 << 14) / 3.0, 256);
    EXPECT_EQ(others_items % 256, 0U);
    EXPECT_TRUE(all_are(y.read(), 1));
}

TEST_F(Splitting, KernelsSeeTheWholeLaunchOrAreRefused) {
    const Kernel extent = rt.build(R"(kernel void extent(global uint* y) {
        y[get_global_id(0)] = get_global_size(0) + get_num_groups(0) + get_global_offset(0) +
                              get_group_id(0) * 64 + get_local_id(0);
    })")
                              .kernel("extent");
    const Words y = zeros(4 * n);
    try {
        rt.split(extent, Range(4 * n).local(64), cut(y));
    } catch (const Error& error) {
        EXPECT_TRUE(mentions(error.what(), {"extent", "the size, the offset or the groups"}));
        return;
    }
    EXPECT_TRUE(same(y.read(), ramp(4 * n, 4 * n + 16)));
}

TEST_F(Splitting, ARecordedSplitStillRunsAfterANativeTaskOnItsBuffer) {
    if (!add_extent.prepare()) {
        GTEST_SKIP() << "the kernel has no rewritten form";
    }
    const Words y = zeros(n);
    const Graph graph = rt.record([&] { rt.split(add_extent, Range(n).local(64), cut(y)); });
    rt.native([](auto /*queue*/, auto /*memory*/) {}, y);
    graph.run();
    EXPECT_TRUE(all_are(y.slice(n - 64, 64).read(), n + 3));
}

TEST_F(Placement, AStencilMovesOnlyItsHalos) {
    constexpr std::size_t width = 64;
    constexpr std::size_t height = 512;
    constexpr std::size_t steps = 10;
    const Rig rig(several_with(&Options::repeatable));
    Values expected = ramp(width * height, 1, 7);
    Words x = rig.rt.buffer(expected);
    Words y = rig.zeros(x.size());
    const auto advance = [&] {
        for (std::size_t step = 0; step < steps; ++step) {
            rig.rt.split(rig.stencil, Range(width, height).local(width, 1),
                         cut(x, width).halo(1, 2), discard(cut(y, width)), width, height);
            std::swap(x, y);
            expected = stencil_of(expected, width);
        }
        rig.rt.wait();
    };
    advance();
    const Counting counting(rig.rt);
    advance();
    const std::size_t halo_bytes = 3 * width * sizeof(std::uint32_t);
    EXPECT_EQ(counting(&Stats::bytes_between_devices),
              steps * (counting.devices_used() - 1) * halo_bytes);
    EXPECT_EQ(counting(&Stats::bytes_to_devices) + counting(&Stats::bytes_from_devices), 0U);
    EXPECT_TRUE(rt.device(0).name() != rt.device(1).name() || counting.devices_used() == 2);
    EXPECT_TRUE(same(x.read(), expected));
}

using Collectives = Splitting;

TEST_F(Collectives, ScatterAndGatherKeepTheOrderOfUnequalParts) {
    const std::vector<Words> parts{zeros(n), zeros(0), zeros(2 * n), zeros(n)};
    rt.scatter(rt.buffer(ramp(4 * n)), parts);
    for (const Words& part : parts) {
        rt.launch(add, Range(part.size()).local(64), part, 5);
    }
    const Words whole = zeros(4 * n);
    rt.gather(parts, whole);
    EXPECT_TRUE(same(parts[2].read(), ramp(2 * n, n + 5)));
    EXPECT_TRUE(same(whole.read(), ramp(4 * n, 5)));
}

TEST_F(Collectives, ScatterAndGatherReadAllBeforeTheyOverwrite) {
    const Words whole = rt.buffer(ramp(2 * n));
    const std::vector swapped{whole.slice(n, n), whole.slice(0, n)};
    rt.scatter(whole, swapped);
    EXPECT_TRUE(same(swapped[0].read(), ramp(n)));
    EXPECT_TRUE(same(swapped[1].read(), ramp(n, n)));
    rt.gather(swapped, whole);
    EXPECT_TRUE(same(whole.read(), ramp(2 * n)));
    EXPECT_ERROR(rt.all_reduce(std::vector{whole.slice(0, n), whole.slice(1, n)}, Reduction::Sum),
                 "all_reduce", "overlap");
}

template <class T> void expect_reductions(const Runtime& rt) {
    using Row = std::vector<T>;
    const std::array<std::pair<Reduction, Row>, 3> cases{
        {{Reduction::Sum, {6, 1, 3}}, {Reduction::Min, {1, -4, -1}}, {Reduction::Max, {3, 5, 2}}}};
    for (const auto& [reduction, expected] : cases) {
        const std::vector parts{rt.buffer(Row{1, 5, 2}), rt.buffer(Row{2, -4, 2}),
                                rt.buffer(Row{3, 0, -1})};
        rt.all_reduce(parts, reduction);
        for (const auto& part : parts) {
            EXPECT_EQ(part.read(), expected);
        }
    }
}

TEST_F(Collectives, AllReduceLeavesTheResultInEveryPart) {
    expect_reductions<float>(rt);
    expect_reductions<std::int16_t>(rt);
}

} // namespace
