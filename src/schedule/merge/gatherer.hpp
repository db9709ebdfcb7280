// Puts each launch into a step, together with others that it may be merged with.
#pragma once

#include "schedule/merge/kernel_forms.hpp"
#include "schedule/order/window.hpp"

namespace clmulti::detail {

/// Somebody who waits for one member waits for all, so brief ones add up to no more than this.
inline constexpr double longest_brief_step = 1e-3;

/// The launches of a step go to one queue, and end and fail together. So a launch joins a step only
/// where that loses next to nothing; see Company. Merger later turns them into driver launches.
class Gatherer {
public:
    Gatherer(const Devices& devices, Window& window, KernelForms& forms,
             const SchedulerSettings& settings)
        : devices_(devices), window_(window), forms_(forms), settings_(settings) {}

    /// `touches` are the command's bound accesses. The launch becomes the step's last member.
    Step& add(const Command& command, DeviceIndex device, std::span<const Touch> touches);
    /// Keeps the memory of a retiring step's list for a later one.
    void recycle(Step& step);

private:
    struct Arrival;

    Company company_for(const Arrival& arrival) const;
    bool may_follow_in(const Step& step, const Arrival& arrival,
                       const Dependencies& dependencies) const;
    bool may_run_beside(const Step& step, const Arrival& arrival,
                        const Dependencies& dependencies) const;
    bool has_room(const Launches& launches, const Arrival& arrival, std::uint32_t depth) const;
    Step& open_step(const Arrival& arrival, const Dependencies& dependencies);
    LaunchList::Kernel& append(Launches& launches, const Arrival& arrival, std::uint32_t depth);

    const Devices& devices_;
    Window& window_;
    KernelForms& forms_;
    SchedulerSettings settings_;
    /// Empty, with room for many launches. Growing a list takes as long as filling it.
    std::vector<LaunchList> spare_lists_;
};

} // namespace clmulti::detail
