// When a kernel's launches are kept on one device, and when they are spread again.
#include "rig.hpp"

namespace clmulti::detail::simulation {
namespace {

/// Rates at which a launch of `unit` items takes less than the host spends on it, and far more.
constexpr double quick_rate = 1e10;
constexpr double slow_rate = 1e6;

/// Equal devices, and independent launches of one kernel.
struct Team {
    explicit Team(double rate, std::size_t devices = 2, std::size_t count = 40)
        : machine(devices_of(devices), PerDevice<double>(devices, rate)) {
        for (std::size_t i = 0; i < count; ++i) {
            buffers.push_back(&machine.new_buffer(unit));
            launches.push_back(launch_of(kernel, {}, *buffers.back()));
        }
    }

    /// Gives the number of devices that the last round used.
    std::size_t run(int rounds) {
        const Counts counts = run_rounds(machine, launches, rounds);
        return counts.size() - static_cast<std::size_t>(std::ranges::count(counts, 0U));
    }

    void record() {
        launches = {{{}, GraphRun{graph_of(machine.scheduler.devices(), launches), {}}}};
    }

    /// Starts a round, and says whether its steps are those of an earlier one.
    bool replays() {
        machine.submit(launches.front());
        machine.close();
        const bool repeats = machine.unfinished().back()->repeats;
        machine.finish();
        return repeats;
    }

    std::optional<DeviceIndex> confined_to() const {
        return machine.scheduler.placement().confined_to(kernel);
    }
    void set_rate(double rate) { std::ranges::fill(machine.rates, rate); }
    const Stats& stats() const { return machine.scheduler.stats(); }

