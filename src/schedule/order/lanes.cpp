#include "schedule/order/lanes.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

/// Two, so that a copy which waits for a kernel does not hold up the next.
constexpr std::size_t lanes_per_direction = 2;
/// Libraries ask for events, which limit overlap, and then further queues only cost markers.
constexpr std::size_t most_native_lanes = 32;

bool is_share(const Step& step) {
    return step.launches() != nullptr && step.launches()->company == Company::Share;
}

/// Whether queueing behind it costs less than a wait between two queues would.
bool is_short(const Step& step) {
    constexpr double fork_and_join_seconds = 50e-6;
    if (step.behind.task != StepId::None || step.behind.slow != StepId::None) {
        return false; // It holds its lane for as long as it waits.
    }
    return step.is_small_transfer() || (step.launches() != nullptr && !is_share(step) &&
                                        step.launches()->seconds() < fork_and_join_seconds);
}

/// Whether it is over by the time that the host has enqueued another, once it is in its queue.
bool is_instant(const Step& step, const Pace& pace) {
    const Launches* launches = step.launches();
    return is_short(step) && (launches == nullptr || launches->seconds() <= pace.driver_launch);
}

/// Whether the step, which waits for no task, would have to on that lane, behind `position`.
bool would_await_task(const Step& step, const Lane& lane, std::uint64_t position = 0) {
    return step.behind.task == StepId::None &&
           lane.last_step_behind_task > std::max(position, lane.ended);
}

/// The first idle lane. Else one where the step would wait for no task, and among those the least
/// loaded, or the one that has had its load longest.
Lane& least_loaded(std::span<Lane> lanes, const Step& step) {
    const auto burden = [&](const Lane& lane) {
        return std::tuple(would_await_task(step, lane), lane.load(), lane.last_turn);
    };
    Lane* best = &lanes.front();
    for (Lane& lane : lanes) {
        if (lane.load() == 0) {
            return lane;
        }
        if (burden(lane) < burden(*best)) {
            best = &lane;
        }
    }
    return *best;
}

} // namespace

Lanes::Lanes(const Devices& devices) : devices_(devices) {
    for (std::size_t d = 0; d < devices.size(); ++d) {
        first_lane_.push_back(lanes_.size());
        const auto add = [&](Route route, std::size_t count) {
            for (std::size_t rank = 0; rank < count; ++rank) {
                lanes_.push_back({device_at(d), route, rank});
            }
        };
        add(Route::UploadLane, lanes_per_direction);
        add(Route::DownloadLane, lanes_per_direction);
        add(Route::KernelLane, devices[device_at(d)].kernel_lanes);
    }
}

std::span<Lane> Lanes::lanes_for(const Step& step) {
    const std::span<Lane> own = std::span(lanes_).subspan(first_lane_[step.device]);
    if (step.route == Route::KernelLane) {
        const bool is_native = std::holds_alternative<NativeWork>(*step.work);
        const std::size_t count = devices_[step.device].kernel_lanes;
        return own.subspan(2 * lanes_per_direction,
                           is_native ? std::min(count, most_native_lanes) : count);
    }
    return own.subspan(step.route == Route::UploadLane ? 0 : lanes_per_direction,
                       lanes_per_direction);
}

bool Lanes::gains_nothing_from_forking(const Step& step, std::size_t lanes_waited_for) const {
    const Launches* launches = step.launches();
    // Batches that each wait for many others would spend more on events than overlap saves.
    return launches != nullptr && (launches->work_items >= devices_[step.device].filling_items ||
                                   (launches->list.members.size() > 1 && lanes_waited_for > 2));
}

/// Side by side, the pieces of a streamed launch would all end late and hold up their downloads.
Lane* Lanes::stream_for(const Step& step) {
    if (!is_share(step)) {
        return nullptr;
    }
    const std::span<Lane> lanes = lanes_for(step);
    const auto found = std::ranges::find_if(
        lanes, [](const Lane& lane) { return lane.ends_with_share && lane.load() > 0; });
    return found == lanes.end() ? nullptr : &*found;
}

