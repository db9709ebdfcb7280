// Runtime::explain(): the core's findings, with advice for callers of the library.
#include "api/handles.hpp"
#include "core/finding_words.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

/// A finding takes two lines, so with the first line, the rest, the contexts and the options there
/// are at most 20.
constexpr std::size_t most_findings_shown = 6;

/// An argument that was given only() has no loose index, and one that was given in() is not
/// written, so neither hint is advised twice.
std::string advice_on_indices(const Waited& waited) {
    const bool may_be_only_read = std::ranges::any_of(waited.loose_indices, [](const auto& index) {
        return index.writes && index.site.line == 0;
    });
    return fmt::format("If the launches touch different elements there, pass a slice or name them "
                       "with only(){}.",
                       may_be_only_read ? "; mark what is only read with in()" : "");
}

std::string advised_reason_for(const Waited& waited) {
    switch (waited.kind) {
    case WaitKind::LooseIndex:
        return reason_for(waited, advice_on_indices(waited));
    case WaitKind::Reuse:
    case WaitKind::SharedMemoryObject:
        return reason_for(waited, "No hint would help, but a buffer for each would.");
    case WaitKind::Widened:
        return reason_for(waited, "Pass a slice.");
    default:
        return reason_for(waited, "No hint would help.");
    }
}

std::string advised_reason_for(const Unmerged& unmerged) {
    return unmerged.why +
           (unmerged.lacked_batched_form ? " Kernel::prepare() waits for the compiler." : "");
}

std::string advised_reason_for(const Confined& confined) { return reason_for(confined); }

std::string first_line(const Findings& findings) {
    const Stats& stats = findings.stats;
    return totals_in_words(stats.launches, stats.driver_launches,
                           stats.batched_launches - findings.fused_launches,
                           findings.fused_launches) +
           "\n";
}

std::string finding_in_words(std::size_t rank, const Finding& finding) {
    return std::visit(
        [&](const auto& cause) {
            return fmt::format("{}. {}{} of {} {}.\n   {}\n", rank,
                               finding.is_estimate ? "About " : "",
                               launches_in_words(finding.launches), kernel_list(finding.kernels),
                               what_happened(cause), advised_reason_for(cause));
        },
        finding.cause);
}

std::string rest_in_words(std::span<const Finding> rest) {
    Phrases kernels;
    std::set<std::string_view> seen;
    for (const Finding& finding : rest) {
        std::ranges::copy_if(finding.kernels, std::back_inserter(kernels),
                             [&](const std::string& name) { return seen.insert(name).second; });
    }
    return fmt::format("Not shown: {} of at most {}, for {}.\n",
                       counted(rest.size(), "more finding", "more findings"),
                       launches_in_words(rest.front().launches), kernel_list(kernels));
}

std::string contexts_in_words(const Topology& topology) {
    if (topology.size() == 1) {
        return "";
    }
    std::set<cl_context> contexts;
    bool keep_svm_local = false;
    for (const OpenDevice& open : topology) {
        contexts.insert(open.context());
        keep_svm_local |= open.info.has_svm && open.quirks.spreads_shared_svm;
    }
    std::string text = fmt::format("The {} devices ", topology.size());
    if (contexts.size() == 1) {
        text += "share one context.";
    } else {
        text += contexts.size() == topology.size()
                    ? "have a context each"
                    : fmt::format("are in {} contexts", contexts.size());
        text += ", and data crosses between contexts through host memory.";
    }
    if (std::ranges::any_of(topology, &OpenDevice::forgoes_svm)) {
        text += " Buffers are cl_mems, as this driver would not keep a shared context's virtual "
                "memory in one device's own memory.";
    } else if (keep_svm_local && contexts.size() > 1) {
        text += " That keeps buffers in each device's own memory, which this driver does not do "
                "for a shared context's virtual memory.";
    }
    return text + "\n";
}

std::string options_in_words(const Core& core, const Stats& stats) {
    const EngineSettings& settings = core.engine().settings();
    std::string text;
    if (!settings.scheduling.batching) {
        text += "Batching is off (Options::batching, CLMULTI_BATCHING), so nothing is batched or "
                "fused.\n";
    }
    if (settings.queues_per_device == 1) {
        text += "queues_per_device is 1, so launches overlap only within one driver launch.\n";
    }
    if (settings.times_commands()) {
        text += "Tracing or profiling is on, so nothing is fused and only independent launches of "
                "one kernel are batched. On NVIDIA a wait then also waits for earlier unrelated "
                "work.\n";
    }
    if (core.checking) {
        text += "The checking mode runs launches one at a time.\n";
    }
    if (stats.bytes_evicted > 0) {
        text += fmt::format("{} bytes were moved to the host to stay within the memory limit.\n",
                            stats.bytes_evicted);
    }
    return text;
}

} // namespace

std::string Runtime::explain() const {
    Core& core = Handles::core(*this);
    const Findings findings = findings_of(core);
    const std::span<const Finding> ranked = findings.ranked;
    const std::size_t shown = std::min(ranked.size(), most_findings_shown);
    std::string text = first_line(findings);
    for (std::size_t i = 0; i < shown; ++i) {
        text += finding_in_words(i + 1, ranked[i]);
    }
    if (shown < ranked.size()) {
        text += rest_in_words(ranked.subspan(shown));
    }
    return text + contexts_in_words(core.engine().topology()) +
           options_in_words(core, findings.stats);
}

} // namespace clmulti
