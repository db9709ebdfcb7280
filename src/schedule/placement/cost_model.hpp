// Learns how fast each device runs each kernel, from how long the device stays busy.
#pragma once

#include "schedule/model/device_traits.hpp"
#include "schedule/model/kernel_state.hpp"
#include "schedule/model/step.hpp"

#include <map>

namespace clmulti::detail {

/// When a step was found to have ended. Times are seconds on one clock.
struct Sighting {
    double now = 0;
    /// It had not been seen to end by this time, which is 0 if nobody was looking.
    double last_look = 0;
};

/// Busy time, unlike a kernel's own duration, accounts for overlap and batching, and costs no
/// event.
class CostModel {
public:
    explicit CostModel(const Devices& devices) : devices_(devices), periods_(devices.size()) {}

    /// Expected seconds on each device; infinite where a device is too slow to be worth using.
    PerDevice<double> seconds(const KernelState& kernel, std::size_t work_items) const;
    double seconds_on(const KernelState& kernel, std::size_t work_items, DeviceIndex device) const;

    /// Each device's part of a split launch. They change only for a clear gain, since every change
    /// moves data.
    const PerDevice<double>& shares(KernelState& kernel) const;

    static double seconds_to_move(std::size_t bytes);
    /// Replaces all that is known of the kernel's speeds with one measurement.
    static void start_again(KernelState& kernel, DeviceIndex device, double seconds_per_item);

    void note_started(const Step& step, double now);
    /// The last step that a started one needs has retired, with the latest end that was noted.
    void note_unblocked(const Step& step);
    void note_ended(const Step& step, const Sighting& sighting);

private:
    /// A device whose steps all wait for other devices is not busy.
    struct Period {
        /// Brings `busy_seconds` up to a time at which the device may turn busy or idle.
        void advance(const Sighting& sighting);

        std::size_t live_steps = 0;
        std::size_t unblocked_steps = 0;
        double counted_until = 0;
        double busy_seconds = 0;
        /// The most that `busy_seconds` is out, because nobody was looking.
        double unknown_seconds = 0;
        std::size_t ended_steps = 0;
        std::size_t moved_bytes = 0;
        std::map<std::shared_ptr<KernelState>, double> work_items{};
    };

    double seconds_per_item(const KernelState& kernel, DeviceIndex device) const;
    void give_second_chances(KernelState& kernel, DeviceIndex timed) const;
    void learn(const Period& period, DeviceIndex device, double seconds) const;

    const Devices& devices_;
    PerDevice<Period> periods_;
    Sighting latest_;
};

} // namespace clmulti::detail