/// The lane of an unfinished step that writes one of the slabs. Elsewhere the step would have to
/// wait for that one all the same, and by slower means.
Lane* Lanes::lane_with_slab(const Step& step, const SlabUses& uses) {
    for (const SlabUse& use : uses) {
        slab_writers_.resize(std::max<std::size_t>(slab_writers_.size(), use.slab + 1));
    }
    for (const SlabUse& use : uses) {
        const auto [index, position] = slab_writers_[use.slab];
        Lane& lane = lanes_[number(index)];
        if (lane.device == step.device && lane.route == step.route && position > lane.ended &&
            position >= lane.last_long_step) {
            return &lane;
        }
    }
    return nullptr;
}

/// Whether it is launches that saturate the device, and wait for nothing slow. Two
/// such steps would overlap only at their ends.
bool Lanes::saturates(const Step& step) const {
    const Launches* launches = step.launches();
    return launches != nullptr && step.behind.task == StepId::None &&
           step.behind.slow == StepId::None &&
           launches->work_items / launches->list.members.size() >=
               devices_[step.device].saturating_items;
}

Lane& Lanes::choose(const Step& step, std::span<const Step* const> before) {
    Lane* latest = nullptr;
    std::uint64_t needed_position = 0;
    Lane* chain = nullptr;
    for (const Step* earlier : before) {
        if (earlier->device != step.device || earlier->route != step.route) {
            continue;
        }
        Lane& lane = lanes_[number(earlier->lane)];
        if (latest == nullptr || lane.last_turn > latest->last_turn) {
            latest = &lane;
            needed_position = earlier->position;
        }
        if (earlier->position >= lane.last_long_step &&
            (chain == nullptr || lane.last_turn > chain->last_turn)) {
            chain = &lane;
        }
    }
    if (latest != nullptr && !latest->may_idle_after(needed_position) &&
        gains_nothing_from_forking(step, before.size())) {
        return *latest;
    }
    if (Lane* followed = chain != nullptr ? chain : stream_for(step)) {
        return *followed;
    }
    // A second lane would cost a mark, and a wait where the two meet again.
    if (Lane& last = lanes_[number(last_assigned_)];
        latest == nullptr && last.device == step.device && last.route == step.route &&
        last.load() > 0 &&
        ((last.ended >= last.last_lasting_step && is_short(step)) ||
         (last.ends_saturated && !last.may_idle_after(0) && saturates(step)))) {
        return last;
    }
    Lane& idlest = least_loaded(lanes_for(step), step);
    const bool saves_an_event = latest != nullptr &&
                                !would_await_task(step, *latest, needed_position) &&
                                idlest.load() > 0 && latest->load() <= idlest.load() + 1;
    return saves_an_event ? *latest : idlest;
}

void Lanes::assign(Step& step, std::span<const Step* const> before) {
    // A step behind a task takes its turn at slabs only when that is over.
    const SlabUses uses =
        step.behind.task == StepId::None ? slab_uses_of(step, devices_) : SlabUses();
    Lane* const with_slab = lane_with_slab(step, uses);
    Lane& lane = with_slab != nullptr ? *with_slab : choose(step, before);
    lane.last_turn = ++turn_;
    step.position = ++lane.assigned;
    step.lane = static_cast<LaneIndex>(&lane - lanes_.data());
    for (const SlabUse& use : uses) {
        if (use.writes) {
            slab_writers_[use.slab] = {step.lane, step.position};
        }
    }
    last_assigned_ = step.lane;
    lane.ends_saturated = saturates(step);
    const auto is_beside = [&](const Step* earlier) { return earlier->lane != step.lane; };
    if (!is_instant(step, devices_[step.device].pace) || std::ranges::any_of(before, is_beside)) {
        lane.last_lasting_step = step.position;
    }
    const auto is_slow_beside = [&](const Step* earlier) {
        return is_beside(earlier) && (earlier->is_slow || earlier->behind.slow != StepId::None);
    };
    if (step.behind.task != StepId::None || std::ranges::any_of(before, is_slow_beside) ||
        (step.is_slow && !gains_nothing_from_forking(step, 0))) {
        lane.last_idling_step = step.position;
    }
    if (step.behind.task != StepId::None) {
        lane.last_step_behind_task = step.position;
    }
    if (!is_short(step)) {
        lane.last_long_step = step.position;
        lane.ends_with_share = is_share(step);
    }
}

void Lanes::note_ended(const Step& step) { lanes_[number(step.lane)].ended = step.position; }

} // namespace clmulti::detail
