// The verdict, on recorded samples and on those samples as faulty clocks and noise would bend them.
#include "probe/judge/timestamps.hpp"
#include "probe/judge/verdict.hpp"
#include "probe/measure/timing.hpp"
#include "samples.hpp"

#include <random>

namespace clmulti::probe {
namespace {

Concurrency recorded(const std::string& name) {
    Concurrency samples = *sample_report(name).devices.front().concurrency;
    samples.verdict = {};
    samples.reason.clear();
    return samples;
}

Concurrency two_cores() { return recorded("pocl-two-cores.json"); }
Concurrency serial_device() { return recorded("pocl-basic.json"); }

/// The recorded timeline as a device would stamp it whose clock reads `origin` at its start.
ProfiledRun stamped(const Concurrency& samples, double origin, double ticks_per_ms) {
    ProfiledRun run;
    const auto stamp = [&](double ms) {
        return static_cast<std::uint64_t>(origin + ms * ticks_per_ms);
    };
    for (const Span& span : samples.witness.timeline) {
        run.stamps.push_back({span.queue, stamp(span.start_ms), stamp(span.end_ms)});
        run.wall_ms = std::max(run.wall_ms, span.end_ms);
    }
    return run;
}

Concurrency judged_by_timestamps(Concurrency samples, const ProfiledRun& run) {
    samples.witness = read_timestamps({run});
    return judge_concurrency(samples);
}

TEST(Verdict, IsYesOnTwoIdleCores) {
    const Concurrency result = judge_concurrency(two_cores());
    EXPECT_EQ(result.verdict, Verdict::Yes);
    EXPECT_NEAR(result.at_once, 2, 0.15);
    EXPECT_EQ(result.queues, 2U);
}

TEST(Verdict, IsYesOnAGpuFarBeyondWhatItsTimestampsShow) {
    const Concurrency result = judge_concurrency(recorded("h200.json"));
    EXPECT_EQ(result.verdict, Verdict::Yes);
    EXPECT_GT(result.at_once, 40);
    EXPECT_EQ(result.queues, 64U);
}

TEST(Verdict, IsNoWhereKernelsRunInsideTheEnqueue) {
    const Concurrency result = judge_concurrency(serial_device());
    EXPECT_EQ(result.verdict, Verdict::No);
    EXPECT_NEAR(result.at_once, 1, 0.1);
}

TEST(Verdict, IsInconclusiveWhenOnlyTheDeviceSeesOverlap) {
    const Concurrency result = judge_concurrency(recorded("pocl-one-core.json"));
    EXPECT_EQ(result.verdict, Verdict::Inconclusive);
    EXPECT_THAT(result.reason, HasSubstr("wall time gains nothing"));
}

TEST(Verdict, IsInconclusiveWhenOnlyWallTimeShowsOverlap) {
    Concurrency samples = two_cores();
    samples.witness = serial_device().witness;
    const Concurrency result = judge_concurrency(samples);
    EXPECT_EQ(result.verdict, Verdict::Inconclusive);
    EXPECT_THAT(result.reason, HasSubstr("the device saw no overlap"));
}

TEST(Verdict, CountsOverlapWithinOneQueue) {
    Concurrency samples = two_cores();
    samples.sweep[0].wall_ms = samples.sweep[1].wall_ms;
    const Concurrency result = judge_concurrency(samples);
    EXPECT_EQ(result.verdict, Verdict::Yes);
    EXPECT_EQ(result.queues, 1U);
}

TEST(Verdict, NamesNoiseWhenALoneKernelIsUnsteady) {
    Concurrency samples = serial_device();
    for (std::size_t i = 1; i < samples.alone_ms.size(); ++i) {
        samples.alone_ms[i] *= 2;
    }
    const Concurrency result = judge_concurrency(samples);
    EXPECT_EQ(result.verdict, Verdict::Inconclusive);
    EXPECT_THAT(result.reason, HasSubstr("noisy"));
}

TEST(Verdict, IsInconclusiveWhenHalfTheRoundsShowNoOverlap) {
    Concurrency samples = two_cores();
    for (SweepPoint& point : samples.sweep) {
        for (std::size_t i = 0; i < point.wall_ms.size(); i += 2) {
            point.wall_ms[i] *= 2;
        }
    }
    EXPECT_EQ(judge_concurrency(samples).verdict, Verdict::Inconclusive);
}

TEST(Verdict, IsNeverYesForASerialDeviceHoweverItIsDelayed) {
    const Concurrency quiet = serial_device();
    std::mt19937 random(1);
    std::exponential_distribution<double> delay(0.1);
    const auto disturb = [&](double& ms) { ms += random() % 2 == 0 ? delay(random) : 0; };
    for (int trial = 0; trial < 1000; ++trial) {
        Concurrency samples = quiet;
        std::ranges::for_each(samples.alone_ms, disturb);
        for (SweepPoint& point : samples.sweep) {
            std::ranges::for_each(point.wall_ms, disturb);
        }
        ASSERT_NE(judge_concurrency(samples).verdict, Verdict::Yes) << trial;
    }
}

TEST(Verdict, DoesNotTakeTheLatencyOfALaunchForOverlap) {
    // Kernels of 1 ms that run in turn, behind a round trip of 10 ms.
    Concurrency samples = two_cores();
    samples.idle_ms = 10;
    samples.alone_ms.assign(7, 11);
    for (SweepPoint& point : samples.sweep) {
        point.wall_ms.assign(7, 10 + static_cast<double>(point.launches));
    }
    const Concurrency result = judge_concurrency(samples);
    EXPECT_NE(result.verdict, Verdict::Yes);
    EXPECT_DOUBLE_EQ(result.at_once, 1);
}

TEST(Verdict, IsInconclusiveWithoutSamples) {
    EXPECT_EQ(judge_concurrency({}).verdict, Verdict::Inconclusive);
}

TEST(Clocks, AnHourOffOrFortyTwoTimesSlowLeaveTheVerdictAndTheTimeline) {
    constexpr double hour = 3600e9;
    for (const Concurrency& samples : {recorded("h200.json"), two_cores(), serial_device()}) {
        for (const auto& [origin, rate] :
             {std::pair(hour, 1e6), std::pair(0.0, 1e6 / 42), std::pair(1.8e18, 42e6)}) {
            const ProfiledRun run = stamped(samples, origin, rate);
            const Concurrency result = judged_by_timestamps(samples, run);
            EXPECT_EQ(result.verdict, judge_concurrency(samples).verdict);
            EXPECT_EQ(result.witness.clock_note.empty(), rate == 1e6);
            EXPECT_NEAR(std::ranges::max(result.witness.timeline, {}, &Span::end_ms).end_ms,
                        run.wall_ms, 0.01);
        }
    }
}

TEST(Clocks, SenselessStampsAreDroppedAndTheHandshakeConfirms) {
    const std::vector<std::function<void(Stamp&)>> faults{
        [](Stamp& stamp) { stamp.start = 0; }, [](Stamp& stamp) { stamp.start = stamp.end = 0; },
        [](Stamp& stamp) { std::swap(stamp.start, stamp.end); },
        [](Stamp& stamp) {
            stamp = {0, stamp.start * 2, stamp.start + stamp.end};
        }};
    for (const auto& fault : faults) {
        Concurrency samples = two_cores();
        ProfiledRun run = stamped(samples, 3600e9, 1e6);
        fault(run.stamps.front());
        samples.witness = read_timestamps({run});
        EXPECT_FALSE(samples.witness.timestamps_at_once);
        EXPECT_THAT(samples.witness.timeline, IsEmpty());
        EXPECT_EQ(judge_concurrency(samples).verdict, Verdict::Inconclusive);
        samples.witness.handshake_peak = 2;
        EXPECT_EQ(judge_concurrency(samples).verdict, Verdict::Yes);
    }
}

TEST(Clocks, KernelsThatOnlyTouchAreNoOverlap) {
    const ProfiledRun run{{{0, 0, 1'010'000}, {1, 1'000'000, 2'000'000}}, 2};
    EXPECT_EQ(judged_by_timestamps(serial_device(), run).verdict, Verdict::No);
}

TEST(Pieces, OverlapWhenTogetherTheyBeatTheirSum) {
    const std::vector<double> ten(5, 10);
    EXPECT_EQ(judge_pieces({ten, ten}, {11, 11, 12, 11, 30}).verdict, Verdict::Yes);
    EXPECT_EQ(judge_pieces({ten, ten}, {20, 21, 20, 20, 19}).verdict, Verdict::No);
    EXPECT_EQ(judge_pieces({ten, ten}, {16, 17, 16, 16, 16}).verdict, Verdict::Inconclusive);
    EXPECT_EQ(judge_pieces({ten, {10, 20, 25}}, {20, 21, 20}).verdict, Verdict::Inconclusive);
}

TEST(Effects, AreClaimedOnlyBeyondTheSpread) {
    const Spread sixteen{15, 15.2, 15.4};
    EXPECT_EQ(judge_effect(Verdict::Yes, sixteen, {1, 1, 1}), Effect::Serial);
    EXPECT_EQ(judge_effect(Verdict::Yes, sixteen, {7.7, 7.8, 7.8}), Effect::Lower);
    EXPECT_EQ(judge_effect(Verdict::Yes, sixteen, {14, 14.5, 15}), Effect::None);
    EXPECT_EQ(judge_effect(Verdict::Yes, sixteen, {3, 8, 15}), Effect::Unclear);
    EXPECT_EQ(judge_effect(Verdict::No, {1, 1, 1}, sixteen), Effect::Higher);
    EXPECT_EQ(judge_effect(Verdict::No, {1, 1, 1}, {1, 1, 1}), Effect::None);
}

TEST(Effects, AreUnclearWhenNoiseHidesTheReference) {
    EXPECT_EQ(judge_effect(Verdict::Yes, {1, 1, 1}, {1, 1, 1}), Effect::Unclear);
    EXPECT_EQ(judge_effect(Verdict::Inconclusive, {2, 2, 2}, {1, 1, 1}), Effect::Unclear);
}

TEST(Calibration, ReachesTheTargetWithoutOvershootingIt) {
    for (const double ms_per_turn : {1e-6, 1e-3, 0.3}) {
        double longest = 0;
        const auto ms_for = [&](int turns) {
            longest = std::max(longest, turns * ms_per_turn);
            return turns * ms_per_turn;
        };
        EXPECT_NEAR(calibrate(ms_for, 8, 1 << 28) * ms_per_turn, 8, 0.3);
        EXPECT_LE(longest, 8.001);
    }
}

TEST(Calibration, EndsWhenWorkIsTooSlowOrTakesNoTime) {
    EXPECT_EQ(calibrate([](int turns) { return 100.0 * turns; }, 8, 5000), 1);
    EXPECT_EQ(calibrate([](int) { return -0.01; }, 8, 5000), 5000);
}

} // namespace
} // namespace clmulti::probe
