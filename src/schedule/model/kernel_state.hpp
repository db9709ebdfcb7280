// What the scheduler knows and learns of a kernel.
#pragma once

#include "common/device_index.hpp"
#include "common/signature.hpp"

#include <memory>

namespace clmulti::detail {

struct MeasuredSpeed {
    double seconds_per_item = 0;
    double last_sample = 0;
    unsigned samples = 0;
    /// Samples taken on other devices while this one was left out, and how many earn it another
    /// try.
    unsigned passed_over = 0;
    unsigned patience = 4;
};

/// Whether a kernel's launches are spread over the devices or confined to one; see Confinement.
struct Arrangement {
    std::optional<DeviceIndex> confined_to{};
    /// Larger launches are not confined.
    std::size_t most_items = 0;
    /// In its last period, the host took about as long as the devices.
    bool is_host_bound = false;
    /// Seconds of elapsed time for a work-item, or 0 if unknown: now, as last timed, when the two
    /// arrangements were compared, and in the other one.
    double cost = 0;
    double last_sample = 0;
    double settled_cost = 0;
    double other_cost = 0;
    /// Periods since the last change, and how many earn the other arrangement a try: when it was no
    /// faster, and otherwise. A new kernel may change at once.
    std::uint64_t periods = 2;
    std::uint64_t patience = 32;
    std::uint64_t least_stay = 3;
    /// The latest periods, one after another, in which moves between devices took long.
    unsigned periods_with_moves = 0;
};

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
    KernelState(Signature kernel_signature, std::size_t device_count);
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
    std::optional<DeviceIndex> confined_to(std::size_t work_items) const {
        return work_items <= arrangement.most_items ? arrangement.confined_to : std::nullopt;
    }
    /// The launch takes too little of its device's time to be worth counting.
    bool is_negligible(std::size_t work_items) const {
        return arrangement.is_host_bound && confined_to(work_items);
    }
    /// Data does not move for a gain within this share of the time, which noise could explain.
    double noise_margin() const { return scatter / 2; }
    /// Where a launch goes without weighing the devices' loads, or else the host.
    DeviceIndex usual_device(std::size_t work_items) const {
        return confined_to(work_items).value_or(only_contender.value_or(the_host));
    }

    // Callers read the fields above while the scheduler writes these.
    alignas(64) KernelCounts counts;
    PerDevice<MeasuredSpeed> speeds;
    /// By what share a device's samples differ from one to the next.
    double scatter = 0;
    /// Set when every other device is too slow to be worth using.
    std::optional<DeviceIndex> only_contender;
    Arrangement arrangement;
    /// It has been launched beside a chain of its own, whose links would have done better in
    /// batches.
    bool chains_run_side_by_side = false;
    /// Each device's part of the last split launch.
    PerDevice<double> shares;
};

} // namespace clmulti::detail
