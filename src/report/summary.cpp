#include "common/words.hpp"
#include "report/report.hpp"

namespace clmulti::report {
namespace {

constexpr std::size_t most_costs_shown = 4;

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
    const std::size_t shown = std::min(report.costs.size(), most_costs_shown);
    for (std::size_t i = 0; i < shown; ++i) {
        text += fmt::format("  {}. {}\n", i + 1, cost_in_words(report.costs[i]));
    }
    if (shown < report.costs.size()) {
        text +=
            fmt::format("  The report has {}.\n", detail::counted(report.costs.size() - shown,
                                                                  "smaller cost", "smaller costs"));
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
