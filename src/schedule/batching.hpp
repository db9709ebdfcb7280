// Puts a launch into a step: one of its own, or a batch that it can share.
#pragma once

#include "schedule/kernel_state.hpp"
#include "schedule/window.hpp"

namespace clmulti::detail {

/// The work-group in which the batched form runs a range, or all zeros if it has no form that can.
Range::Sizes batch_local_for(KernelState& kernel, const Range& range, DeviceIndex device);

/// Whether a row's header can describe the range.
bool fits_row_header(const Range& range);

class Batcher {
public:
    Batcher(const Devices& devices, Window& window, bool enabled)
        : devices_(devices), window_(window), enabled_(enabled) {}

    /// `touches` are the command's bound accesses. The launch becomes the step's last member.
    Step& add(const Command& command, DeviceIndex device, std::span<const Touch> touches);

private:
    Step* batch_for(const Launch& launch, DeviceIndex device);
    Step& open_step(const Launch& launch, DeviceIndex device);
    bool can_share(const Launch& launch, const Launches& batch) const;

    const Devices& devices_;
    Window& window_;
    bool enabled_;
    /// The row of the launch being added.
    std::vector<Word> row_;
};

} // namespace clmulti::detail
