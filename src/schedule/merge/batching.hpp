// Puts a launch into a step: one of its own, a batch, or the end of a chain.
#pragma once

#include "schedule/model/kernel_state.hpp"
#include "schedule/order/window.hpp"

namespace clmulti::detail {

/// The work-group in which the batched form runs a range, or all zeros if it has no form that can.
Range::Sizes batch_local_for(KernelState& kernel, const Range& range, DeviceIndex device);

/// Whether a row's header can describe the range.
bool fits_row_header(const Range& range);

class Batcher {
public:
    Batcher(const Devices& devices, Window& window, const SchedulerSettings& settings)
        : devices_(devices), window_(window), settings_(settings) {}

    /// `touches` are the command's bound accesses. The launch becomes the step's last member.
    Step& add(const Command& command, DeviceIndex device, std::span<const Touch> touches);

private:
    Step* batch_for(const Launch& launch, DeviceIndex device);
    Step* chain_for(const Launch& launch, DeviceIndex device);
    Step& open_step(const Launch& launch, DeviceIndex device, bool small, bool sharable);

    bool can_share(const Launch& launch, const Launches& batch) const;

    const Devices& devices_;
    Window& window_;
    SchedulerSettings settings_;
    /// The argument words of the launch being added, if its kernel has shared ones.
    std::vector<Word> words_;
};

} // namespace clmulti::detail
