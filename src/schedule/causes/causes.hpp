// What has been learnt of why a kernel's launches waited, or were not fused.
#pragma once

#include "common/footprint.hpp"

#include <set>
#include <tuple>
#include <vector>

namespace clmulti::detail {

/// Why a launch had to follow another. Where several hold, the first of them is the one that
/// counts, since removing a later one would change nothing.
enum class WaitKind : std::uint8_t {
    /// It reads bytes that the earlier launch writes.
    Chain,
    /// One could not be analysed, and so is taken to do one of the next two.
    Unanalysed,
    /// Both can use the variables of their program.
    ProgramState,
    /// Both can print.
    Printing,
    /// It only overwrites bytes that the earlier launch uses.
    Reuse,
    /// They use different bytes of one `cl_mem`, and one of them writes.
    SharedMemoryObject,
    /// They may meet, because an index has no known bound.
    LooseIndex,
    /// The source shows that they do not meet, but one was taken to touch all of its argument.
    Widened,
};
inline constexpr std::size_t wait_kinds = static_cast<std::size_t>(WaitKind::Widened) + 1;

/// An access that could be anywhere in its argument, as far as the source shows.
struct LooseIndex {
    std::string kernel;
    std::string parameter;
    AccessSite site;
    bool writes = false;

    friend bool operator<(const LooseIndex& a, const LooseIndex& b) {
        return std::tie(a.kernel, a.parameter, a.site.line) <
               std::tie(b.kernel, b.parameter, b.site.line);
    }
};

/// A kernel whose launches were waited for.
struct Predecessor {
    std::string kernel;
    /// The waiting kernel's parameters that ordered the two.
    std::set<std::uint16_t> parameters{};
    /// How many of the waiting launches followed it.
    double launches = 0;
};

/// One kernel's waits of one kind. Its size does not grow with the number of launches.
struct Waits {
    double launches = 0;
    std::vector<Predecessor> predecessors;
    std::set<LooseIndex> loose_indices;
};

struct KernelCauses {
    /// The next sample is taken when KernelCounts::ordered reaches this.
    std::uint64_t sample_at = 1;
    /// How many ordered launches were looked at, and how many those stand for. The counts in
    /// `waits` are shares of the second.
    std::uint64_t sampled = 0;
    std::uint64_t represented = 0;
    /// By WaitKind; empty until the first sample.
    std::vector<Waits> waits;

    /// Launches that ran alone where a fused form could have held them: because it was not ready,
    /// could not be made, had proved slower, or had no way to run them that promised a gain.
    std::uint64_t before_fused_form = 0;
    std::uint64_t without_fused_form = 0;
    std::uint64_t slower_fused = 0;
    std::uint64_t not_worth_fusing = 0;
    /// Launches that got a step of their own for want of a batched form, which
    /// KernelCounts::no_batched_form therefore leaves out.
    std::uint64_t before_batched_form = 0;
    /// Brief launches that began a step, because a transfer stood between them and earlier ones.
    std::uint64_t behind_transfers = 0;
};

} // namespace clmulti::detail
