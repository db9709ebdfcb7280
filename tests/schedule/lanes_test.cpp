// Which steps are ordered, and the lanes and waits that order them.
#include "rig.hpp"

#include <set>

namespace clmulti::detail::simulation {
namespace {

class Queues : public testing::Test {
protected:
    Rig rig{devices_of(1), unbatched};
    BufferState& x = rig.filled(1);
    BufferState& y = rig.filled(2);
    BufferState& z = rig.filled(3);
};

TEST_F(Queues, KeepAChainTogether) {
    const Ticket first = rig.launch({}, x);
    const Ticket second = rig.launch(x, y);
    const Ticket third = rig.launch(y, z);
    EXPECT_EQ(rig.step(second).lane, rig.step(first).lane);
    EXPECT_EQ(rig.step(third).lane, rig.step(first).lane);
    EXPECT_TRUE(rig.is_before(first, third));
}

TEST_F(Queues, RunReadersSideBySideBetweenTwoWriters) {
    const Ticket writer = rig.launch({}, x);
    const Ticket left = rig.launch(x, y);
    const Ticket right = rig.launch(x, z);
    const Ticket overwriter = rig.launch({}, x, 0);
    EXPECT_NE(rig.step(left).lane, rig.step(right).lane);
    EXPECT_FALSE(rig.is_before(left, right));
    for (const Ticket reader : {left, right}) {
        EXPECT_TRUE(rig.is_before(writer, reader));
        EXPECT_TRUE(rig.is_before(reader, overwriter));
    }
}

TEST_F(Queues, ShareOutDisjointSlicesEvenly) {
    std::map<LaneIndex, int> steps_by_lane;
    for (std::size_t i = 0; i < 3 * roomy_device.kernel_lanes; ++i) {
        const Step& step = rig.step(rig.launch({}, {x, 8 * i, 8 * i + 8}));
        EXPECT_TRUE(step.waits.empty());
        ++steps_by_lane[step.lane];
    }
    for (const auto& [lane, steps] : steps_by_lane) {
        EXPECT_EQ(steps, 3);
    }
}

TEST_F(Queues, AreUsedAgainOnceIdle) {
    for (BufferState* buffer : {&x, &y, &z}) {
        rig.launch({}, *buffer);
        rig.finish();
    }
    EXPECT_EQ(rig.stats().queues_used, 1U);
}

TEST_F(Queues, GiveAWriterOneWaitForEachLaneOfReaders) {
    for (std::size_t i = 0; i < 100; ++i) {
        rig.launch({x, 0, 8}, {y, 8 * i, 8 * i + 8});
    }
    EXPECT_EQ(rig.step(rig.launch({}, x)).waits.size(), roomy_device.kernel_lanes);
    EXPECT_EQ(rig.unordered_conflict(), "");
}

TEST_F(Queues, DoNotForkLaunchesThatEachFillTheDevice) {
    const std::size_t size = roomy_device.filling_items;
    BufferState& input = rig.filled(0, size);
    BufferState& outputs = rig.filled(0, 2 * size);
    rig.launch({}, input);
    const Ticket left = rig.launch(input, {outputs, 0, size});
    const Ticket right = rig.launch(input, {outputs, size, 2 * size});
    EXPECT_EQ(rig.step(left).lane, rig.step(right).lane);
}

TEST_F(Queues, CarryLargeTransfersApartFromKernels) {
    BufferState& large = rig.filled(0, 2 * largest_small_transfer);
    Bytes values(large.bytes);
    const Ticket up = rig.submit(write_of(large, values));
    const Ticket down = rig.submit(read_of(large, values));
    const Ticket launch = rig.launch({}, x);
    EXPECT_EQ(std::set({rig.step(up).lane, rig.step(down).lane, rig.step(launch).lane}).size(), 3U);
    EXPECT_TRUE(rig.is_before(up, down));
}

TEST_F(Queues, HoldEverythingBehindAnOutsideEvent) {
    const Ticket before = rig.launch({}, x);
    const Ticket gate = rig.submit({{}, Gate{}});
    const Ticket after = rig.launch({}, y);
    EXPECT_FALSE(rig.is_before(gate, before));
    EXPECT_TRUE(rig.is_before(gate, after));
}

TEST_F(Queues, LeaveTheWaitForHostMemoryToTheHost) {
    rig.submit(host_task_of(x));
    const Step& launch = rig.step(rig.launch({}, x));
    ASSERT_EQ(launch.waits.size(), 1U);
    const Step& upload = *rig.scheduler.ledger().find(launch.waits.front().step);
    EXPECT_EQ(std::ranges::count(upload.waits, true, &Need::on_host), 1);
}

TEST_F(Queues, KeepOtherWorkOffALaneThatWaitsForATaskEvenWhenAllAreBusy) {
    const Ticket task = rig.submit(host_task_of(x));
    rig.launch({}, x);
    for (std::size_t i = 0; i < 3 * roomy_device.kernel_lanes; ++i) {
        rig.close();
        EXPECT_FALSE(rig.is_before(task, rig.launch({}, {y, 8 * i, 8 * i + 8}))) << i;
    }
}

// A task may block, on a message say, until an earlier one has run.
TEST(HostTasks, NeverHoldUpEarlierWork) {
    Rig rig;
    BufferState& sent = rig.filled(1);
    BufferState& received = rig.filled(2);
    for (int i = 0; i < 4; ++i) {
        rig.launch({}, sent);
    }
    const Ticket send = rig.submit(host_task_of(sent, Mode::Read));
    const Ticket receive = rig.submit(host_task_of(received, Mode::Overwrite));
    rig.launch({}, received);
    rig.close();
    const auto other_than_receive = [&] {
        std::vector<Step*> steps = rig.ready();
        std::erase(steps, &rig.step(receive));
        return steps;
    };
    while (!other_than_receive().empty()) {
        rig.complete(*other_than_receive().front());
    }
    EXPECT_TRUE(rig.is_done(send));
}

TEST(PlainBuffers, TakeManyReadersOrOneWriterWhateverTheRange) {
    Devices devices = devices_of(1);
    devices.front().has_svm = false;
    Rig rig(devices);
    BufferState& x = rig.filled(1);
    BufferState& y = rig.filled(2, 8);
    BufferState& z = rig.filled(3, 8);
    const Ticket left = rig.launch({x, 0, 8}, y);
    const Ticket right = rig.launch({x, 0, 8}, z);
    const Ticket writer = rig.launch({}, {x, 8, 16});
    EXPECT_FALSE(rig.is_before(left, right));
    EXPECT_TRUE(rig.is_before(left, writer));
    EXPECT_TRUE(rig.is_before(right, writer));
    EXPECT_EQ(rig.stats().batches, 0U);
}

TEST(InstantSteps, AreFollowedOnTheirLaneByAShortStepButNotByALongOne) {
    for (const float effort : {5'000.0F, 1e6F}) {
        Rig rig;
        BufferState& flag = rig.filled(0);
        BufferState& other = rig.filled(0);
        const Ticket instant = rig.submit(fill_of(flag, 1));
        Command command = launch_of(rig.kernel, {}, other);
        std::get<Launch>(command.action).effort = effort;
        const Ticket next = rig.submit(command);
        EXPECT_EQ(rig.step(next).lane == rig.step(instant).lane, effort < 1e6F);
    }
}

} // namespace
} // namespace clmulti::detail::simulation