    TimedMachine machine;
    FakeKernel& kernel = machine.new_kernel();
    std::vector<BufferState*> buffers;
    std::vector<Command> launches;
};

TEST(Confinement, KeepsQuickLaunchesOnOneDeviceFromTheirFirstRound) {
    Team team(quick_rate);
    EXPECT_EQ(team.run(1), 1U);
    EXPECT_EQ(team.run(300), 1U);
    EXPECT_EQ(team.stats().bytes_between_devices, 0U);
    EXPECT_EQ(team.confined_to(), device_at(0));
}

TEST(Confinement, IsNotEndedByTwoFirstRoundsThatCompiled) {
    Team team(slow_rate);
    team.run(2);
    team.set_rate(quick_rate);
    team.run(300);
    EXPECT_EQ(team.stats().bytes_between_devices, 0U);
}

TEST(Confinement, EndsForLaunchesOfFewWorkItemsThatTurnOutSlow) {
    Team team(slow_rate, 4, 256);
    team.run(3);
    for (const std::uint64_t launches : run_rounds(team.machine, team.launches, 1)) {
        EXPECT_NEAR(static_cast<double>(launches), 64, 16);
    }
    const std::uint64_t moved = team.stats().bytes_between_devices;
    EXPECT_EQ(team.run(20), 4U);
    EXPECT_EQ(team.stats().bytes_between_devices, moved);
    EXPECT_FALSE(team.confined_to());
}

TEST(Confinement, SpreadsFewWorkItemsAtOnceIfTheirSourceShowsThemToBeSlow) {
    for (const bool is_recorded : {false, true}) {
        for (const float effort : {100.0F, 1e7F}) {
            Team team(slow_rate, 4, 256);
            for (Command& command : team.launches) {
                std::get<Launch>(command.action).effort = effort;
            }
            if (is_recorded) {
                team.record();
            }
            EXPECT_EQ(team.run(1), effort > 100 ? 4U : 1U) << is_recorded;
        }
    }
}

TEST(Confinement, IsNotTriedForMovesThatOnlyEvenOutTheLoads) {
    Team team(1e7, 4, 400);
    team.machine.rates = {2e7, 2e7, 2e7, 3e6};
    team.run(3);
    for (int round = 0; round < 8; ++round) {
        EXPECT_EQ(team.run(1), 4U) << round;
    }
    EXPECT_GT(team.stats().bytes_between_devices, 0U);
}

TEST(Confinement, FollowsWorkThatGrowsAndShrinks) {
    Team team(quick_rate);
    EXPECT_EQ(team.run(8), 1U);
    team.set_rate(slow_rate);
    EXPECT_EQ(team.run(4), 2U);
    EXPECT_EQ(team.run(8), 2U);
    team.set_rate(quick_rate);
    EXPECT_EQ(team.run(150), 1U);
}

TEST(Confinement, SpreadsMuchLargerLaunchesOfTheSameKernelAtOnce) {
    Team team(quick_rate);
    team.run(4);
    team.launches = {launch_of(team.kernel, {}, team.machine.new_buffer(mib)),
                     launch_of(team.kernel, {}, team.machine.new_buffer(mib))};
    EXPECT_EQ(team.run(1), 2U);
}

TEST(Confinement, IgnoresLaunchesThatNameTheirDevice) {
    Team team(quick_rate);
    for (std::size_t i = 0; i < team.launches.size(); ++i) {
        team.launches[i] = on(i % 2, team.launches[i]);
    }
    team.run(100);
    EXPECT_FALSE(team.confined_to());
}

TEST(Confinement, TakesTheTargetsOfCopiesAlong) {
    Team team(quick_rate);
    for (BufferState* buffer : team.buffers) {
        team.launches.push_back(copy_of(*buffer, team.machine.new_buffer(unit)));
    }
    EXPECT_EQ(team.run(3), 1U);
    const std::uint64_t moved = team.stats().bytes_between_devices;
    team.run(3);
    EXPECT_EQ(team.stats().bytes_between_devices, moved);
}

TEST(Confinement, JoinsTheDeviceThatAProducerIsBoundTo) {
    Team team(quick_rate);
    team.run(4);
    BufferState& input = team.machine.new_buffer(unit);
    team.launches = {on(1, launch_of(team.machine.new_kernel(), {}, input))};
    for (BufferState* buffer : team.buffers) {
        team.launches.push_back(launch_of(team.kernel, input, *buffer));
    }
    EXPECT_EQ(team.run(20), 1U);
}

TEST(Confinement, LeavesALaunchWithItsLargeData) {
    Team team(quick_rate);
    team.run(4);
    BufferState& large = team.machine.new_buffer(8 * mib);
    team.machine.submit(on(1, launch_of(team.machine.new_kernel(), {}, large)));
    const std::uint64_t moved = team.stats().bytes_between_devices;
    team.machine.submit(launch_of(team.kernel, large, team.machine.new_buffer(unit)));
    team.machine.finish();
    EXPECT_EQ(team.stats().bytes_between_devices, moved);
}

TEST(Confinement, SeldomRetriesWhereManyDevicesOutweighTheHost) {
    Team team(3e8, 8, 800);
    team.run(12);
    int rounds_on_one = 0;
    for (int round = 0; round < 100; ++round) {
        rounds_on_one += team.run(1) == 1 ? 1 : 0;
    }
    EXPECT_LE(rounds_on_one, 4);
}

TEST(Confinement, IsNoSlowerThanOneDeviceForWorkThatKeepsExchangingData) {
    const auto seconds_on = [](std::size_t devices) {
        Team team(1e8, devices, 64);
        team.launches.clear();
        std::mt19937 random(1);
        const auto one_of_half = [&](std::size_t half) {
            return team.buffers[half % 2 * 32 + random() % 32];
        };
        for (std::size_t i = 0; i < 300; ++i) {
            BufferState* input = one_of_half(i / 50);
            team.launches.push_back(launch_of(team.kernel, *input, *one_of_half(i / 50 + 1)));
        }
        team.run(12);
        const double start = team.machine.now;
        team.run(100);
        return team.machine.now - start;
    };
    EXPECT_LE(seconds_on(2), 1.05 * seconds_on(1));
}

TEST(Confinement, LetsAGraphBePlannedOnce) {
    Team team(quick_rate);
    team.record();
    EXPECT_TRUE(team.replays());

    team.set_rate(slow_rate);
    EXPECT_EQ(team.run(4), 2U);
    EXPECT_FALSE(team.replays());
}

TEST(Confinement, PlansAGraphOnceBesideAFarSlowerDevice) {
    Devices devices = devices_of(2);
    devices.back().nominal_speed = 100;
    Rig rig(devices);
    BufferState& buffer = rig.filled(1, roomy_device.filling_items);
    const auto graph = rig.record({launch_of(rig.kernel, {}, buffer, 2)});
    rig.run(graph);
    rig.run(graph);
    ASSERT_TRUE(graph->plan);
    EXPECT_EQ(rig.read(buffer), Bytes(buffer.bytes, 7));
    EXPECT_EQ(rig.stats().launches_by_device, (Counts{0, 2}));
}

} // namespace
} // namespace clmulti::detail::simulation
