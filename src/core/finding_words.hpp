// The words for findings that explain() and the report of a run share. They give no advice, since
// what a program can change depends on whether it calls the library.
#pragma once

#include "common/words.hpp"
#include "core/findings.hpp"

#include <algorithm>

namespace clmulti::detail {

/// "waited for 'a' (through 'x' and 'y') and 'b' (through 'z')".
inline std::string what_happened(const Waited& waited) {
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

inline std::string what_happened(const Unmerged& unmerged) { return std::string(unmerged.what); }

inline std::string what_happened(const Confined& confined) {
    return fmt::format("are kept on device {}", to_size(confined.device));
}

inline std::string index_in_words(const LooseIndex& index) {
    if (index.site.line == 0) {
        return fmt::format("'{}' may {} any of '{}', as its source could not be analysed",
                           index.kernel, index.writes ? "write" : "read", index.parameter);
    }
    return fmt::format("'{}' {} '{}' at an index that {} ({}:{})", index.kernel,
                       index.writes ? "writes" : "reads", index.parameter,
                       index.site.index_from_memory ? "comes from memory" : "could not be bounded",
                       index.site.file, index.site.line);
}

inline std::string indices_in_words(const Waited& waited) {
    Phrases indices;
    std::ranges::transform(waited.loose_indices, std::back_inserter(indices), index_in_words);
    return fmt::format("{}", fmt::join(shortened(indices, "more"), "; "));
}

inline std::string reason_for(WaitKind kind) {
    switch (kind) {
    case WaitKind::Chain:
        return "The chain is real: each uses what the earlier launch writes.";
    case WaitKind::Unanalysed:
        return "The earlier kernel could not be analysed, so it runs in order with those that "
               "print or use program-scope variables.";
    case WaitKind::ProgramState:
        return "Their program has writable program-scope variables, so its launches run in order "
               "on one device.";
    case WaitKind::Printing:
        return "Kernels that can call printf run in order.";
    case WaitKind::Reuse:
        return "Each overwrites what the earlier launch uses.";
    case WaitKind::SharedMemoryObject:
        return "The buffer is a cl_mem, so a write to any part of it is ordered with every other "
               "use.";
    default:
        return "They touch different elements, but one counts as touching all of its argument: it "
               "touches nearly all, discards it, or is indexed by a Param.";
    }
}

/// `advice` is a sentence that follows the reason, or is empty.
inline std::string reason_for(const Waited& waited, std::string_view advice = {}) {
    const auto advised = [&](const std::string& reason) {
        return advice.empty() ? reason : fmt::format("{} {}", reason, advice);
    };
    if (waited.kind == WaitKind::LooseIndex) {
        return advised(indices_in_words(waited) + ".");
    }
    if (!waited.why_unclear.empty()) {
        return fmt::format("A kernel that cannot be analysed runs in order. Reason: {}.",
                           waited.why_unclear);
    }
    const std::string reason = advised(reason_for(waited.kind));
    return waited.loose_indices.empty()
               ? reason
               : fmt::format("{} Also, {}.", reason, indices_in_words(waited));
}

inline std::string reason_for(const Unmerged& unmerged) { return unmerged.why; }

inline std::string reason_for(const Confined&) {
    return "They are too short, or exchange too much data, to gain from another device.";
}

} // namespace clmulti::detail
