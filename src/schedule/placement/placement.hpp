// Chooses the device for a launch that names none.
#pragma once

#include "schedule/order/window.hpp"
#include "schedule/placement/rebalancer.hpp"

namespace clmulti::detail {

/// A launch goes where it would finish first, given the work queued there, the work it must wait
/// for, and the data that would have to move. When `repeatable`, the order of calls alone decides.
class Placement {
public:
    Placement(const Devices& devices, const Window& window, const CostModel& costs, bool repeatable)
        : devices_(devices), window_(window), costs_(costs), repeatable_(repeatable),
          loads_(devices.size()), rebalancer_(costs) {}

    /// Changes nothing, so a stalled command may ask again.
    DeviceIndex choose(const Command& command) const;
    /// For work that takes `seconds` on the device where its kernels are confined: that device,
    /// unless much of the data would have to move there.
    DeviceIndex confined_or_with_data(DeviceIndex confined_to, double seconds,
                                      std::span<const Access> accesses) const;
    void note_planned(const Command& command, Step& step);
    void note_retired(const Step& step);

private:
    /// Running totals of expected seconds.
    struct Load {
        double planned = 0;
        double retired = 0;
    };

    PerDevice<double> durations(const Command& command) const;
    double seconds_until_inputs_exist(const Command& command) const;
    double seconds_until_done(const Command& command, DeviceIndex device, double own_seconds,
                              double ready) const;
    bool continues_run(const Command& command) const;
    static Residence* residence_to_follow(const Command& command);

    const Devices& devices_;
    const Window& window_;
    const CostModel& costs_;
    bool repeatable_;
    PerDevice<Load> loads_;
    Rebalancer rebalancer_;
    /// A burst lasts while there are steps with expected seconds. The most that one device has had
    /// queued, in this burst and in the one before.
    std::size_t busy_steps_ = 0;
    double peak_load_ = 0;
    double last_peak_load_ = 0;
    /// A run is launches made one after another, each using what the one before it wrote.
    BufferId last_written_{};
    ByteRange last_range_;
    std::size_t run_length_ = 1;
};

} // namespace clmulti::detail
