// What the scheduler knows and learns of a kernel.
#pragma once

#include "common/device_index.hpp"
#include "common/signature.hpp"

#include <memory>

namespace clmulti::detail {

struct KernelRecord;

/// The raw material of Runtime::explain().
struct KernelCounts {
    std::uint64_t launches = 0;
    std::uint64_t batched = 0;
    /// Launches that ran alone, by reason.
    std::uint64_t too_large = 0;
    std::uint64_t not_in_svm = 0;
    std::uint64_t no_batched_form = 0;
    std::uint64_t other_groups = 0;
    /// By parameter: launches that it ordered after an unfinished launch.
    std::vector<std::uint64_t> waits;
};

class KernelState : public std::enable_shared_from_this<KernelState> {
public:
    KernelState(Signature kernel_signature, std::size_t /*device_count*/);
    virtual ~KernelState() = default;

    /// The largest work-group of the batched form, or 0 while there is none. Asking starts the
    /// compiler.
    virtual std::size_t batched_group_limit(DeviceIndex device) = 0;

    const Signature signature;
    /// Where each parameter's words begin, and at the end how many there are.
    const std::vector<std::size_t> first_word;
    /// The words that the members of a batch must agree on.
    const std::vector<std::size_t> shared_words;

    /// The library's own kernels are left out of the counts. Set before the first launch.
    bool is_users = true;

    std::size_t word_count() const { return first_word.back(); }
    bool fixes_groups() const { return signature.sees_groups || signature.required_local; }

    // Callers read the fields above while the scheduler writes these.
    alignas(64) KernelCounts counts;
    /// Belongs to Placement, which keeps it here to find it at once.
    std::shared_ptr<KernelRecord> placement_record;
    /// It has been launched beside a chain of its own, whose links would have done better in
    /// batches.
    bool chains_run_side_by_side = false;
};

} // namespace clmulti::detail
