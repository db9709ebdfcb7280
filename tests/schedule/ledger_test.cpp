// When steps retire, and how far a failure reaches.
#include "rig.hpp"

namespace clmulti::detail::simulation {
namespace {

class Retirement : public testing::Test {
protected:
    Rig rig{devices_of(1), unbatched};
    Ledger& ledger = rig.scheduler.ledger();
    BufferState& x = rig.filled(1);
    BufferState& y = rig.filled(2);
    BufferState& z = rig.filled(3);
};

TEST_F(Retirement, WaitsUntilWhatAStepNeedsIsKnownToHaveEnded) {
    const Ticket writer = rig.launch({}, x);
    rig.launch(x, y);
    const Ticket reader = rig.launch(x, z);
    // The reader's queue is polled first.
    rig.end(rig.step(reader));
    EXPECT_FALSE(rig.is_done(reader));
    rig.end(rig.step(writer));
    EXPECT_TRUE(rig.is_done(reader));
}

TEST_F(Retirement, OfOneStepIgnoresOthersInItsWindow) {
    const Ticket slow = rig.launch({}, x);
    const Ticket quick = rig.launch({}, y);
    rig.complete(rig.step(quick));
    EXPECT_TRUE(rig.is_done(quick));
    EXPECT_FALSE(rig.is_done(slow));
}

TEST_F(Retirement, OfAGroupComesWithItsLastPart) {
    const Ticket both =
        rig.submit(group_of({launch_of(rig.kernel, {}, x), launch_of(rig.kernel, {}, y)}));
    rig.close();
    rig.complete(*rig.ready().back());
    EXPECT_FALSE(rig.is_done(both));
    rig.complete(*rig.ready().back());
    EXPECT_TRUE(rig.is_done(both));
}

TEST_F(Retirement, LeavesNothingBehind) {
    rig.launch(x, y);
    rig.submit({});
    rig.submit(group_of({}));
    rig.release(x);
    rig.finish();
    EXPECT_EQ(ledger.live_steps(), 0U);
    EXPECT_EQ(ledger.live_tickets(), 0U);
}

using Failures = Retirement;

TEST_F(Failures, ReachDependantsThatAreAdmittedOpenOrYetToCome) {
    const Ticket cause = rig.launch({}, x);
    const Ticket admitted = rig.launch(x, y);
    Step& doomed = rig.step(cause);
    const Ticket open = rig.launch({x, 0, 8}, {z, 0, 8});
    const FailurePtr failure = new_failure();
    rig.end(doomed, failure);
    rig.finish();
    const Ticket later = rig.launch({y, 0, 8}, {z, 8, 16});
    rig.finish();
    for (const Ticket ticket : {cause, admitted, open, later}) {
        EXPECT_EQ(rig.failure_of(ticket), failure);
    }
}

TEST_F(Failures, ReachAStepThatEndedBeforeTheyWereFound) {
    const Ticket cause = rig.launch({}, x);
    rig.launch(x, y);
    const Ticket reader = rig.launch(x, z);
    rig.end(rig.step(reader));
    const FailurePtr failure = rig.fail(cause);
    EXPECT_EQ(rig.failure_of(reader), failure);
}

TEST_F(Failures, SpareInputsAndWorkThatIsOnlyOrderedAfterThem) {
    const Ticket cause = rig.launch(x, y);
    rig.launch({}, x);
    rig.fail(cause);
    EXPECT_EQ(rig.read(x), Bytes(unit, 4));
    EXPECT_EQ(rig.read(y), Bytes());
}

TEST_F(Failures, StayInTheBytesWrittenUntilThoseAreOverwritten) {
    rig.fail(rig.launch({}, {x, 8, 24}));
    EXPECT_EQ(rig.read({x, 0, 8}), Bytes(8, 1));
    rig.submit(fill_of({x, 8, 16}, 7));
    EXPECT_EQ(rig.read({x, 8, 16}), Bytes(8, 7));
    EXPECT_EQ(rig.read({x, 8, 17}), Bytes());
    rig.launch({}, {x, 16, 24}, 0);
    EXPECT_EQ(rig.read({x, 16, unit}), Bytes(unit - 16, 1));
}

TEST_F(Failures, OfATaskSpareAReadOfWhatWasOverwrittenMeanwhile) {
    const Ticket task = rig.submit(host_task_of({x, 0, 8}));
    rig.submit(fill_of({x, 0, 8}, 1));
    const Ticket reader = rig.submit(host_task_of(x, Mode::Read));
    rig.fail(task);
    rig.finish();
    EXPECT_EQ(rig.failure_of(reader), nullptr);
}

TEST_F(Failures, AreListedOnceAndInOrderUnlessSeen) {
    const Ticket first = rig.launch({}, x);
    rig.launch({}, x);
    const FailurePtr older = rig.fail(first);
    rig.fail(rig.launch({}, y))->seen = true;
    const FailurePtr newer = rig.fail(rig.launch({}, z));
    rig.finish();
    EXPECT_EQ(ledger.take_unseen_failure(), older);
    EXPECT_EQ(ledger.take_unseen_failure(), newer);
    EXPECT_EQ(ledger.take_unseen_failure(), nullptr);
}

TEST_F(Failures, ThatWereSeenAreListedAgainWhenTheySpoilANewCall) {
    const FailurePtr failure = rig.fail(rig.launch({}, x));
    EXPECT_EQ(ledger.take_unseen_failure(), failure);
    rig.launch({}, y);
    rig.finish();
    EXPECT_EQ(ledger.take_unseen_failure(), nullptr);
    rig.launch(x, y);
    rig.finish();
    EXPECT_EQ(ledger.take_unseen_failure(), failure);
}

TEST_F(Failures, ThatFollowInTheDriverNameTheFirst) {
    const Ticket cause = rig.launch(x, y);
    const Ticket behind = rig.launch({}, x);
    const FailurePtr failure = rig.fail(cause);
    rig.fail(behind);
    EXPECT_EQ(rig.failure_of(behind), failure);
}

TEST_F(Failures, OfOnePartFailTheGroup) {
    const Ticket cause = rig.launch({}, x);
    const Ticket both =
        rig.submit(group_of({launch_of(rig.kernel, {}, x), launch_of(rig.kernel, {}, y)}));
    const FailurePtr failure = rig.fail(cause);
    EXPECT_EQ(rig.read(y), Bytes(unit, 7));
    EXPECT_EQ(rig.failure_of(both), failure);
}

TEST(FailedData, KeepsItsReadersOutOfBatches) {
    Rig rig;
    BufferState& spoilt = rig.filled(1);
    BufferState& y = rig.filled(2);
    BufferState& z = rig.filled(3);
    rig.fail(rig.launch({}, spoilt));
    rig.launch({}, y);
    const Ticket reader = rig.launch({}, spoilt);
    rig.launch({}, z);
    EXPECT_EQ(rig.read(y), Bytes(unit, 7));
    EXPECT_EQ(rig.read(z), Bytes(unit, 10));
    EXPECT_NE(rig.failure_of(reader), nullptr);
}

TEST(FailedData, StaysFailedOnAnotherDeviceAndThroughEviction) {
    Rig rig(devices_of(2, unit));
    BufferState& x = rig.new_buffer(unit);
    const FailurePtr failure = rig.fail(rig.submit(on(0, launch_of(rig.kernel, {}, x))));
    rig.submit(on(0, launch_of(rig.kernel, {}, rig.new_buffer(unit))));
    const Ticket elsewhere = rig.submit(on(1, launch_of(rig.kernel, {}, x)));
    rig.finish();
    EXPECT_EQ(rig.failure_of(elsewhere), failure);
}

} // namespace
} // namespace clmulti::detail::simulation
