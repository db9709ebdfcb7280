// Whether events wait for other queues, judged from made-up times.
#include "probe/judge/advice.hpp"
#include "probe/judge/event_order.hpp"
#include "probe/render/pages.hpp"
#include "samples.hpp"

namespace clmulti::probe {
namespace {

using WaitTimes = std::vector<double>;

const WaitTimes long_alone{10.2, 10, 10.1, 10, 10.3};
const WaitTimes prompt_waits{0.05, 0.04, 0.06, 0.05, 0.07};
const WaitTimes held_waits{9, 9.1, 9, 9.2, 9};
const WaitTimes disturbed_waits{8, 0.05, 9, 12, 0.06};

EventWaits judged_waits(const WaitTimes& finish, const WaitTimes& on_host,
                        const WaitTimes& on_device) {
    return judge_event_waits({long_alone, finish, on_host, on_host, on_device});
}

Report report_with(const EventWaits& waits) {
    Report report = sample_report("pocl-two-cores.json");
    report.devices.front().event_waits = waits;
    draw_conclusions(report);
    return report;
}

std::vector<std::string> advice_for(const EventWaits& waits) {
    return report_with(waits).devices.front().advice;
}

TEST(EventOrder, EventsThatWaitForTheLongKernelAreBlamedWithARemedy) {
    const EventWaits waits = judged_waits(prompt_waits, held_waits, held_waits);
    EXPECT_EQ(waits.independent, Verdict::No);
    EXPECT_THAT(advice_for(waits),
                AllOf(Contains(ContainsRegex("with clFinish.*50.0 us instead of 9.00 ms")),
                      Contains(HasSubstr("on one in-order queue, or"))));
}

TEST(EventOrder, AdviceCoversOnlyTheWaitsThatAreHeldUp) {
    EXPECT_THAT(advice_for(judged_waits(prompt_waits, prompt_waits, held_waits)),
                AllOf(Contains(HasSubstr("wait list")), Not(Contains(HasSubstr("marker")))));
    EXPECT_THAT(advice_for(judged_waits(prompt_waits, held_waits, prompt_waits)),
                AllOf(Not(Contains(HasSubstr("wait list"))), Contains(HasSubstr("marker"))));
}

TEST(EventOrder, ADeviceThatCannotOverlapIsNotBlamed) {
    const EventWaits waits = judged_waits(held_waits, held_waits, held_waits);
    EXPECT_EQ(waits.independent, Verdict::Inconclusive);
    EXPECT_THAT(waits.reason, HasSubstr("did not run beside"));
    EXPECT_THAT(advice_for(waits), Not(Contains(HasSubstr("clFinish"))));
}

TEST(EventOrder, NoiseNeverCausesBlame) {
    EXPECT_EQ(judged_waits(prompt_waits, prompt_waits, prompt_waits).independent, Verdict::Yes);
    EXPECT_EQ(judged_waits(prompt_waits, disturbed_waits, disturbed_waits).independent,
              Verdict::Yes);
    EXPECT_EQ(judged_waits(disturbed_waits, held_waits, held_waits).independent,
              Verdict::Inconclusive);
}

TEST(EventOrder, IsSavedAndShownInEveryFormatAndComparedWithOlderFiles) {
    const auto saved = std::get<Report>(
        parse_results(to_json(report_with(judged_waits(prompt_waits, held_waits, held_waits)))));
    const Document page = report_page(saved);
    for (const std::string& text : {to_text(page), to_markdown(page), to_html(page)}) {
        EXPECT_THAT(text,
                    ContainsRegex(
                        "Events ignore other queues: no.*by a marker.*9.00 ms.*Advice.*clFinish"));
    }
    EXPECT_THAT(to_markdown(comparison_page({{"new", saved}, {"old", sample_report("h200.json")}})),
                AllOf(HasSubstr("| events ignore other queues | no | - |"),
                      HasSubstr("| by clFinish | 50.0 us | - |")));
}

} // namespace
} // namespace clmulti::probe
