// Turns the times at which steps are seen to start and end into samples to learn from.
#pragma once

#include "schedule/model/kernel_state.hpp"
#include "schedule/model/step.hpp"

#include <boost/range/adaptor/transformed.hpp>
#include <boost/range/irange.hpp>

namespace clmulti::detail {

/// The indices of a PerDevice, for a range-based loop.
template <class T> auto each_device(const PerDevice<T>& values) {
    return boost::irange(values.size()) | boost::adaptors::transformed(&device_at);
}

/// About what it takes to bring bytes to a device: a hand-over, and then a PCIe link's rate.
inline double seconds_to_move(std::size_t bytes) {
    return bytes == 0 ? 0 : 30e-6 + static_cast<double>(bytes) / 4e9;
}

/// About what the host pays to place and plan one call, and for one command to the driver.
inline constexpr double seconds_per_call = 1e-6;
inline constexpr double seconds_per_driver_command = 5e-6;

/// What all devices did over one stretch of time.
struct Sample {
    struct Kernel {
        std::shared_ptr<KernelRecord> record;
        PerDevice<double> work_items;
        double launches = 0;
    };
    struct Device {
        /// While it had a step that waited for no other. Unlike the durations of single kernels,
        /// this allows for overlap and batching, and takes no event to measure.
        double busy_seconds = 0;
        /// The part of that in which nobody was looking, so that it may have been idle.
        double unwatched_seconds = 0;
        /// The part that probably went on transfers.
        double moving_seconds = 0;
        /// It may have been busy this much longer, on steps whose needs were seen to end late.
        double unseen_seconds = 0;
    };

    /// The sum of one field over the devices.
    double total(double Device::*field) const;

    PerDevice<Device> devices;
    std::vector<Kernel> kernels{};
    /// An estimate of what more devices cannot shorten: the host's work, and moves between them.
    double overhead_seconds = 0;
    std::size_t steps = 0;
};

/// A sample ends when all devices are idle, or after many steps if they never are.
class Sampler {
public:
    Sampler(std::size_t device_count, std::function<void(const Sample&)> on_sample)
        : on_sample_(std::move(on_sample)),
          clocks_(device_count), sample_{PerDevice<Sample::Device>(device_count)} {}

    // As in Placement, for steps that run on a device.
    void note_started(const Step& step, double now);
    void note_unblocked(const Step& step);
    void note_ended(const Step& step, const Sighting& sighting);
    void note_idle();
    /// Adds the work of any step that has ended. Nothing else in placement looks inside a step.
    void count(const Step& step);

private:
    /// A device's stopwatch, which runs while it has steps that wait for no other.
    struct Clock {
        std::size_t running_steps = 0;
        double started_at = 0;
        double counted_until = 0;
        /// How long before the latest end nobody had looked.
        double unwatched_seconds = 0;
    };

    void start_clock(DeviceIndex device, double now);
    void note_unseen_start(const Step& step);
    void finish_sample();

    std::function<void(const Sample&)> on_sample_;
    PerDevice<Clock> clocks_;
    Sample sample_;
    std::size_t steps_in_flight_ = 0;
    Sighting last_end_;
};

} // namespace clmulti::detail
