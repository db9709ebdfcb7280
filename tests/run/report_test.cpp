// From what the layer knows to the report and its summary.
#include "report/process.hpp"
#include "report/report.hpp"

#include <gmock/gmock.h>

namespace clmulti::report {
namespace {

using detail::Waited;
using detail::WaitKind;

/// Through JSON, as clmulti-run gets it.
Report report_with(const ProcessFacts& facts) {
    return from_json_text(to_json_text(report_of(facts))).value();
}

ProcessFacts busy_process() {
    detail::Findings findings;
    findings.stats.launches = 3000;
    findings.stats.driver_launches = 2010;
    findings.stats.batched_launches = 1000;
    findings.fused_launches = 400;
    const detail::LooseIndex index{"count", "bins", {"<source>", 3, true}, true};
    findings.ranked = {
        {Waited{WaitKind::Chain, {{"step", {"x"}}}}, {"step"}, 1500},
        {Waited{WaitKind::LooseIndex, {{"count", {"bins"}}}, {index}}, {"count"}, 500, true}};
    return {{findings},
            {{"gemm", PassReason::NoSource, 200}},
            {{"clFinish", "count", 10, 0.001}, {"clFinish", "step", 20, 0.004}}};
}

TEST(Report, TheSummaryRanksCostsAndNamesKernels) {
    EXPECT_EQ(summary(report_with(busy_process())),
              "clmulti: 3200 launches went to the driver as 2210: 600 batched, 400 fused, 2200 "
              "alone.\n"
              "  1. 1500 launches of 'step' waited for 'step' (through 'x').\n"
              "     The chain is real: each uses what the earlier launch writes.\n"
              "  2. 30 calls of clFinish blocked for 5.0 ms, after 'step' and 'count'.\n"
              "  3. About 500 launches of 'count' waited for 'count' (through 'bins').\n"
              "     'count' writes 'bins' at an index that comes from memory (<source>:3).\n"
              "  4. 200 launches of 'gemm' went straight to the driver.\n"
              "     Their program has no source that clmulti has seen: it was linked, or came "
              "from a binary or from IL.\n");
}

TEST(Report, MergingAddsUpLikeCostsAndRanksThemAgain) {
    const Report other = report_with({{}, {{"fft", PassReason::NoSource, 2000}}, {}});
    const Report all = merged({report_with(busy_process()), other});
    EXPECT_EQ(all.processes, 2);
    EXPECT_EQ(all.launches, 5200);
    EXPECT_EQ(all.passed_launches, 2200);
    ASSERT_EQ(all.costs.size(), 4);
    EXPECT_EQ(all.costs[0].kind, CostKind::NoSource);
    EXPECT_EQ(all.costs[0].count, 2200);
    EXPECT_THAT(all.costs[0].kernels, testing::ElementsAre("fft", "gemm"));
}

TEST(Report, TheSummaryStaysShortWithManyKernelsAndCauses) {
    ProcessFacts facts;
    for (int i = 0; i < 1000; ++i) {
        facts.passed.push_back({"k" + std::to_string(i), static_cast<PassReason>(i % 7), 1});
    }
    const std::string text = summary(report_with(facts));
    EXPECT_LE(std::ranges::count(text, '\n'), 10);
    EXPECT_LE(text.size(), 1000);
    EXPECT_THAT(text, testing::HasSubstr("no source"));
    EXPECT_THAT(text, testing::HasSubstr("4 more costs"));
}

TEST(Report, OnlyAWholeReportOfThisVersionIsRead) {
    std::string text = report_json({{}, {{"not UTF-8: \xff", PassReason::Other, 1}}, {}});
    EXPECT_TRUE(from_json_text(text));
    EXPECT_FALSE(from_json_text(text.substr(0, text.size() / 2)));
    EXPECT_FALSE(from_json_text(text.replace(text.find("\"version\": 1"), 12, "\"version\": 2")));
}

} // namespace
} // namespace clmulti::report
