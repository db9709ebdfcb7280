// The one place where a device is chosen for a call that names none.
#pragma once

#include "schedule/placement/lineage.hpp"
#include "schedule/placement/loads.hpp"
#include "schedule/replay/graph_state.hpp"

namespace clmulti::detail {

/// A launch goes to the device that would finish it first, given the work queued there, the work it
/// must wait for, and the data that would have to move. Small launches, which no second device
/// could help, all go to one device instead, the *main* one. A Sampler times the devices, and from
/// its samples the cost model learns speeds and which launches are small.
///
/// When `repeatable`, nothing is timed and no launch counts as small: a launch follows its chain,
/// and a new chain goes to the device that has been given the least.
///
/// Choosing changes nothing, so a command that had to wait for memory may ask again.
class Placement {
public:
    Placement(const Devices& devices, bool repeatable);
    Placement(const Placement&) = delete;
    Placement& operator=(const Placement&) = delete;

    /// For a launch, a native task, a write, a fill or a copy. The last three may get the host.
    DeviceIndex device_for(const Command& command) const;
    /// The one device for all of a graph, or the host if its commands must be placed one by one.
    DeviceIndex device_for(const GraphState& graph) const;

    /// Shortcuts that look at no data: what device_for() would say if all the data were there
    /// already, or the host if it would have to weigh the devices.
    DeviceIndex usual_device(const Launch& launch) const {
        return has_choice_ ? usual_device(launch.size()) : device_at(0);
    }
    DeviceIndex usual_device(const GraphState& graph) const;

    /// Each device's part of a split launch.
    const PerDevice<double>& shares(KernelState& kernel) const {
        return shares_of(record_of({&kernel}));
    }
    /// The main device, if the kernel's latest launch that named no device counted as small.
    std::optional<DeviceIndex> confined_to(const KernelState& kernel) const;

    /// A launch or a native task has joined the step, whoever chose its device.
    void note_planned(const Command& command, const Step& step) {
        if (has_choice_) {
            book(command, step);
        }
    }
    /// A graph has been planned as a whole.
    void note_planned(const GraphState& graph) {
        for (const LaunchSize& each : graph.unplaced) {
            record_of(each).was_kept = is_small(each);
        }
    }
    /// A step has been handed to the driver; a started one's last need has retired; one has ended.
    void note_started(const Step& step, double now) {
        if (is_timed(step)) {
            sampler_.note_started(step, now);
        }
    }
    void note_unblocked(const Step& step) {
        if (is_timed(step)) {
            sampler_.note_unblocked(step);
        }
    }
    void note_ended(const Step& step, const Sighting& sighting) {
        if (learns_) {
            sample(step, sighting);
        }
    }
    /// The end that was just noted left no step in flight.
    void note_idle() {
        if (learns_) {
            sampler_.note_idle();
            loads_.end_round();
        }
    }
    /// For a step that was planned and will not run, and for a buffer that is gone.
    void forget(const Step& step) { loads_.remove(step.id); }
    void forget(const BufferState& buffer) { lineage_.forget(buffer.id); }

private:
    KernelRecord& record_of(const LaunchSize& launch) const {
        std::shared_ptr<KernelRecord>& record = launch.kernel->placement_record;
        if (!record) {
            record = std::make_shared<KernelRecord>(first_guess(devices_, launch.effort));
        }
        return *record;
    }
    bool is_small(const LaunchSize& launch) const {
        return launch.work_items <= record_of(launch).small_items && learns_;
    }
    bool is_timed(const Step& step) const { return learns_ && step.lane != LaneIndex::None; }

    DeviceIndex usual_device(const LaunchSize& launch) const;
    DeviceIndex device_for_work(const Command& command) const;
    DeviceIndex main_or_with_data(std::span<const Access> accesses) const;
    DeviceIndex first_to_finish(const Command& command) const;
    Job job_of(const Command& command) const;
    double seconds_until_inputs_exist(const Command& command) const;
    void book(const Command& command, const Step& step);
    void sample(const Step& step, const Sighting& sighting);
    void learn(const Sample& sample);

    const Devices& devices_;
    const bool has_choice_;
    const bool learns_;
    Sampler sampler_;
    Loads loads_;
    Lineage lineage_;

    DeviceIndex main_device_;
    /// The device that calls have named during this sample; the host if they named several.
    std::optional<DeviceIndex> named_;
};

} // namespace clmulti::detail
