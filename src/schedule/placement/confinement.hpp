// Decides which kernels are better off on one device than spread over all.
#pragma once

#include "schedule/placement/cost_model.hpp"

namespace clmulti::detail {

/// One thread feeds all devices, and data between them is slow, so small or tightly coupled
/// launches can take many times longer on two devices than on one. Where such costs look large, a
/// kernel is tried both ways, and stays with the faster. The other gets a new try ever more rarely.
class Confinement {
public:
    Confinement(const Devices& devices, const CostModel& costs)
        : devices_(devices), costs_(costs) {}

    void note_admitted() { ++live_steps_; }
    void note_started(double now) { period_.began = period_.began > 0 ? period_.began : now; }
    void note_ended(const Step& step, const Sighting& sighting);

private:
    struct KernelWork {
        std::shared_ptr<KernelState> kernel;
        std::size_t launches = 0;
        std::size_t work_items = 0;
        bool is_placed = false;
    };

    /// Lasts until no step is left, or else for many steps.
    struct Period {
        double began = 0;
        std::size_t steps = 0;
        /// What the host would spend on its launches if they were spread, and on moving their data.
        double host_seconds = 0;
        double moving_seconds = 0;
        /// The part of `host_seconds` that confining would save.
        double placing_seconds = 0;
        std::vector<KernelWork> kernels{};
        PerDevice<std::size_t> launches_by_device{};
        /// The device that launches named; the host if they named several.
        std::optional<DeviceIndex> named{};
    };

    void count(const Step& step);
    void conclude();
    void judge(double length, bool is_exact);
    void unite(DeviceIndex device);
    DeviceIndex meeting_point() const;

    const Devices& devices_;
    const CostModel& costs_;
    std::size_t live_steps_ = 0;
    Period period_;
    Sighting latest_;
};

} // namespace clmulti::detail
