#include "common/words.hpp"
#include "report/report.hpp"

#include <map>

namespace clmulti::report {
namespace {

constexpr std::size_t most_costs_shown = 5;
/// Blocking calls include the kernels' own time, and would otherwise crowd out the rest.
constexpr std::size_t most_shown_of_a_kind = 2;

std::string time_in_words(double seconds) {
    return seconds < 1 ? fmt::format("{:.1f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string cost_in_words(const Cost& cost) {
    const std::string kernels = detail::kernel_list(cost.kernels);
    if (cost.kind == CostKind::BlockingCall) {
        return fmt::format("{} of {} blocked for {}{}{}.",
                           detail::counted(cost.count, "call", "calls"), cost.what,
                           time_in_words(cost.seconds), kernels.empty() ? "" : ", after ", kernels);
    }
    return fmt::format("{}{} of {} {}.\n     {}", cost.count_is_estimate ? "About " : "",
                       detail::launches_in_words(cost.count), kernels, cost.what, cost.why);
}

std::string totals_line(const Report& report) {
    if (report.processes == 0) {
        return "clmulti: saw no OpenCL call.\n";
    }
    if (report.processes == report.unreported_processes) {
        return "";
    }
    if (report.launches == 0) {
        return "clmulti: the program used OpenCL, but launched no kernel.\n";
    }
    return fmt::format("clmulti: {}\n",
                       detail::totals_in_words(report.launches, report.driver_launches,
                                               report.batched_launches, report.fused_launches));
}

} // namespace

std::string summary(const Report& report) {
    std::string text = totals_line(report);
    std::size_t shown = 0;
    std::map<CostKind, std::size_t> seen;
    for (const Cost& cost : report.costs) {
        if (shown < most_costs_shown && ++seen[cost.kind] <= most_shown_of_a_kind) {
            text += fmt::format("  {}. {}\n", ++shown, cost_in_words(cost));
        }
    }
    if (shown < report.costs.size()) {
        text +=
            fmt::format("  The full report has {}.\n",
                        detail::counted(report.costs.size() - shown, "more cost", "more costs"));
    }
    if (report.unreported_processes > 0) {
        text += fmt::format("clmulti: {} used OpenCL but left no report, as when one is killed, "
                            "calls _exit or exec, or is still running.\n",
                            detail::counted(report.unreported_processes, "process", "processes"));
    }
    if (const auto& times = report.comparison) {
        text +=
            fmt::format("clmulti: the program took {} with clmulti and {} without: {:.2f} "
                        "times as fast.\n",
                        time_in_words(times->seconds_with), time_in_words(times->seconds_without),
                        times->seconds_without / times->seconds_with);
    }
    return text;
}

} // namespace clmulti::report
