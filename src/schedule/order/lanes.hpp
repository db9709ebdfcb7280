// Chooses the in-order queue for each step.
#pragma once

#include "schedule/data/slab_uses.hpp"

namespace clmulti::detail {

struct Lane {
    DeviceIndex device{};
    Route route = Route::KernelLane;
    /// Among the device's lanes of this route.
    std::size_t rank = 0;
    /// Positions count from 1: the last step given to the lane, and the last known to have ended.
    std::uint64_t assigned = 0;
    std::uint64_t ended = 0;
    /// A chain goes on behind short steps, which take less time than a wait between lanes would.
    std::uint64_t last_long_step = 0;
    /// The last step that may still be running when the host has enqueued the next.
    std::uint64_t last_lasting_step = 0;
    /// The last step that may hold the lane for long, while the device has room for other work.
    std::uint64_t last_idling_step = 0;
    /// The last step that waits for a task, and so may hold the lane for any length of time.
    std::uint64_t last_step_behind_task = 0;
    bool ends_with_share = false;
    /// Its last step leaves no room on the device for as long as it runs.
    bool ends_saturated = false;
    /// When it was last given a step, counted in assignments to any lane.
    std::uint64_t last_turn = 0;

    std::uint64_t load() const { return assigned - ended; }
    bool may_idle_after(std::uint64_t position) const {
        return last_idling_step > std::max(position, ended);
    }
};

/// A chain stays on its lane and needs no event; a fork goes to the least loaded lanes.
class Lanes {
public:
    explicit Lanes(const Devices& devices);

    /// Sets the step's lane and position. `before` holds the unfinished steps it waits for.
    void assign(Step& step, std::span<const Step* const> before);
    void note_ended(const Step& step);

    std::size_t size() const { return lanes_.size(); }
    const Lane& operator[](LaneIndex lane) const { return lanes_[number(lane)]; }

private:
    Lane& choose(const Step& step, std::span<const Step* const> before);
    Lane* lane_with_slab(const Step& step, const SlabUses& uses);
    Lane* stream_for(const Step& step);
    bool saturates(const Step& step) const;
    std::span<Lane> lanes_for(const Step& step);
    bool gains_nothing_from_forking(const Step& step, std::size_t lanes_waited_for) const;

    const Devices& devices_;
    std::vector<Lane> lanes_;
    PerDevice<std::size_t> first_lane_;
    std::uint64_t turn_ = 0;
    LaneIndex last_assigned_{};

    struct Writer {
        LaneIndex lane{};
        std::uint64_t position = 0;
    };
    /// The last step to write each slab.
    std::vector<Writer> slab_writers_;
};

} // namespace clmulti::detail
