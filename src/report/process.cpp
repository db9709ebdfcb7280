#include "report/process.hpp"

#include "core/finding_words.hpp"

namespace clmulti::report {
namespace {

// Nothing times single launches, so they are ranked against blocking calls by what is usual on a
// GPU: the cost of a driver launch, or of keeping two launches in order within one.
constexpr double seconds_for_lone_launch = 5e-6;
constexpr double seconds_for_merged_wait = 1e-6;

CostKind kind_of(const detail::Finding& finding) {
    const auto* waited = std::get_if<detail::Waited>(&finding.cause);
    if (waited == nullptr) {
        return CostKind::Unmerged;
    }
    return waited->kind == detail::WaitKind::Chain        ? CostKind::Chain
           : waited->kind == detail::WaitKind::LooseIndex ? CostKind::UnboundedIndex
                                                          : CostKind::Ordered;
}

Cost cost_of(const detail::Finding& finding) {
    const auto* waited = std::get_if<detail::Waited>(&finding.cause);
    const double each = waited != nullptr && waited->were_merged ? seconds_for_merged_wait
                                                                 : seconds_for_lone_launch;
    return {
        .kind = kind_of(finding),
        .what = std::visit([](const auto& cause) { return what_happened(cause); }, finding.cause),
        .why = std::visit([](const auto& cause) { return reason_for(cause); }, finding.cause),
        .kernels = finding.kernels,
        .count = finding.launches,
        .count_is_estimate = finding.is_estimate,
        .seconds = static_cast<double>(finding.launches) * each,
    };
}

const char* why_passed(PassReason reason) {
    switch (reason) {
    case PassReason::NoSource:
        return "Their program has no source that clmulti has seen: it was linked, or came from a "
               "binary or from IL.";
    case PassReason::OwnSvm:
        return "They use shared virtual memory that the program allocated itself.";
    case PassReason::Images:
        return "They use images, samplers or pipes.";
    case PassReason::Profiling:
        return "Their queue has profiling on, and the times must be true.";
    case PassReason::UnsetUserEvent:
        return "A user event was not yet set, and waiting for it could have hung the program.";
    case PassReason::WaitedForAtOnce:
        return "The program waits after each, so there is nothing to merge them with.";
    case PassReason::Compiling:
        return "clmulti was still starting, or compiling the kernel, which it then keeps for later "
               "runs.";
    case PassReason::FasterDirect:
        return "They are too large to gain from merging, or proved as fast without it.";
    default:
        return "They use a feature of OpenCL that clmulti leaves to the driver.";
    }
}

Report part_for(const detail::Findings& findings) {
    Report report{.launches = findings.stats.launches,
                  .driver_launches = findings.stats.driver_launches,
                  .batched_launches = findings.stats.batched_launches - findings.fused_launches,
                  .fused_launches = findings.fused_launches};
    for (const detail::Finding& finding : findings.ranked) {
        // The program chose the device, so staying on it costs nothing.
        if (!std::holds_alternative<detail::Confined>(finding.cause)) {
            report.costs.push_back(cost_of(finding));
        }
    }
    return report;
}

Report part_for(const PassedLaunches& passed) {
    const Cost cost{
        .kind = passed.reason == PassReason::NoSource ? CostKind::NoSource : CostKind::Passed,
        .what = "went straight to the driver",
        .why = why_passed(passed.reason),
        .kernels = {passed.kernel},
        .count = passed.count,
        .seconds = static_cast<double>(passed.count) * seconds_for_lone_launch,
    };
    return {.launches = passed.count,
            .driver_launches = passed.count,
            .passed_launches = passed.count,
            .costs = {cost}};
}

Report part_for(const BlockingCalls& calls) {
    const Cost cost{
        .kind = CostKind::BlockingCall,
        .what = calls.function,
        .why = {},
        .kernels = calls.kernel.empty() ? std::vector<std::string>() : std::vector{calls.kernel},
        .count = calls.count,
        .seconds = calls.seconds,
    };
    return {.costs = {cost}};
}

} // namespace

Report report_of(const ProcessFacts& facts) {
    std::vector<Report> parts{{.processes = 1}};
    const auto add = [&](const auto& list) {
        for (const auto& entry : list) {
            parts.push_back(part_for(entry));
        }
    };
    add(facts.runtimes);
    add(facts.passed);
    add(facts.blocking);
    Report report = merged(parts);
    std::erase_if(report.costs, [](const Cost& cost) { return cost.count == 0; });
    return report;
}

} // namespace clmulti::report
