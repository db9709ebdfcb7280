// Recorded graphs: planned once, and ordered like the calls that they hold.
#include "rig.hpp"

#include <set>

namespace clmulti::detail::simulation {
namespace {

class Graphs : public testing::Test {
protected:
    std::set<const Work*> work_in_flight() {
        rig.close();
        std::set<const Work*> work;
        for (const Step* step : rig.unfinished()) {
            work.insert(step->work.get());
        }
        return work;
    }

    Rig rig{devices_of(1, 4 * unit)};
    BufferState& x = rig.filled(1);
    BufferState& y = rig.filled(0);
    /// `y = y * factor + x + 1` in two halves, with the factor a parameter.
    std::shared_ptr<GraphState> graph =
        rig.record({launch_of(rig.kernel, {x, 0, 8}, {y, 0, 8}),
                    launch_of(rig.kernel, {x, 8, 16}, {y, 8, 16})},
                   {{0, FakeKernel::Factor, 0, 1}, {1, FakeKernel::Factor, 0, 1}});
    const Slice result{y, 0, 16};
};

TEST_F(Graphs, ShareOneBatchAmongAllRuns) {
    rig.run(graph, {3});
    rig.launch({}, {y, 16, 24});
    rig.run(graph, {3});
    rig.run(graph, {3});
    EXPECT_EQ(work_in_flight().size(), 2U);
    EXPECT_EQ(rig.stats().driver_launches, 4U);
    EXPECT_EQ(rig.read(result), Bytes(16, (2 * 3 + 2) * 3 + 2));
}

TEST_F(Graphs, LeaveRunsInFlightTheirOldParameters) {
    for (const Word factor : {3, 5, 7}) {
        rig.run(graph, {factor});
    }
    EXPECT_EQ(rig.read(result), Bytes(16, (2 * 5 + 2) * 7 + 2));
}

TEST_F(Graphs, CountTheLaunchesThatNewParametersKeepInFlight) {
    for (const Word factor : {3, 3, 5, 5, 7}) {
        rig.run(graph, {factor});
    }
    EXPECT_EQ(rig.scheduler.ledger().live_copies(), 4U);
    rig.finish();
    EXPECT_EQ(rig.scheduler.ledger().live_copies(), 0U);
}

TEST_F(Graphs, ComeAfterEarlierCallsAndBeforeLaterOnes) {
    rig.launch({}, x);
    rig.run(graph, {3});
    rig.run(graph, {3});
    rig.submit(fill_of(x, 0));
    EXPECT_EQ(rig.unordered_conflict(), "");
    EXPECT_EQ(rig.read(result), Bytes(16, 5 * 3 + 5));
}

TEST_F(Graphs, DoNotWaitForWorkOnOtherBytes) {
    const Ticket unrelated = rig.launch({x, 0, 8}, {y, 16, 24});
    const Ticket run = rig.run(graph, {3});
    rig.close();
    rig.complete(*rig.ready().back());
    EXPECT_TRUE(rig.is_done(run));
    EXPECT_FALSE(rig.is_done(unrelated));
}

TEST_F(Graphs, FollowTheirBuffersThroughEviction) {
    rig.run(graph, {3});
    rig.launch({}, rig.new_buffer(4 * unit));
    EXPECT_EQ(rig.stats().bytes_evicted, 2 * unit);
    rig.run(graph, {3});
    EXPECT_EQ(rig.read(result), Bytes(16, 2 * 3 + 2));
}

TEST_F(Graphs, KeepMemoryThatIsDroppedDuringARun) {
    rig.run(graph, {3});
    rig.release(x);
    rig.close();
    EXPECT_EQ(rig.allocator.free_bytes(device_at(0)), 2 * unit);
    EXPECT_EQ(rig.read(result), Bytes(16, 2));
    EXPECT_EQ(rig.allocator.free_bytes(device_at(0)), 3 * unit);
}

TEST_F(Graphs, FailOnFailedInputAndRecoverOnceItIsOverwritten) {
    const FailurePtr failure = rig.fail(rig.launch({}, x));
    EXPECT_EQ(rig.failure_of(rig.run(graph, {3})), failure);
    EXPECT_EQ(rig.read(result), Bytes());
    rig.submit(fill_of(x, 1));
    rig.submit(fill_of(y, 0));
    rig.run(graph, {3});
    EXPECT_EQ(rig.read(result), Bytes(16, 2));
}

TEST_F(Graphs, FailWithAnEarlierLaunchOnlyIfTheyReadItsResultsBeforeOverwritingThem) {
    for (const bool reads_first : {false, true}) {
        rig.submit(fill_of(x, 1));
        rig.submit(fill_of(y, 0));
        std::vector commands{fill_of(x, 4), launch_of(rig.kernel, x, y)};
        if (reads_first) {
            std::swap(commands.front(), commands.back());
        }
        const Ticket doomed = rig.launch({}, x);
        rig.run(rig.record(commands));
        rig.fail(doomed);
        EXPECT_EQ(rig.read(y), reads_first ? Bytes() : Bytes(unit, 5));
    }
}

TEST_F(Graphs, PassAFailureFromOneRunToTheNext) {
    rig.run(graph, {3});
    const Ticket in_flight = rig.run(graph, {3});
    rig.close();
    const FailurePtr failure = new_failure();
    rig.end(*rig.ready().front(), failure);
    rig.finish();
    EXPECT_EQ(rig.failure_of(in_flight), failure);
    EXPECT_EQ(rig.failure_of(rig.run(graph, {3})), failure);
}

TEST_F(Graphs, RunCallByCallWhenTheyHoldTasksOrDoNotFit) {
    BufferState& large = rig.new_buffer(4 * unit);
    const auto with_task = rig.record({host_task_of(x), launch_of(rig.kernel, {}, x)});
    const auto too_large =
        rig.record({launch_of(rig.kernel, {}, x), launch_of(rig.kernel, {}, large)});
    rig.run(with_task);
    rig.run(too_large);
    rig.run(too_large);
    EXPECT_EQ(rig.read(x), Bytes(unit, ((6 * 3 + 1) * 3 + 1) * 3 + 1));
    EXPECT_EQ(rig.read(large), Bytes(large.bytes, 4));
}

TEST_F(Graphs, NeverGiveTheBatchedFormAPlainBuffer) {
    Command share = launch_of(rig.kernel, {}, x);
    std::get<Launch>(share.action).share = std::make_shared<const Share>(Share{.by_table = true});
    const auto split = rig.record({share});
    rig.submit(native_task_of(x));
    rig.run(split);
    rig.close();
    for (const Step* step : rig.unfinished()) {
        EXPECT_TRUE(step->launches() == nullptr || step->launches()->list.plain.empty());
    }
    EXPECT_EQ(rig.read(x), Bytes(unit, 4));
}

} // namespace
} // namespace clmulti::detail::simulation
