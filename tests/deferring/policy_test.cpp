// When the layer defers, with made-up times.
#include "layer/policy.hpp"

#include <gtest/gtest.h>

#include <utility>

namespace clmulti::detail::layer {
namespace {

/// A program whose commands take a fixed time, by the way that they go.
class PolicyOfLayer : public testing::Test {
protected:
    using Kind = Candidate::Kind;

    bool defers(Kind kind) {
        const Candidate command{kind, static_cast<std::size_t>(kind)};
        const bool is_deferred =
            policy.judge(command, [&] { return time; }) == Policy::Verdict::Defer;
        if (is_deferred) {
            policy.note_deferred();
        }
        time += is_deferred ? deferred_seconds : forwarded_seconds;
        return is_deferred;
    }

    /// Returns how many commands were deferred.
    std::size_t run(std::size_t stretches, std::size_t length, Kind kind = Kind::SmallLaunch) {
        std::size_t deferred = 0;
        for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
            for (std::size_t i = 0; i < length; ++i) {
                deferred += defers(kind) ? 1 : 0;
            }
            policy.end_stretch(time);
        }
        return deferred;
    }

    Policy policy;
    double time = 1;
    double deferred_seconds = 1e-6;
    double forwarded_seconds = 5e-6;
};

TEST_F(PolicyOfLayer, ForwardsLaunchesThatAreWaitedForAtOnce) { EXPECT_EQ(run(10000, 1), 0U); }

TEST_F(PolicyOfLayer, DefersAllOfAStretchOnceItRecurs) {
    EXPECT_EQ(run(1, 100), 100 - (Policy::shortest_run - 1));
    run(1, 100);
    EXPECT_EQ(run(1000, 100), 100000U);
}

TEST_F(PolicyOfLayer, NoticesALongStretchAfterManyShortOnes) {
    run(1000, 1);
    EXPECT_EQ(run(1, 100), 100 - (Policy::shortest_run - 1));
}

TEST_F(PolicyOfLayer, LosesLittleWhereForwardingIsFaster) {
    deferred_seconds = 10e-6;
    const double start = time;
    run(2000, 100);
    EXPECT_LT(time - start, 1.03 * 2000 * 100 * forwarded_seconds);
}

TEST_F(PolicyOfLayer, LosesLittleToTrialsWhereDeferringIsFaster) {
    deferred_seconds = 20e-6;
    forwarded_seconds = 300e-6;
    const double start = time;
    run(5000, 16);
    EXPECT_LT(time - start, 1.03 * 5000 * 16 * deferred_seconds);
}

TEST_F(PolicyOfLayer, ReturnsToDeferringWhenThatHasBecomeFaster) {
    deferred_seconds = 6e-6;
    run(1000, 100);
    deferred_seconds = 1e-6;
    run(1000, 100);
    EXPECT_EQ(run(100, 100), 10000U);
}

TEST_F(PolicyOfLayer, ReturnsToDeferringAtOnceAfterACompile) {
    deferred_seconds = 6e-6;
    run(1000, 100);
    ASSERT_EQ(run(1, 100), 0U);
    policy.note_compiles(1);
    EXPECT_EQ(run(1, 100), 100U);
}

TEST_F(PolicyOfLayer, TriesLargeLaunchesLaterAndKeepsAGain) {
    deferred_seconds = 1e-3;
    forwarded_seconds = 3e-3;
    EXPECT_EQ(run(3, 8, Kind::LargeLaunch), 0U);
    run(20, 8, Kind::LargeLaunch);
    EXPECT_EQ(run(10, 8, Kind::LargeLaunch), 80U);
}

TEST_F(PolicyOfLayer, AShortStretchGoesTheWayOfItsNeighbours) {
    const auto round = [&] { return run(1, 100) + run(1, 1, Kind::Transfer); };
    round();
    round();
    EXPECT_EQ(round(), 101U);
}

TEST_F(PolicyOfLayer, StretchesThatShareDataChangeWaysTogether) {
    deferred_seconds = 6e-6;
    bool was_deferred = false;
    const auto stretch = [&](Kind first) {
        const bool is_deferred = defers(first);
        time += std::exchange(was_deferred, is_deferred) != is_deferred ? 100e-6 : 0;
        return run(1, 10);
    };
    std::size_t deferred = 0;
    for (int round = 0; round < 2000; ++round) {
        deferred = stretch(Kind::SmallLaunch) + stretch(Kind::Transfer);
    }
    EXPECT_EQ(deferred, 0U);
}

TEST_F(PolicyOfLayer, DefersALargeTransferAtOnce) { EXPECT_EQ(run(1, 1, Kind::LargeTransfer), 1U); }

TEST_F(PolicyOfLayer, StopsChangingWaysWhenItIsInterruptedOften) {
    std::size_t deferred = 0;
    for (int round = 0; round < 1000; ++round) {
        for (int i = 0; i < 6; ++i) {
            deferred += defers(Kind::SmallLaunch) ? 1 : 0;
        }
        policy.note_forced();
    }
    EXPECT_LE(deferred, 6U);
}

TEST_F(PolicyOfLayer, IgnoresTimesWhenToldTo) {
    policy = Policy(Policy::Basis::OrderOfCalls);
    deferred_seconds = 1;
    run(2, 100);
    EXPECT_EQ(run(100, 100), 10000U);
}

TEST_F(PolicyOfLayer, DefersEverythingWhenToldTo) {
    policy = Policy(Policy::Basis::Nothing);
    EXPECT_EQ(run(100, 1), 100U);
}

} // namespace
} // namespace clmulti::detail::layer
