// Promise 6 when it is the driver that fails.
#include "strict/fixture.hpp"

namespace {

class FailedCommand : public testing::TestWithParam<strict::Dependants>, public StrictRig {
protected:
    FailedCommand() : StrictRig({.dependants = GetParam()}) {}

    Event launch_doomed(const Words& y) {
        driver.fail_command("slow_copy");
        return rt.launch(slow_copy, n, x, y, 1);
    }

    const Words x = resident(ramp(n));
    const Words a = resident(Values(n));
};

TEST_P(FailedCommand, IsNamedByEveryWaitThatNeedsIt) {
    const std::array before{resident(Values(n)), resident(Values(n))};
    const Words after = resident(Values(n));
    driver.hold("slow_copy");
    const Event failed = launch_doomed(a);
    const std::array needing{rt.launch(fold, n, a, before[0], 1),
                             rt.launch(fold, n, a, before[1], 1)};
    const auto early_read = a.read_async();
    ASSERT_TRUE(driver.await_held());
    driver.let_go();
    EXPECT_ERROR(failed.wait(), "slow_copy");
    for (const Event& event : {needing[0], needing[1], rt.launch(fold, n, before[1], after, 1)}) {
        EXPECT_ERROR(event.wait(), "slow_copy");
    }
    EXPECT_ERROR(early_read.get(), "slow_copy");
    for (const Words& spoilt : {a, before[0], before[1], after}) {
        EXPECT_ERROR(spoilt.read(), "slow_copy");
    }
}

TEST_P(FailedCommand, IsThrownHoweverLateTheWait) {
    const Event failed = launch_doomed(a);
    ASSERT_TRUE(driver.await("slow_copy"));
    EXPECT_ERROR(failed.wait(), "slow_copy");
    EXPECT_ERROR(a.read(), "slow_copy");
}

TEST_P(FailedCommand, KeepsAHostTaskFromRunning) {
    bool ran = false;
    launch_doomed(a);
    EXPECT_ERROR(rt.host([&](auto) { ran = true; }, in(a)).wait(), "slow_copy");
    EXPECT_FALSE(ran);
}

TEST_P(FailedCommand, IsThrownByWaitingForAllWithItsStatus) {
    launch_doomed(a);
    try {
        rt.wait();
        ADD_FAILURE() << "nothing was thrown";
    } catch (const Error& error) {
        EXPECT_TRUE(mentions(error.what(), {"slow_copy"}));
        EXPECT_LT(error.status(), 0);
    }
}

TEST_P(FailedCommand, LeavesItsInputAndIsCuredByOverwriting) {
    EXPECT_ERROR(launch_doomed(a).wait(), "slow_copy");
    EXPECT_ERROR(a.get(0), "slow_copy");
    a.fill(1);
    rt.launch(fold, n, x, a, 5);
    EXPECT_TRUE(same(a.read(), ramp(n, 5)));
}

INSTANTIATE_TEST_SUITE_P(Dependants, FailedCommand,
                         testing::Values(strict::Dependants::Fail, strict::Dependants::Run,
                                         strict::Dependants::RunInItsQueue),
                         [](const auto& test) {
                             return (std::array{"fail", "run", "run_in_queue"}.at(test.index));
                         });

TEST(FailedContext, IsSeenWithoutAnyEvent) {
    StrictRig rig({.pose = strict::Pose::Nvidia});
    const Words x = rig.resident(ramp(n));
    const Words y = rig.resident(Values(n));
    rig.driver.fail_command("slow_copy");
    EXPECT_ERROR(rig.rt.launch(rig.slow_copy, n, x, y, 1).wait(), "slow_copy");
    EXPECT_THROW(x.read(), Error);
}

TEST(LackOfMemory, AtFirstUseNamesTheDeviceAndTheSize) {
    for (const bool hide_svm : {false, true}) {
        StrictRig rig({.hide_svm = hide_svm});
        constexpr std::size_t bytes = 256 << 20;
        rig.driver.lack_memory_from(bytes);
        EXPECT_ERROR(rig.rt.launch(rig.add, n, rig.zeros(bytes / 4), 1).wait(),
                     rig.rt.device(0).name(), std::to_string(bytes));
        EXPECT_TRUE(same(rig.resident(ramp(n)).read(), ramp(n)));
    }
}

TEST(LackOfMemory, ToPinChangesNoResult) {
    const StrictRig rig({.pose = strict::Pose::UnknownGpu, .refuse_pinned = true});
    const auto pinned = rig.rt.pinned<std::uint32_t>(3 << 20);
    const Words y = rig.rt.buffer(ramp(pinned.size()));
    rig.rt.launch(rig.add, y.size(), y, 1);
    y.read_into(pinned);
    EXPECT_TRUE(same(pinned, ramp(y.size(), 1)));
}

} // namespace
