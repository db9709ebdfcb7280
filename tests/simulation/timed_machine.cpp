#include "simulation/timed_machine.hpp"

#include <algorithm>

namespace clmulti::detail::simulation {

double TimedMachine::time(const std::function<void()>& calls) {
    const double start = now;
    calls();
    finish();
    return now - start;
}

double TimedMachine::seconds_for(const Step& step) const {
    // About what a driver call and a PCIe link cost.
    constexpr double overhead = 5e-6;
    constexpr double bytes_per_second = 12e9;
    if (const Launches* launches = step.launches()) {
        return overhead * static_cast<double>(launches->plan.size()) +
               static_cast<double>(launches->work_items) / rates[step.device];
    }
    const auto* moves = std::get_if<Moves>(step.work.get());
    return overhead + (moves != nullptr ? static_cast<double>(moves->bytes) / bytes_per_second : 0);
}

void TimedMachine::end_one(std::span<Step* const> ready_steps) {
    for (const Step* step : ready_steps) {
        if (!ends_.contains(step->id)) {
            double& until = busy_until_[{step->device, step->launches() == nullptr}];
            until = std::max(until, now) + seconds_for(*step);
            ends_[step->id] = until;
        }
    }
    Step& first =
        *std::ranges::min(ready_steps, {}, [&](const Step* step) { return ends_[step->id]; });
    now = ends_.extract(first.id).mapped();
    work_items_done += first.launches() != nullptr ? first.launches()->work_items : 0;
    end(first);
}

} // namespace clmulti::detail::simulation
