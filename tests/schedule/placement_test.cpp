// The choice of a device, the speeds that it rests on, and the pieces of a split launch.
#include "rig.hpp"

#include "schedule/placement/shares.hpp"

namespace clmulti::detail::simulation {
namespace {

/// Two devices that claim to be equal, and that a launch of 1000 work-items fills.
Devices narrow_pair() {
    Devices devices = devices_of(2);
    devices.front().filling_items = devices.back().filling_items = 1000;
    return devices;
}

/// With 40 launches that take the first 1 ms each.
struct Pair {
    explicit Pair(double second_rate, const SchedulerSettings& settings = {})
        : machine(narrow_pair(), {1e6, second_rate * 1e6}, settings) {
        for (std::size_t i = 0; i < 40; ++i) {
            launches.push_back(launch_of(kernel, {}, machine.new_buffer(1000)));
        }
    }

    Counts run(int rounds) { return run_rounds(machine, launches, rounds); }
    double first_share() { return machine.scheduler.shares(kernel).front(); }

    TimedMachine machine;
    FakeKernel& kernel = machine.new_kernel();
    std::vector<Command> launches;
};

TEST(Placing, SharesNewWorkAmongEqualDevicesAndThenLeavesItThere) {
    Pair pair(1);
    EXPECT_EQ(pair.run(1), (Counts{20, 20}));
    EXPECT_EQ(pair.run(4), (Counts{20, 20}));
    EXPECT_EQ(pair.machine.scheduler.stats().bytes_between_devices, 0U);
}

TEST(Placing, TriesAgainADeviceThatOnlySeemedSlow) {
    Pair pair(1);
    pair.machine.rates.back() /= 100;
    pair.run(2);
    pair.machine.rates.back() *= 100;
    EXPECT_EQ(pair.run(1), (Counts{40, 0}));
    EXPECT_NEAR(static_cast<double>(pair.run(8).back()), 20, 1);
}

TEST(Placing, LearnsThatOneDeviceIsFaster) {
    Pair pair(3);
    EXPECT_NEAR(static_cast<double>(pair.run(4)[1]), 30, 1);
    EXPECT_NEAR(pair.first_share(), 0.25, 0.02);
}

TEST(Placing, FollowsADeviceThatSlowsDown) {
    Pair pair(1);
    pair.run(3);
    pair.machine.rates.back() /= 3;
    EXPECT_NEAR(static_cast<double>(pair.run(16)[1]), 10, 1);
}

TEST(Placing, IsNeverSlowerForAFarSlowerDevice) {
    Pair pair(0.01);
    EXPECT_EQ(pair.run(4), (Counts{40, 0}));
    EXPECT_EQ(pair.first_share(), 1);
}

TEST(Placing, KeepsAChainOnOneDevice) {
    Pair pair(1);
    pair.launches.assign(100, launch_of(pair.kernel, {}, pair.machine.new_buffer(mib)));
    pair.run(3);
    EXPECT_EQ(pair.machine.scheduler.stats().bytes_between_devices, 0U);
}

TEST(Placing, TakesAChainOffASlowDeviceAndThenStartsItWhereAllOfItEndsSoonest) {
    Pair pair(8);
    pair.run(3);
    std::vector<Command> chains;
    for (int chain = 0; chain < 2; ++chain) {
        chains.insert(chains.end(), 20, launch_of(pair.kernel, {}, pair.machine.new_buffer(1000)));
    }
    pair.launches = chains;
    EXPECT_LE(pair.run(1).front(), 4U);
    EXPECT_EQ(pair.run(1), (Counts{0, 40}));
}

/// Four short chains and then one as long as they are together.
struct LargeJobLast : Pair {
    LargeJobLast() : Pair(1) {
        launches.clear();
        for (const std::size_t size : {1000, 1000, 1000, 1000, 4000}) {
            launches.insert(launches.end(), 2, launch_of(kernel, {}, machine.new_buffer(size)));
        }
    }
};

TEST(Placing, EvensOutARoundThatRepeatsAndThenMovesNothing) {
    LargeJobLast pair;
    pair.run(4);
    const std::uint64_t moved = pair.machine.scheduler.stats().bytes_between_devices;
    EXPECT_EQ(std::ranges::min(pair.run(10)), 2U);
    EXPECT_EQ(pair.machine.scheduler.stats().bytes_between_devices, moved);
}

TEST(Placing, MakesWayForLaterLaunchesThatNameTheirDevice) {
    Pair pair(1);
    for (std::size_t i = 20; i < 40; ++i) {
        pair.launches[i] = on(0, pair.launches[i]);
    }
    EXPECT_EQ(pair.run(1), (Counts{30, 10}));
    EXPECT_NEAR(static_cast<double>(pair.run(3).front()), 20, 1);
}

TEST(Placing, ExpectsNothingOfARoundThatDiffers) {
    LargeJobLast pair;
    pair.run(4);
    pair.launches.resize(4);
    pair.launches.insert(pair.launches.begin(), 4,
                         launch_of(pair.kernel, {}, pair.machine.new_buffer(1000)));
    EXPECT_EQ(pair.run(1), (Counts{4, 4}));
}

TEST(Placing, SeldomMovesDataForSpeedsThatOnlyScatter) {
    Pair pair(1);
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        std::ranges::generate(pair.machine.rates,
                              [&] { return 1e6 + static_cast<double>(random() % 300'000); });
        pair.run(1);
    }
    // Of 8,000 launches.
    EXPECT_LE(pair.machine.scheduler.stats().bytes_between_devices, 40 * 1000U);
}

TEST(Placing, FollowsAChainOfShiftingRangesWhenRepeatable) {
    Pair pair(1, {.repeatable = true});
    BufferState& matrix = pair.machine.new_buffer(40 * unit);
    for (std::size_t row = 0; row < 40; ++row) {
        pair.launches[row] = launch_of(pair.kernel, {}, {matrix, row * unit, matrix.bytes});
    }
    EXPECT_EQ(pair.run(1), (Counts{40, 0}));
}

TEST(Placing, IgnoresMeasuredTimesWhenRepeatable) {
    Pair pair(5, {.repeatable = true});
    EXPECT_EQ(pair.run(4), (Counts{20, 20}));
    EXPECT_EQ(pair.first_share(), 0.5);
}

TEST(Placing, PassesOverADeviceThatHasNoRoom) {
    Devices devices = devices_of(2);
    devices.front().capacity_bytes = unit;
    devices.front().nominal_speed = 100;
    Rig rig(devices);
    EXPECT_EQ(rig.step(rig.launch({}, rig.new_buffer(2 * unit))).device, device_at(1));
}

TEST(Speeds, AreNotLearnedFromAFirstRunThatCompiled) {
    Pair pair(0.05);
    pair.run(1);
    pair.machine.rates.back() = pair.machine.rates.front();
    EXPECT_NEAR(static_cast<double>(pair.run(3)[1]), 20, 1);
}

TEST(Speeds, AreNotLearnedFromOneDisturbedRound) {
    Pair pair(1);
    pair.run(3);
    pair.machine.rates.back() /= 3;
    pair.run(1);
    pair.machine.rates.back() *= 3;
    pair.run(2);
    EXPECT_EQ(pair.machine.scheduler.stats().bytes_between_devices, 0U);
}

TEST(Speeds, AreNotLearnedFromAnEndThatNobodyWatched) {
    Rig rig(devices_of(2));
    for (int round = 0; round < 3; ++round) {
        for (const std::size_t device : {0, 1}) {
            Step& step = rig.step(
                rig.submit(on(device, launch_of(rig.kernel, {}, rig.new_buffer(unit), 0))));
            rig.now += device == 0 ? 1 : 5;
            rig.end_unwatched(step, device == 0 ? rig.now : 0);
        }
    }
    EXPECT_EQ(rig.scheduler.shares(rig.kernel).front(), 0.5);
}

TEST(Speeds, AreNotLearnedFromAStartThatNobodyWatched) {
    Rig rig(devices_of(2));
    for (const bool is_watched : {true, true, false}) {
        BufferState& passed = rig.new_buffer(unit);
        rig.submit(on(0, launch_of(rig.kernel, {}, passed, 0)));
        const Step& second = rig.step(rig.submit(on(1, launch_of(rig.kernel, {}, passed))));
        // Each launch takes a second. Unwatched, the first is seen to end when both nearly have.
        const double start = rig.now;
        rig.now += is_watched ? 1 : 1.9;
        while (rig.ready().front() != &second) {
            rig.end_unwatched(*rig.ready().front(), is_watched ? rig.now : start);
        }
        rig.now = start + 2;
        rig.finish();
    }
    EXPECT_EQ(rig.scheduler.shares(rig.kernel).front(), 0.5);
}

TEST(Speeds, LeaveOutTimeSpentWaitingForAnotherDevice) {
    constexpr std::size_t size = 10'000;
    constexpr std::size_t halo = 8;
    Pair pair(3);
    BufferState* from = &pair.machine.new_buffer(size);
    BufferState* to = &pair.machine.new_buffer(size);
    pair.launches.clear();
    for (int step = 0; step < 20; ++step, std::swap(from, to)) {
        pair.launches.push_back(
            on(0, launch_of(pair.kernel, {*from, 0, size / 2 + halo}, {*to, 0, size / 2})));
        pair.launches.push_back(
            on(1, launch_of(pair.kernel, {*from, size / 2 - halo, size}, {*to, size / 2, size})));
    }
    pair.run(3);
    EXPECT_NEAR(pair.first_share(), 0.25, 0.03);
}

TEST(Speeds, ThatDifferALittleLeaveSharesAsTheyAre) {
    Pair pair(1.05);
    EXPECT_EQ(pair.first_share(), 0.5);
    pair.run(4);
    EXPECT_EQ(pair.first_share(), 0.5);
}

TEST(Speeds, ThatOnlyScatterSeldomChangeTheShares) {
    Pair pair(1);
    std::mt19937 random(1);
    int changes = 0;
    for (int round = 0; round < 200; ++round) {
        std::ranges::generate(pair.machine.rates,
                              [&] { return 1e6 + static_cast<double>(random() % 300'000); });
        const double share = pair.first_share();
        pair.run(1);
        changes += pair.first_share() != share ? 1 : 0;
    }
    EXPECT_LE(changes, 4);
}

using Cuts = std::vector<std::array<std::size_t, 3>>;

/// The device, the beginning and the end of each piece.
Cuts cuts(std::size_t size, std::size_t step, const PerDevice<double>& shares,
          std::size_t longest = SIZE_MAX) {
    Cuts all;
    for (const Piece& piece :
         cut_into_pieces(size, step, shares, [&](const Piece&) { return longest; })) {
        all.push_back({to_size(piece.device), piece.begin, piece.end});
    }
    return all;
}

TEST(Pieces, FollowTheSharesAndSkipDevicesWithNone) {
    EXPECT_EQ(cuts(100, 8, {1, 0, 3, 0}), (Cuts{{0, 0, 24}, {2, 24, 100}}));
}

TEST(Pieces, NeverCutAWorkGroup) { EXPECT_EQ(cuts(64, 64, {1, 1, 1, 1}).size(), 1U); }

TEST(Pieces, ThatAreStreamedTakeTurnsAmongDevices) {
    EXPECT_EQ(cuts(32, 4, {1, 1}, 11), (Cuts{{0, 0, 8}, {1, 16, 24}, {0, 8, 16}, {1, 24, 32}}));
}

TEST(Pieces, TileAnyRangeAtMultiplesOfTheStep) {
    std::mt19937 random(1);
    for (int round = 0; round < 500; ++round) {
        const std::size_t size = 1 + random() % 1000;
        const std::size_t step = 1 + random() % 40;
        const std::size_t longest = 1 + random() % 1000;
        PerDevice<double> shares(1 + random() % 5);
        std::ranges::generate(shares, [&] { return static_cast<double>(random() % 4) / 7; });
        shares[device_at(random() % shares.size())] += 0.1;
        Cuts pieces = cuts(size, step, shares, longest);
        std::ranges::sort(pieces);
        std::size_t covered = 0;
        for (const auto& [device, begin, end] : pieces) {
            ASSERT_TRUE(begin == covered && begin % step == 0 && end > begin &&
                        end - begin <= std::max(longest, step) && shares[device_at(device)] > 0)
                << "round " << round;
            covered = end;
        }
        ASSERT_EQ(covered, size) << "round " << round;
    }
}

} // namespace
} // namespace clmulti::detail::simulation
