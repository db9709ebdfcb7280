// How threads pause, at times that the test makes up.
#include "engine/polling_policy.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail {
namespace {

using Kind = Pause::Kind;
using View = PollingPolicy::DispatcherView;

const PollingPolicy on_gpu(false);
const PollingPolicy on_cpu(true);

struct Cost {
    int looks = 0;
    double spun = 0;
    double ended_at = 0;
};

/// Of waiting for work that takes `seconds`.
Cost cost_of_wait(const PollingPolicy& policy, double seconds, bool has_alarm = false) {
    constexpr double one_spin = 1e-6;
    Cost cost;
    while (cost.ended_at < seconds) {
        const Pause pause = policy.for_waiter(cost.ended_at, has_alarm);
        cost.looks += pause.kind == Kind::Spin ? 0 : 1;
        cost.spun += pause.kind == Kind::Spin ? one_spin : 0;
        cost.ended_at += pause.kind == Kind::Spin ? one_spin : pause.seconds;
    }
    return cost;
}

View quiet_for(double seconds, Outlook outlook = {}) { return {outlook, false, seconds, seconds}; }

TEST(PollingPolicy, AShortWaitForAGpuNeverSleeps) {
    EXPECT_EQ(cost_of_wait(on_gpu, 1e-3).looks, 0);
}

TEST(PollingPolicy, ALongWaitSleepsAndEndsLittleLate) {
    for (const double seconds : {0.01, 0.1, 1.0, 100.0}) {
        const Cost cost = cost_of_wait(on_gpu, seconds);
        EXPECT_LT(cost.spun, 5e-3);
        EXPECT_LT(cost.ended_at, 1.01 * seconds);
        EXPECT_LT(cost_of_wait(on_cpu, seconds).ended_at, 1.05 * seconds);
    }
}

TEST(PollingPolicy, NobodySpinsBesideKernels) {
    EXPECT_EQ(cost_of_wait(on_cpu, 1).spun, 0);
    EXPECT_NE(on_cpu.for_dispatcher(quiet_for(0, {true, true})).kind, Kind::Spin);
}

TEST(PollingPolicy, AnAlarmSparesLooksButIsNotTrustedForGood) {
    EXPECT_LT(10 * cost_of_wait(on_cpu, 0.05, true).looks, cost_of_wait(on_cpu, 0.05).looks);
    EXPECT_EQ(on_cpu.for_waiter(100, true).kind, Kind::Sleep);
}

TEST(PollingPolicy, TheDispatcherWindsDownAfterTheLastCall) {
    EXPECT_EQ(on_gpu.for_dispatcher(quiet_for(10e-6)).kind, Kind::Spin);
    EXPECT_EQ(on_gpu.for_dispatcher(quiet_for(2e-3)).kind, Kind::Nap);
    EXPECT_EQ(on_gpu.for_dispatcher(quiet_for(1)).kind, Kind::SleepForGood);
}

TEST(PollingPolicy, BesideKernelsANeedlessDispatcherIsNotWokenByCalls) {
    View view = quiet_for(1e-3, {true});
    view.was_not_needed = true;
    EXPECT_EQ(on_cpu.for_dispatcher(view).kind, Kind::Nap);
    view.outlook.has_held_steps = true;
    EXPECT_EQ(on_cpu.for_dispatcher(view).kind, Kind::Sleep);
}

TEST(PollingPolicy, TheDispatcherNeverSleepsForGoodOnWork) {
    for (const PollingPolicy& policy : {on_gpu, on_cpu}) {
        for (const Outlook outlook :
             {Outlook{true}, Outlook{true, true}, Outlook{true, false, true},
              Outlook{true, true, false, true}}) {
            const Pause pause = policy.for_dispatcher(quiet_for(1000, outlook));
            EXPECT_EQ(pause.kind, Kind::Sleep);
            EXPECT_LE(pause.seconds, 0.1);
        }
    }
}

TEST(PollingPolicy, TheDispatcherLeavesMostLookingToAWaiterUnlessPlanningIsStalled) {
    View view = quiet_for(1, {true, true});
    EXPECT_TRUE(PollingPolicy::is_due(view, 0));
    view.has_waiters = true;
    EXPECT_FALSE(PollingPolicy::is_due(view, 0.05));
    EXPECT_TRUE(PollingPolicy::is_due(view, 1)) << "the waiter may be in the driver";
    view.outlook.is_stalled = true;
    EXPECT_TRUE(PollingPolicy::is_due(view, 0));
}

TEST(PollingPolicy, WorkThatNobodyWaitsForIsLookedAtRarelyAndMarkedLate) {
    EXPECT_FALSE(PollingPolicy::is_due(quiet_for(1, {true}), 100e-6));
    EXPECT_TRUE(PollingPolicy::is_due(quiet_for(1, {true}), 0.1));
    EXPECT_FALSE(PollingPolicy::should_mark(quiet_for(1e-3, {true})));
    EXPECT_TRUE(PollingPolicy::should_mark(quiet_for(1, {true})));
}

} // namespace
} // namespace clmulti::detail
