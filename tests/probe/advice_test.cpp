// Findings and advice follow from what was measured, and from nothing else.
#include "probe/judge/advice.hpp"
#include "probe/report/words.hpp"
#include "probe/run/environment.hpp"
#include "samples.hpp"

namespace clmulti::probe {
namespace {

DeviceReport concluded(Report report) {
    draw_conclusions(report);
    return report.devices.front();
}

TEST(Advice, StatesEachLimitThatWasMeasured) {
    const DeviceReport device = concluded(sample_report("h200.json"));
    EXPECT_THAT(device.findings,
                testing::ElementsAre("An event on every launch caps overlap at 8 kernels.",
                                     "Profiling caps overlap at 8 kernels.",
                                     HasSubstr("The out-of-order queue is serial")));
    EXPECT_THAT(device.advice, Contains(HasSubstr("14.9 kernels at once instead of 7.8")));
    EXPECT_THAT(device.advice, Not(Contains(HasSubstr("Flush"))));
}

TEST(Advice, RecommendsASettingOnlyWithTheGainThatItGave) {
    Report report = sample_report("h200.json");
    DeviceReport& device = report.devices.front();
    EXPECT_EQ(setting_text(trial_for(device, {}).value()), "CUDA_DEVICE_MAX_CONNECTIONS=32");
    EXPECT_THAT(concluded(report).advice,
                Contains(HasSubstr("CUDA_DEVICE_MAX_CONNECTIONS=32: 14.1 of 16 kernels")));
    device.trial.value().factors = device.factors;
    EXPECT_THAT(concluded(report).advice, Contains(HasSubstr("no clear gain")));
}

TEST(Advice, TriesASettingOnlyWhereOneMayBeInTheWay) {
    const DeviceReport serial = sample_report("pocl-basic.json").devices.front();
    EXPECT_FALSE(trial_for(serial, {}));
    EXPECT_EQ(trial_for(serial, {{"POCL_MAX_PTHREAD_COUNT", "1"}}).value().variable,
              "POCL_MAX_PTHREAD_COUNT");
    EXPECT_FALSE(trial_for(sample_report("pocl-two-cores.json").devices.front(),
                           {{"POCL_MAX_PTHREAD_COUNT", "2"}}));
}

TEST(Advice, SuggestsAContextEachWhenASharedOneTakesTurns) {
    Report report;
    const Overlap both{Verdict::Yes, {1.9, 2, 2}};
    report.together.emplace().groups = {{{0, 1}, false, both}, {{0, 1}, true, both}};
    draw_conclusions(report);
    EXPECT_THAT(report.together->advice, IsEmpty());
    report.together->groups[1].overlap = {Verdict::No, {1, 1, 1}};
    draw_conclusions(report);
    EXPECT_THAT(report.together->advice, Contains(HasSubstr("2.0 ran at once instead of 1.0")));
}

TEST(Advice, SuggestsAContextEachWhenASharedOneHasSlowSvm) {
    Report report;
    report.together.emplace().bandwidths = {
        {0, false, 800, 790}, {0, true, 800, 600}, {1, true, 9, {}}};
    draw_conclusions(report);
    EXPECT_THAT(report.together->advice, IsEmpty());
    report.together->bandwidths[1].svm_gbps = 25;
    draw_conclusions(report);
    EXPECT_THAT(report.together->advice, Contains(HasSubstr("Device 0 reaches SVM at 790 GB/s")));
}

TEST(Environment, KeepsDriverSettingsAndNothingPrivate) {
    const Variables drivers{{"POCL_DEVICES", "basic"}, {"CUDA_DEVICE_MAX_CONNECTIONS", "32"}};
    Variables all{{"HOME", "/home/me"}, {"API_TOKEN", "secret"}};
    all.insert(drivers.begin(), drivers.end());
    EXPECT_EQ(variables_that_matter(all), drivers);
}

} // namespace
} // namespace clmulti::probe
