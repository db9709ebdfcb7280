// How much work each device has been given, and how much more it can expect, in seconds.
#pragma once

#include "schedule/model/buffer_state.hpp"
#include "schedule/placement/cost_model.hpp"

#include <unordered_map>

namespace clmulti::detail {

/// One launch or native task, as far as loads are concerned.
struct Job {
    /// Null for a native task.
    std::shared_ptr<KernelRecord> kernel;
    std::size_t work_items = 0;
    /// Where its last output begins, which tells it from other jobs.
    BufferId buffer{};
    std::size_t first_byte = 0;
    /// Its call, or a buffer that cannot move, names its device.
    bool is_bound = false;

    double seconds_on(DeviceIndex device) const;
    double least_seconds() const;
    bool is_too_slow_on(DeviceIndex device) const {
        return kernel && !kernel->is_contender(device);
    }
    auto key() const { return std::tuple(buffer, first_byte, work_items, kernel.get()); }
    friend bool operator<(const Job& a, const Job& b) { return a.key() < b.key(); }
};

/// A *round* is the jobs between two moments at which all devices are idle. Placed one by one, a
/// long job late in a round would find every fast device taken. So when a round ends, its jobs are
/// dealt out to the devices afresh, the longest first. For as long as the next round repeats it,
/// each device keeps time *reserved* for those of its jobs that are still to come.
class Loads {
public:
    explicit Loads(std::size_t device_count) : devices_(device_count) {}

    /// Where an expected job has been already in this round, or else the host.
    DeviceIndex device_so_far(const Job& job) const;
    /// All that the device has yet to do, leaving out this job and its expected repeats.
    double seconds_without(const Job& job, DeviceIndex device) const;
    /// What the device would take for those jobs, or for the one job if it is unexpected.
    double seconds_for(const Job& job, DeviceIndex device) const;
    /// Until the step is expected to end; 0 if it has no job.
    double seconds_until(StepId step) const;
    /// The most that any device has had queued, in this round or the one before.
    double peak() const { return std::max(peak_, last_peak_); }

    /// A job that has no step counts for ever.
    void add(const Job& job, DeviceIndex device, StepId step);
    void remove(StepId step);
    void end_round();

private:
    /// `added` and `removed` are running totals.
    struct Device {
        double added = 0;
        double removed = 0;
        double reserved = 0;
    };
    /// A step's own seconds, and its device's `added` with them.
    struct Booking {
        DeviceIndex device{};
        double seconds = 0;
        double ends_at = 0;
    };
    /// The equal jobs of a round, such as the links of a chain, and the device that has them.
    struct Repeats {
        DeviceIndex device{};
        double count = 0;
    };

    using Chains = std::vector<std::pair<Job, Repeats>>;

    double deal(Chains& chains, double deadline) const;
    /// How many jobs equal to this one are still to come, itself included; 0 if it is unexpected.
    double expected_count(const Job& job) const;

    PerDevice<Device> devices_;
    std::unordered_map<StepId, Booking> bookings_;
    std::map<Job, Repeats> round_;
    /// What the last round had and this one has not had yet. Emptied when the two turn out to
    /// differ.
    std::map<Job, Repeats> expected_;
    double peak_ = 0;
    double last_peak_ = 0;
};

} // namespace clmulti::detail
