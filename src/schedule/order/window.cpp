#include "schedule/order/window.hpp"

#include <algorithm>

namespace clmulti::detail {

Step* Window::find(StepId id) const {
    return id >= ledger_.next_id() ? steps_[number(id) - number(ledger_.next_id())].get()
                                   : ledger_.find(id);
}

inline void Window::add_conflicts(Dependencies& dependencies, const Uses& uses, const Touch& touch,
                                  bool carries_data) const {
    const bool on_host = touch.by_host || touch.replica->storage.place.is_host();
    const StepId oldest = ledger_.oldest_id();
    if (const StepId writer = step_in(uses.writer); writer >= oldest || ledger_.has_failures()) {
        add(dependencies, {writer, touch.replica->id, touch.parameter, carries_data, on_host},
            depth_in(uses.writer));
        dependencies.follows_launch |= uses.written_by_launch && writer >= oldest;
    }
    if (touch.mode == Mode::Read) {
        return;
    }
    for (const Stamp reader : uses.readers) {
        if (step_in(reader) >= oldest) {
            add(dependencies, {step_in(reader), touch.replica->id, touch.parameter, false, on_host},
                depth_in(reader));
            dependencies.follows_launch = true;
        }
    }
}

Dependencies Window::dependencies_of(std::span<const Touch> touches) {
    if (!deferred_.empty()) {
        record_deferred();
    }
    return recorded_dependencies_of(touches);
}

Dependencies Window::dependencies_behind_deferred(std::span<const Touch> touches) {
    Dependencies dependencies = latest_recorded_ >= ledger_.oldest_id()
                                    ? recorded_dependencies_of(touches)
                                    : Dependencies();
    add(dependencies, {.step = last_deferred(), .data = true});
    return dependencies;
}

inline Dependencies Window::recorded_dependencies_of(std::span<const Touch> touches) const {
    Dependencies dependencies;
    for (const Touch& touch : touches) {
        const auto visit = [&](const Uses& uses) {
            add_conflicts(dependencies, uses, touch, touch.mode != Mode::Overwrite);
        };
        // Once something has failed, or while a task may, it matters exactly whose bytes are read.
        if (touch.mode == Mode::Read && !has_failure_or_task()) {
            touch.replica->hazards.for_each_to_read(touch.range, touch.stripes, visit);
        } else {
            touch.replica->hazards.for_each(touch.range, touch.stripes, visit);
        }
        if (touch.replica->is_plain()) {
            add_conflicts(dependencies, touch.replica->exclusive, touch, false);
        }
    }
    return dependencies;
}

void Window::add(Dependencies& dependencies, Need need, std::uint32_t depth) const {
    if (need.step >= ledger_.next_id()) {
        Step& earlier = *steps_[number(need.step) - number(ledger_.next_id())];
        if (earlier.level >= dependencies.level) {
            dependencies.level = earlier.level + 1;
            dependencies.deepest = &earlier;
            dependencies.depth = depth + 1;
        } else if (&earlier == dependencies.deepest) {
            dependencies.depth = std::max(dependencies.depth, depth + 1);
        } else if (earlier.level + 1 == dependencies.level) {
            dependencies.deepest = nullptr;
        }
        if (need.data && earlier.failure) {
            dependencies.spoiled_by = earlier.failure;
        }
    } else if (need.data && ledger_.has_failures() && !dependencies.spoiled_by) {
        dependencies.spoiled_by = ledger_.failure_of(need.step);
    }
    if (need.step < ledger_.oldest_id()) {
        return;
    }
    if (!dependencies.needs.empty() && dependencies.needs.back().step == need.step) {
        dependencies.needs.back().data |= need.data;
        dependencies.needs.back().on_host |= need.on_host;
        return;
    }
    dependencies.needs.push_back(need);
    if (has_obstacles()) {
        add_obstacles(dependencies.behind, need.step);
    }
}

[[gnu::noinline]] void Window::add_obstacles(Obstacles& obstacles, StepId step) const {
    if (Step* earlier = find(step)) {
        if (has_outdated_obstacle(*earlier)) {
            renew_obstacles(*earlier);
        }
        pass_on_obstacles(*earlier, obstacles);
    }
}

/// Whether one of the step's obstacles has retired ahead of older steps. One of those may still be
/// in its way.
bool Window::has_outdated_obstacle(const Step& step) const {
    const auto is_outdated = [&](StepId id) {
        return id > ledger_.oldest_id() && find(id) == nullptr;
    };
    return is_outdated(step.behind.task) || (!step.is_slow && is_outdated(step.behind.slow));
}

void Window::pass_on_obstacles(const Step& earlier, Obstacles& obstacles) const {
    const auto if_unfinished = [&](StepId id) { return find(id) != nullptr ? id : StepId::None; };
    obstacles.task = std::max(obstacles.task, if_unfinished(earlier.behind.task));
    obstacles.slow =
        std::max(obstacles.slow, earlier.is_slow ? earlier.id : if_unfinished(earlier.behind.slow));
}

/// Finds them afresh from the step's needs, whose own are renewed first. A chain of those may be
/// too long for recursion.
void Window::renew_obstacles(Step& step) const {
    for (SmallVector<Step*, 8> open{&step}; !open.empty();) {
        Step& next = *open.back();
        Obstacles found{.task = next.behind.task == next.id ? next.id : StepId::None};
        for (const Need& need : next.needs) {
            if (Step* earlier = find(need.step)) {
                pass_on_obstacles(*earlier, found);
                if (has_outdated_obstacle(*earlier)) {
                    open.push_back(earlier);
                }
            }
        }
        if (open.back() == &next) {
            next.behind = found;
            open.pop_back();
        }
    }
}

[[gnu::noinline]] bool Window::has_same_needs(const Step& step,
                                              const Dependencies& dependencies) const {
    const auto is_among = [](const auto& needs, const Need& need) {
        return std::ranges::any_of(needs, [&](const Need& other) {
            return other.step == need.step && (other.data || !need.data);
        });
    };
    // A command that uses the step's results has all of the step's needs through it.
    const bool uses_step = is_among(dependencies.needs, {.step = step.id, .data = true});
    return std::ranges::all_of(dependencies.needs,
                               [&](const Need& need) {
                                   return need.step == step.id || is_among(step.needs, need);
                               }) &&
           (uses_step || std::ranges::all_of(step.needs, [&](const Need& need) {
                return need.step == gate_ || is_among(dependencies.needs, need);
            }));
}

Step& Window::open(Route route, DeviceIndex device, std::shared_ptr<Work> work,
                   const Dependencies& dependencies) {
    Step& step = *steps_.emplace_back(std::make_unique<Step>());
    step.id = advanced(ledger_.next_id(), steps_.size() - 1);
    step.route = route;
    step.device = device;
    step.work = std::move(work);
    step.level = dependencies.level;
    step.failure = dependencies.spoiled_by;
    step.behind = dependencies.behind;
    if (std::holds_alternative<HostWork>(*step.work) ||
        std::holds_alternative<NativeWork>(*step.work)) {
        step.behind.task = latest_task_ = latest_obstacle_ = step.id;
    }
    if (gate() != StepId::None) {
        step.needs.push_back({.step = gate_, .data = !dependencies.is_upkeep});
    }
    commands_ += route != Route::Nowhere && step.launches() == nullptr ? 1 : 0;
    return step;
}

StepId Window::gate_if_needed() {
    if (find(gate_) == nullptr) {
        const FailurePtr failure = ledger_.failure_of(gate_);
        gate_ = failure && !failure->seen ? gate_ : StepId::None;
    }
    return gate_;
}

void Window::share(Step& step) {
    if (!step.failure) {
        shared_.resize(std::max<std::size_t>(shared_.size(), step.level + 1));
        shared_[step.level].push_back(&step);
    }
}

void Window::note_slow(Step& step) {
    step.is_slow = true;
    latest_obstacle_ = std::max(latest_obstacle_, step.id);
}

void Window::commit(Step& step, const Dependencies& dependencies, std::span<const Touch> touches,
                    std::uint32_t depth) {
    for (const Need& need : dependencies.needs) {
        if (need.step == step.id) {
            continue;
        }
        RecentNeed& slot =
            recent_needs_[(17 * number(step.id) + number(need.step)) % recent_needs_.size()];
        if (slot.of != step.id || slot.step != need.step || (need.data && !slot.data) ||
            need.on_host) {
            slot = {step.id, need.step, need.data};
            step.needs.push_back(need);
        }
    }
    record(stamp_of(step.id, depth), step.launches() != nullptr, touches);
}

Step& Window::add_step(Route route, DeviceIndex device, std::shared_ptr<Work> work,
                       const Dependencies& dependencies, std::span<const Touch> touches) {
    Step& step = open(route, device, std::move(work), dependencies);
    commit(step, dependencies, touches);
    return step;
}

void Window::record(Stamp stamp, bool is_launch, std::span<const Touch> touches) {
    if (!touches.empty()) {
        latest_recorded_ = std::max(latest_recorded_, step_in(stamp));
    }
    for (const Touch& touch : touches) {
        Replica& replica = *touch.replica;
        if (touch.mode == Mode::Read) {
            replica.hazards.read(touch.range, touch.stripes, stamp, ledger_);
            if (replica.is_plain()) {
                replica.exclusive.read(stamp, ledger_);
            }
            continue;
        }
        replica.hazards.write(touch.range, touch.stripes, stamp, is_launch, ledger_);
        if (replica.is_plain()) {
            replica.exclusive.write(stamp, is_launch);
        }
        if (!replica.written.is_linked()) {
            written_.push_back(replica);
        }
    }
}

[[gnu::noinline]] void Window::record_deferred() {
    for (const auto& [step, touches] : std::exchange(deferred_, {})) {
        if (!ledger_.is_history(stamp_of(step))) {
            record(stamp_of(step), true, *touches);
        }
    }
}

void Window::defer(StepId step, std::shared_ptr<const std::vector<Touch>> touches) {
    std::erase_if(deferred_, [&](const Deferred& each) {
        return each.touches == touches || ledger_.is_history(stamp_of(each.step));
    });
    deferred_.push_back({step, std::move(touches)});
}

Step& Window::join(std::span<const StepId> steps) {
    Dependencies dependencies = dependencies_of({});
    for (const StepId step : steps) {
        add(dependencies, {.step = step, .data = true});
    }
    return add_step(Route::Nowhere, the_host, make_work(Join{.spans_needs = true}), dependencies);
}

ClosedWindow Window::close() {
    ClosedWindow closed{std::exchange(steps_, {}), first_ticket_,
                        std::exchange(step_of_ticket_, {})};
    // Small transfers come first in their level, so that none queues behind a kernel beside it.
    const auto order = [](const auto& step) {
        return std::tuple(step->level, !step->is_small_transfer(), step->id);
    };
    if (!std::ranges::is_sorted(closed.steps, {}, order)) {
        std::ranges::sort(closed.steps, {}, order);
    }
    first_ticket_ = advanced(first_ticket_, closed.step_of_ticket.size());
    shared_.clear();
    steps_.reserve(closed.steps.size());
    commands_ = 0;
    seconds_ = 0;
    return closed;
}

} // namespace clmulti::detail
