// Which brief launches share a step, and the driver launches that they become.
#include "rig.hpp"

#include "schedule/merge/ways.hpp"

namespace clmulti::detail::simulation {
namespace {

Devices fusing_device(Fusing fusing) {
    Devices devices = devices_of(1);
    devices.front().fusing = fusing;
    return devices;
}

class Merging : public testing::Test {
protected:
    explicit Merging(Fusing fusing = {.has_counters = true}, const SchedulerSettings& settings = {})
        : rig(fusing_device(fusing), settings) {
        rig.kernel.family = other.family = 1;
    }

    Ticket submit(FakeKernel& kernel, const Slice& from, const Slice& to, float effort = 20) {
        Command command = launch_of(kernel, from, to, 1);
        std::get<Launch>(command.action).effort = effort;
        return rig.submit(command);
    }

    /// Each link adds 1 to the bytes, and the kernels alternate.
    Ticket add_chain(const Slice& bytes, int links) {
        Ticket last{};
        for (int link = 0; link < links; ++link) {
            last = submit(link % 2 == 0 ? rig.kernel : other, {}, bytes);
        }
        return last;
    }

    /// Runs the calls until their kernels have a fused form, and gives the stats of one more run.
    Stats when_warm(const std::function<void()>& calls) {
        Stats before;
        for (int round = 0; round < 4; ++round) {
            rig.submit(fill_of(x, 0));
            rig.finish();
            before = rig.stats();
            calls();
            EXPECT_EQ(rig.unordered_conflict(), "");
            rig.finish();
        }
        Stats change = rig.stats();
        for (const auto count : {&Stats::driver_launches, &Stats::fused_side_by_side,
                                 &Stats::fused_by_group, &Stats::fused_by_counters}) {
            change.*count -= before.*count;
        }
        return change;
    }

