// Runtime::explain(): the core's findings, in words.
#include "api/handles.hpp"
#include "core/findings.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

/// A finding takes two lines, so with the first line, the rest and the options there are at
/// most 20.
constexpr std::size_t most_findings_shown = 6;
/// Longer lists of kernels and of indices end with a count. Those of arguments are always whole.
constexpr std::size_t most_items_shown = 3;

using Phrases = std::vector<std::string>;

std::string counted(std::uint64_t count, std::string_view one, std::string_view several) {
    return fmt::format("{} {}", count, count == 1 ? one : several);
}

std::string launches_in_words(std::uint64_t count) { return counted(count, "launch", "launches"); }

/// "a, b and c".
std::string listed(const Phrases& items) {
    return items.size() < 2
               ? fmt::format("{}", fmt::join(items, ""))
               : fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "),
                             items.back());
}

Phrases shortened(Phrases items, std::string_view others) {
    if (items.size() > most_items_shown + 1) {
        items[most_items_shown] = fmt::format("{} {}", items.size() - most_items_shown, others);
        items.resize(most_items_shown + 1);
    }
    return items;
}

Phrases in_quotes(Phrases names) {
    for (std::string& name : names) {
        name = fmt::format("'{}'", name);
    }
    return names;
}

std::string kernel_list(const Phrases& names) {
    return listed(shortened(in_quotes(names), "other kernels"));
}

/// "waited for 'a' (through 'x' and 'y') and 'b' (through 'z')".
std::string what_happened(const Waited& waited) {
    Phrases links;
    for (const Waited::Link& link : waited.links) {
        links.push_back(link.parameters.empty()
                            ? fmt::format("'{}'", link.earlier_kernel)
                            : fmt::format("'{}' (through {})", link.earlier_kernel,
                                          listed(in_quotes(link.parameters))));
    }
    return fmt::format("waited for {}{}", listed(shortened(links, "other kernels")),
                       waited.were_merged ? ", but were batched or fused" : "");
}

std::string what_happened(const Unmerged& unmerged) {
    switch (unmerged.reason) {
    case Unmerged::Reason::CannotBatch:
    case Unmerged::Reason::BatchedFormNotReady:
        return "were not batched";
    case Unmerged::Reason::CannotFuse:
    case Unmerged::Reason::FusedFormNotReady:
    case Unmerged::Reason::SlowerFused:
    case Unmerged::Reason::NotWorthFusing:
        return "were not fused";
    default:
        return "were neither batched nor fused";
    }
}

std::string what_happened(const Confined& confined) {
    return fmt::format("are kept on device {}", to_size(confined.device));
}

std::string index_in_words(const LooseIndex& index) {
    if (index.site.line == 0) {
        return fmt::format("'{}' may {} any of '{}', as its source could not be analysed",
                           index.kernel, index.writes ? "write" : "read", index.parameter);
    }
    return fmt::format("'{}' {} '{}' at an index that {} ({}:{})", index.kernel,
                       index.writes ? "writes" : "reads", index.parameter,
                       index.site.index_from_memory ? "comes from memory" : "could not be bounded",
                       index.site.file, index.site.line);
}

std::string indices_in_words(const Waited& waited) {
    Phrases indices;
    std::ranges::transform(waited.loose_indices, std::back_inserter(indices), index_in_words);
    return fmt::format("{}", fmt::join(shortened(indices, "more"), "; "));
}

/// An argument that was given only() has no loose index, and one that was given in() is not
/// written, so neither hint is advised twice.
std::string advice_on_indices(const Waited& waited) {
    const bool may_be_only_read = std::ranges::any_of(waited.loose_indices, [](const auto& index) {
        return index.writes && index.site.line == 0;
    });
    return fmt::format("{}. If the launches touch different elements there, pass a slice or name "
                       "them with only(){}.",
                       indices_in_words(waited),
                       may_be_only_read ? "; mark what is only read with in()" : "");
}

std::string reason_for(WaitKind kind) {
    switch (kind) {
    case WaitKind::Chain:
        return "The chain is real: each uses what the earlier launch writes. No hint would help.";
    case WaitKind::Unanalysed:
        return "The earlier kernel could not be analysed, so it runs in order with those that "
               "print or use program-scope variables. No hint would help.";
    case WaitKind::ProgramState:
        return "Their program has writable program-scope variables, so its launches run in order "
               "on one device. No hint would help.";
    case WaitKind::Printing:
        return "Kernels that can call printf run in order. No hint would help.";
    case WaitKind::Reuse:
        return "Each overwrites what the earlier launch uses. No hint would help, but a buffer for "
               "each would.";
    case WaitKind::SharedMemoryObject:
        return "The buffer is a cl_mem, so a write to any part of it is ordered with every other "
               "use. No hint would help, but a buffer for each would.";
    default:
        return "They touch different elements, but one counts as touching all of its argument: it "
               "touches nearly all, discards it, or is indexed by a Param. Pass a slice.";
    }
}

