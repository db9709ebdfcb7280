// What the scheduler knows and learns of a kernel.
#pragma once

#include "common/device_index.hpp"
#include "common/signature.hpp"
#include "schedule/causes/causes.hpp"

#include <atomic>
#include <memory>

namespace clmulti::detail {

class BuiltKernel;
class KernelObjects;
struct FusingRecord;
struct KernelRecord;

/// The raw material of Runtime::explain(). All count launches.
struct KernelCounts {
    std::uint64_t launches = 0;
    /// Those that had to follow an unfinished launch.
    std::uint64_t ordered = 0;
    /// Those that shared a driver launch with others: all, and those in fused launches.
    std::uint64_t merged = 0;
    std::uint64_t fused = 0;
    /// Those that ran alone, by reason.
    std::uint64_t too_large = 0;
    std::uint64_t not_in_svm = 0;
    std::uint64_t no_batched_form = 0;

    KernelCounts& operator+=(const KernelCounts& other);
};

class KernelState : public std::enable_shared_from_this<KernelState> {
public:
    /// `code` is null where there is no driver.
    explicit KernelState(Signature kernel_signature, std::shared_ptr<BuiltKernel> code = {});

    const Signature signature;
    const std::shared_ptr<BuiltKernel> built;
    /// No other kernel of the process has this number.
    const std::uint64_t serial;
    /// Where each parameter's words begin, and at the end how many there are.
    const std::vector<std::size_t> first_word;
    /// The words that hold the sizes of `local` arguments; and those with the addresses of
    /// `constant` ones too, on all of which the members of a batch must agree.
    const std::vector<std::size_t> local_words;
    const std::vector<std::size_t> shared_words;
    /// Its work-items must really run in work-groups: it has barriers or local memory.
    const bool needs_group;

    /// The library's own kernels are left out of the counts. Set before the first launch.
    bool is_users = true;
    /// Its last handle has gone, so what is kept for later launches of it may go too.
    std::atomic<bool> is_dropped = false;

    std::size_t word_count() const { return first_word.back(); }
    bool fixes_groups() const { return signature.sees_groups || signature.required_local; }

    /// The most work-items that a launch had, on average, in a step that merged some of them.
    /// The scheduler seldom writes it.
    std::atomic<std::size_t> most_items_merged = 0;

    // Callers read the fields above while the scheduler and the executor write these.
    alignas(64) KernelCounts counts;
    /// Where the source does not bound a launch's time: launches of up to this many work-items have
    /// been seen to end quickly.
    std::size_t quick_items = 0;
    /// These belong to Placement and to the executor, which keep them here to find them at once.
    std::shared_ptr<KernelRecord> placement_record;
    std::shared_ptr<KernelObjects> objects;
    std::shared_ptr<FusingRecord> fusing_record;
    KernelCauses causes;
};

} // namespace clmulti::detail