    Rig rig;
    FakeKernel& other = rig.new_kernel();
    BufferState& x = rig.filled(0, 32 * unit);
    BufferState& y = rig.filled(0);
};

TEST_F(Merging, AChainIsOneStepEvenBeforeItCanBeFused) {
    add_chain(y, 100);
    rig.close();
    EXPECT_EQ(rig.unfinished().size(), 1U);
    EXPECT_EQ(rig.stats().driver_launches, 100U);
    EXPECT_TRUE(rig.forms.fused.empty()) << "it has not recurred";
    EXPECT_EQ(rig.read(y), Bytes(unit, 100));
}

TEST_F(Merging, ASmallChainRunsInOneWorkGroup) {
    const Stats stats = when_warm([&] { add_chain({x, 0, 64}, 50); });
    EXPECT_EQ(stats.driver_launches, 1U);
    EXPECT_EQ(stats.fused_by_group, 1U);
    EXPECT_EQ(rig.forms.fused.size(), 1U);
    EXPECT_EQ(rig.read({x, 0, 64}), Bytes(64, 50));
}

TEST_F(Merging, TheLongestOfRepeatedChainsStartsFirst) {
    add_chain({x, 0, 64}, 2);
    const LaunchList& list = rig.step(add_chain({x, 64, 128}, 3)).launches()->list;
    const std::vector<MemberIndex> by_depth{0, 2, 1, 3, 4};
    const auto form = std::make_shared<FusedForm>();
    form->max_group_size = 256;
    const DeviceTraits device = fusing_device({}).front();
    const Merged merged =
        cheapest_way(list, {by_depth, {2, 4, 5}}, GroupSizes(device.fusing), form, device, true)
            .value_or(Merged{});
    EXPECT_EQ(merged.way, Way::OneGroup);
    EXPECT_EQ(merged.members, (std::vector<MemberIndex>{2, 3, 4, 0, 1}));
    EXPECT_EQ(merged.ends, (std::vector<std::uint32_t>{3, 5}));
}

TEST_F(Merging, AWideChainTakesCounters) {
    EXPECT_EQ(when_warm([&] { add_chain(x, 50); }).fused_by_counters, 1U);
    EXPECT_EQ(rig.read(x), Bytes(x.bytes, 50));
}

TEST_F(Merging, UnlikeIndependentLaunchesRunSideBySide) {
    std::vector<FakeKernel*> kernels(20);
    std::ranges::generate(kernels, [&] { return &rig.new_kernel(); });
    const Stats stats = when_warm([&] {
        for (std::size_t k = 0; k < kernels.size(); ++k) {
            kernels[k]->family = 1;
            submit(*kernels[k], {}, {x, 8 * k, 8 * k + 8});
        }
    });
    EXPECT_EQ(stats.driver_launches, 1U);
    EXPECT_EQ(stats.fused_side_by_side, 1U);
    EXPECT_EQ(rig.read({x, 0, 160}), Bytes(160, 1));
}

TEST_F(Merging, AKernelOfAnotherFamilyCutsTheRun) {
    FakeKernel& foreign = rig.new_kernel();
    const Stats stats = when_warm([&] {
        add_chain(x, 20);
        submit(foreign, {}, x);
        add_chain(x, 20);
    });
    EXPECT_EQ(stats.driver_launches, 3U);
    EXPECT_EQ(rig.read(x), Bytes(x.bytes, 41));
}

TEST_F(Merging, OneSetCompilesAtATimeAndNothingWaitsForIt) {
    rig.forms.new_state = FusedForm::State::Compiling;
    FakeKernel& third = rig.new_kernel();
    third.family = 1;
    EXPECT_EQ(when_warm([&] { add_chain(x, 50); }).driver_launches, 50U);
    when_warm([&] {
        add_chain(x, 50);
        submit(third, {}, x);
    });
    EXPECT_EQ(rig.forms.fused.size(), 1U);
}

TEST_F(Merging, ASetThatTurnsOutSlowerStopsBeingFused) {
    bool was_fused = false;
    bool is_fused = false;
    for (int round = 0; round < 40; ++round) {
        Step& step = rig.step(add_chain(x, 50));
        is_fused = step.launches()->is_fused;
        was_fused |= is_fused;
        rig.now += is_fused ? 2e-3 : 1e-3;
        rig.complete(step);
    }
    EXPECT_TRUE(was_fused);
    EXPECT_FALSE(is_fused);
}

TEST_F(Merging, AGraphIsFusedOnceItHasRecurred) {
    std::vector<Command> commands;
    for (int link = 0; link < 50; ++link) {
        commands.push_back(launch_of(link % 2 == 0 ? rig.kernel : other, {}, x, 1));
        std::get<Launch>(commands.back().action).effort = 20;
    }
    const auto graph = rig.record(commands);
    EXPECT_EQ(when_warm([&] { rig.run(graph); }).driver_launches, 1U);
    EXPECT_EQ(rig.read(x), Bytes(x.bytes, 50));
}

TEST_F(Merging, NothingSharesAStepWithASlowLaunchOrWithWhatFollowsIt) {
    const Ticket slow = submit(rig.kernel, {}, x, 1e7);
    const Ticket behind = submit(other, {}, x);
    const Ticket unrelated = submit(other, {}, y);
    EXPECT_FALSE(rig.is_before(slow, unrelated) || rig.is_before(behind, unrelated));
    EXPECT_NE(&rig.step(unrelated), &rig.step(slow));
    EXPECT_NE(&rig.step(unrelated), &rig.step(behind));
}

TEST_F(Merging, NorDoesATransferWithOneThatFollowsASlowLaunch) {
    const Ticket slow = submit(rig.kernel, {x, 0, unit}, rig.filled(0), 1e7);
    rig.submit(write_of({x, 0, 8}, Bytes(8, 1)));
    const Ticket unrelated = rig.submit(write_of({y, 0, 8}, Bytes(8, 1)));
    EXPECT_FALSE(rig.is_before(slow, unrelated));
}

TEST_F(Merging, AFailedTaskSpoilsNoLaunchThatDoesNotUseItsResults) {
    BufferState& z = rig.filled(0);
    const Ticket doomed = rig.submit(host_task_of(x));
    rig.submit(host_task_of(y));
    submit(rig.kernel, {}, y);
    submit(rig.kernel, y, {x, 0, unit});
    submit(rig.kernel, {x, 0, unit}, z);
    Command overwrite = launch_of(other, {}, z, 0);
    std::get<Launch>(overwrite.action).effort = 20;
    rig.submit(overwrite);
    rig.fail(doomed);
    EXPECT_EQ(rig.read(y), Bytes(unit, 2));
    EXPECT_EQ(rig.read(z), Bytes(unit, 1));
}

TEST_F(Merging, ATaskStaysInTheWayOfItsFollowersAfterALaterOneHasEnded) {
    BufferState& joined = rig.filled(0);
    BufferState& unrelated = rig.filled(0);
    const Ticket doomed = rig.submit(host_task_of(x));
    const Ticket quick = rig.submit(host_task_of(y));
    submit(rig.kernel, {x, 0, unit}, joined);
    for (int link = 0; link < 3; ++link) {
        submit(rig.kernel, y, joined);
        rig.close();
    }
    const auto other_than_doomed = [&] {
        std::vector<Step*> steps = rig.ready();
        std::erase(steps, &rig.step(doomed));
        return steps;
    };
    while (!other_than_doomed().empty()) {
        rig.complete(*other_than_doomed().front());
    }
    ASSERT_TRUE(rig.is_done(quick));

    submit(rig.kernel, {}, joined);
    EXPECT_FALSE(rig.is_before(doomed, submit(rig.kernel, {}, unrelated)));
    rig.fail(doomed);
    EXPECT_EQ(rig.read(unrelated), Bytes(unit, 1));
}

TEST_F(Merging, ASlowLaunchStaysInTheWayOfItsFollowersAfterALaterOneHasEnded) {
    BufferState& unrelated = rig.filled(0);
    const Ticket slower = submit(rig.kernel, {}, {x, 0, unit}, 1e8F);
    rig.close();
    const Ticket slow = submit(other, {}, y, 1e8F);
    submit(rig.kernel, {x, 0, unit}, y);
    rig.complete(rig.step(slow));

    submit(rig.kernel, {}, y);
    EXPECT_FALSE(rig.is_before(slower, submit(rig.kernel, {}, unrelated)));
}

TEST_F(Merging, GraphsThatTakeTurnsBehindATaskKeepFewWaits) {
    const std::array graphs{rig.record({launch_of(rig.kernel, {}, y)}),
                            rig.record({launch_of(other, {}, y)})};
    rig.submit(host_task_of(y));
    Ticket last{};
    for (std::size_t run = 0; run < 24; ++run) {
        last = rig.run(graphs.at(run % 2));
    }
    EXPECT_LT(rig.step(last).waits.size(), 10U);
}

TEST_F(Merging, AStepOfBriefLaunchesStaysShort) {
    for (int link = 0; link < 200; ++link) {
        submit(rig.kernel, {}, y, 15'000);
    }
    rig.close();
    for (const Step* step : rig.unfinished()) {
        EXPECT_LE(step->launches()->seconds(), 1e-3);
    }
    EXPECT_LT(rig.unfinished().size(), 10U);
}

TEST_F(Merging, AKernelWithNoBoundIsBriefOnlyWhileItProvesSo) {
    const auto steps_of_a_chain = [&](double seconds_each) {
        for (int link = 0; link < 4; ++link) {
            rig.launch({}, y);
        }
        rig.close();
        const std::size_t steps = rig.unfinished().size();
        while (!rig.unfinished().empty()) {
            rig.now += seconds_each;
            rig.complete(*rig.ready().front());
        }
        return steps;
    };
    EXPECT_EQ(steps_of_a_chain(10e-6), 4U);
    EXPECT_EQ(steps_of_a_chain(50e-3), 1U);
    EXPECT_EQ(steps_of_a_chain(50e-3), 4U);
}

TEST_F(Merging, AReaderSeesTheLinkThatItFollows) {
    BufferState& z = rig.filled(0);
    add_chain(y, 20);
    rig.submit(copy_of(y, z));
    add_chain(y, 20);
    EXPECT_EQ(rig.unordered_conflict(), "");
    EXPECT_EQ(rig.read(z), Bytes(unit, 20));
}

TEST_F(Merging, RandomLaunchesGiveTheResultsOfProgramOrder) {
    std::mt19937 random(1);
    Bytes model(x.bytes, 0);
    for (int round = 0; round < 200; ++round) {
        const std::size_t most = round % 2 == 0 ? 64 : 8 * unit;
        for (std::size_t count = 1 + random() % 40; count > 0; --count) {
            // Inputs lie in one half and outputs in the other.
            const std::size_t size = 1 + random() % most;
            const std::size_t half = random() % 2 * (x.bytes / 2);
            const std::size_t from = half + random() % most;
            const std::size_t to = x.bytes / 2 - half + random() % most;
            submit(random() % 2 == 0 ? rig.kernel : other, {x, from, from + size},
                   {x, to, to + size});
            fake_kernel(&model[from], {&model[to], size}, 1);
        }
        rig.close();
    }
    EXPECT_EQ(rig.read(x), model);
    EXPECT_GT(rig.stats().fused_by_group, 0U);
    EXPECT_GT(rig.stats().fused_by_counters, 0U);
}

class JudgingFusion : public Merging {
protected:
    /// Runs chains of several steps, whose ends are all seen at once, and says if the last was
    /// fused.
    bool stays_fused(double seconds_fused, double seconds_unfused, float effort = 20) {
        bool is_fused = false;
        for (int round = 0; round < 20; ++round) {
            for (int link = 0; link < 30; ++link) {
                submit(link % 2 == 0 ? rig.kernel : other, {}, x, effort);
                if (link % 10 == 9) {
                    rig.close();
                }
            }
            is_fused = rig.unfinished().back()->launches()->is_fused;
            rig.now += is_fused ? seconds_fused : seconds_unfused;
            rig.finish();
        }
        return is_fused;
    }
};

TEST_F(JudgingFusion, ASetThatIsFasterFusedStaysSo) { EXPECT_TRUE(stays_fused(1e-3, 2e-3)); }

TEST_F(JudgingFusion, ASetThatIsSlowerFusedIsGivenUp) { EXPECT_FALSE(stays_fused(2e-3, 1e-3)); }

TEST_F(JudgingFusion, HeavyLaunchesAreJudgedApartFromLightOnes) {
    EXPECT_TRUE(stays_fused(20e-6, 200e-6));
    EXPECT_FALSE(stays_fused(2e-3, 1e-3, 8000));
    EXPECT_TRUE(stays_fused(20e-6, 200e-6));
}

class MergingWithoutCounters : public Merging {
protected:
    MergingWithoutCounters() : Merging({}) {}
};

TEST_F(MergingWithoutCounters, AWideChainTakesALaunchForEachLink) {
    EXPECT_EQ(when_warm([&] { add_chain(x, 50); }).driver_launches, 50U);
}

TEST_F(MergingWithoutCounters, ManyChainsTakeAWorkGroupEach) {
    const Stats stats = when_warm([&] {
        for (std::size_t at = 0; at < x.bytes; at += unit) {
            add_chain({x, at, at + unit}, 20);
        }
    });
    EXPECT_EQ(stats.driver_launches, 1U);
    EXPECT_EQ(stats.fused_by_group, 1U);
    EXPECT_EQ(rig.read(x), Bytes(x.bytes, 20));
}

class MergingTurnedOff : public Merging {
protected:
    MergingTurnedOff() : Merging({}, unbatched) {}
};

TEST_F(MergingTurnedOff, LaunchesForkOnlyWhereTheyOutlastTheDriver) {
    for (const float effort : {20.0F, 10'000.0F}) {
        const Ticket first = submit(rig.kernel, {}, {x, 0, 8}, effort);
        const Ticket second = submit(rig.kernel, {}, y, effort);
        EXPECT_EQ(rig.step(first).lane == rig.step(second).lane, effort == 20);
        rig.finish();
    }
    EXPECT_EQ(rig.stats().batches, 0U);
}

} // namespace
} // namespace clmulti::detail::simulation