std::string reason_for(const Waited& waited) {
    if (waited.kind == WaitKind::LooseIndex) {
        return advice_on_indices(waited);
    }
    if (!waited.why_unclear.empty()) {
        return fmt::format("A kernel that cannot be analysed runs in order. Reason: {}.",
                           waited.why_unclear);
    }
    return waited.loose_indices.empty()
               ? reason_for(waited.kind)
               : fmt::format("{} Also, {}.", reason_for(waited.kind), indices_in_words(waited));
}

std::string reason_for(const Unmerged& unmerged) {
    switch (unmerged.reason) {
    case Unmerged::Reason::CannotBatch:
    case Unmerged::Reason::CannotFuse:
        // A compiler's message can have many lines.
        return fmt::format("Reason: {}.", unmerged.detail.substr(0, unmerged.detail.find('\n')));
    case Unmerged::Reason::BatchedFormNotReady:
        return "The batched form was still being compiled, which Kernel::prepare() waits for, or "
               "does not allow so large a work-group.";
    case Unmerged::Reason::FusedFormNotReady:
        return "A fused kernel is compiled in the background once the same kernels recur, and none "
               "was ready yet.";
    case Unmerged::Reason::NotWorthFusing:
        return "At their sizes, no way of fusing them fitted the device and promised a gain.";
    case Unmerged::Reason::SlowerFused:
        return "Fusing them was tried, and proved slower.";
    case Unmerged::Reason::NotInSvm:
        return "A buffer is a cl_mem, because it was wrapped or given to a native task, or the "
               "device has no shared virtual memory.";
    case Unmerged::Reason::TooLarge:
        return "Each fills a device by itself or has very many work-groups, so a batch would gain "
               "nothing.";
    default:
        return "Nothing that they could share a driver launch with was pending, as when the "
               "program waits after each.";
    }
}

std::string reason_for(const Confined&) {
    return "They are too short, or exchange too much data, to gain from another device.";
}

std::string first_line(const Findings& findings) {
    const Stats& stats = findings.stats;
    return fmt::format("{} went to the driver as {}: {} batched, {} fused, {} alone.\n",
                       launches_in_words(stats.launches), stats.driver_launches,
                       stats.batched_launches - findings.fused_launches, findings.fused_launches,
                       stats.launches - stats.batched_launches);
}

std::string finding_in_words(std::size_t rank, const Finding& finding) {
    return std::visit(
        [&](const auto& cause) {
            return fmt::format("{}. {}{} of {} {}.\n   {}\n", rank,
                               finding.is_estimate ? "About " : "",
                               launches_in_words(finding.launches), kernel_list(finding.kernels),
                               what_happened(cause), reason_for(cause));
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

std::string options_in_words(const Findings& findings) {
    std::string text;
    if (findings.batching_is_off) {
        text += "Batching is off (Options::batching, CLMULTI_BATCHING), so nothing is batched or "
                "fused.\n";
    }
    if (findings.has_one_queue) {
        text += "queues_per_device is 1, so launches overlap only within one driver launch.\n";
    }
    if (findings.times_commands) {
        text += "Tracing or profiling is on, so nothing is fused and only independent launches of "
                "one kernel are batched. On NVIDIA a wait then also waits for earlier unrelated "
                "work.\n";
    }
    if (findings.is_checking) {
        text += "The checking mode runs launches one at a time.\n";
    }
    if (findings.stats.bytes_evicted > 0) {
        text += fmt::format("{} bytes were moved to the host to stay within the memory limit.\n",
                            findings.stats.bytes_evicted);
    }
    return text;
}

} // namespace

std::string Runtime::explain() const {
    const Findings findings = findings_of(Handles::core(*this));
    const std::span<const Finding> ranked = findings.ranked;
    const std::size_t shown = std::min(ranked.size(), most_findings_shown);
    std::string text = first_line(findings);
    for (std::size_t i = 0; i < shown; ++i) {
        text += finding_in_words(i + 1, ranked[i]);
    }
    if (shown < ranked.size()) {
        text += rest_in_words(ranked.subspan(shown));
    }
    return text + options_in_words(findings);
}

} // namespace clmulti
