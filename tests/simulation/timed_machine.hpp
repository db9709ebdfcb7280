// A fake machine whose steps take simulated time.
#pragma once

#include "simulation/fake_machine.hpp"

namespace clmulti::detail::simulation {

/// Each device runs one kernel and one transfer at a time, in the order that they became ready.
/// Planning takes no time, and the host sees each end at once.
class TimedMachine final : public FakeMachine {
public:
    /// `rates` are the devices' true work-items per second, which the scheduler is not told.
    TimedMachine(const Devices& devices, PerDevice<double> true_rates,
                 const SchedulerSettings& settings = {})
        : FakeMachine(devices, settings), rates(std::move(true_rates)) {}

    /// The simulated seconds from `calls` to the end of their work.
    double time(const std::function<void()>& calls);

    PerDevice<double> rates;
    /// Of all launches that have ended.
    std::size_t work_items_done = 0;

private:
    /// A device, and whether it is its link rather than its processors.
    using Unit = std::pair<DeviceIndex, bool>;

    void end_one(std::span<Step* const> ready_steps) override;
    double seconds_for(const Step& step) const;

    std::map<Unit, double> busy_until_;
    std::map<StepId, double> ends_;
};

} // namespace clmulti::detail::simulation
