#include "schedule/order/window.hpp"

#include "common/prefetch.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

/// The rows of a rectangle each miss the cache twice, which they can all do at once.
[[gnu::noinline]] void prefetch_hazards(std::span<const Touch> touches) {
    for (const Touch& touch : touches) {
        prefetch_to_read(touch.replica->hazards.first_stop(touch.range));
    }
    for (const Touch& touch : touches) {
        prefetch_to_read(touch.replica->hazards.second_stop(touch.range));
    }
}

} // namespace

Step* Window::find(StepId id) const {
    return id >= ledger_.next_id() ? steps_[number(id) - number(ledger_.next_id())].get()
                                   : ledger_.find(id);
}

inline void Window::gather(const Uses& uses, const Touch& touch, bool carries_data) {
    const bool on_host = touch.by_host || touch.replica->storage.place.is_host();
    const StepId oldest = ledger_.oldest_id();
    if (uses.writer >= oldest || ledger_.has_failures()) {
        need({uses.writer, touch.replica->id, touch.parameter, carries_data, on_host});
        if (uses.written_by_launch && uses.writer >= oldest) {
            waiting_parameter_ = touch.parameter;
        }
    }
    if (touch.mode == Mode::Read) {
        return;
    }
    for (const StepId reader : uses.readers) {
        if (reader >= oldest) {
            need({reader, touch.replica->id, touch.parameter, false, on_host});
            waiting_parameter_ = touch.parameter;
        }
    }
}

void Window::gather(std::span<const Touch> touches) {
    needs_.clear();
    level_ = 0;
    waiting_parameter_ = no_parameter;
    if (spoiled_by_) {
        spoiled_by_.reset();
    }
    task_ = StepId::None;
    constexpr std::size_t many_touches = 8;
    if (touches.size() >= many_touches) {
        prefetch_hazards(touches);
    }
    for (const Touch& touch : touches) {
        const auto visit = [&](const Uses& uses) {
            gather(uses, touch, touch.mode != Mode::Overwrite);
        };
        // Once something has failed, or while a task may, it matters exactly whose bytes are read.
        if (touch.mode == Mode::Read && !has_failure_or_task()) {
            touch.replica->hazards.for_each_to_read(touch.range, touch.stripes, visit);
        } else {
            touch.replica->hazards.for_each(touch.range, touch.stripes, visit);
        }
        if (touch.replica->is_plain()) {
            gather(touch.replica->exclusive, touch, false);
        }
    }
}

void Window::need(Need need) {
    if (need.step >= ledger_.next_id()) {
        const Step& earlier = *steps_[number(need.step) - number(ledger_.next_id())];
        level_ = std::max(level_, earlier.level + 1);
        if (need.data && earlier.failure) {
            spoiled_by_ = earlier.failure;
        }
    } else if (need.data && ledger_.has_failures() && !spoiled_by_) {
        spoiled_by_ = ledger_.failure_of(need.step);
    }
    if (need.step >= ledger_.oldest_id()) {
        needs_.push_back(need);
        if (latest_task_ >= ledger_.oldest_id()) {
            follow_task_of(need.step);
        }
    }
}

[[gnu::noinline]] void Window::follow_task_of(StepId step) {
    const Step* earlier = find(step);
    if (earlier != nullptr && find(earlier->task) != nullptr) {
        task_ = std::max(task_, earlier->task);
    }
}

Step& Window::open(Route route, DeviceIndex device, std::shared_ptr<Work> work) {
    Step& step = *steps_.emplace_back(std::make_unique<Step>());
    step.id = advanced(ledger_.next_id(), steps_.size() - 1);
    step.route = route;
    step.device = device;
    step.work = std::move(work);
    step.level = level_;
    step.failure = spoiled_by_;
    step.task = task_;
    if (std::holds_alternative<HostWork>(step.work->what) ||
        std::holds_alternative<NativeWork>(step.work->what)) {
        step.task = latest_task_ = step.id;
    }
    if (ledger_.find(gate_) != nullptr) {
        step.needs.push_back({.step = gate_, .data = true});
    }
    working_steps_ += route != Route::Nowhere ? 1 : 0;
    return step;
}

Step* Window::sole_predecessor() const {
    Step* newest = steps_.empty() ? nullptr : steps_.back().get();
    if (newest == nullptr || level_ != newest->level + 1 || spoiled_by_ || newest->failure) {
        return nullptr;
    }
    const auto is_covered = [&](const Need& need) {
        return need.step == newest->id ||
               std::any_of(newest->needs.begin(), newest->needs.end(), [&](const Need& known) {
                   return known.step == need.step && (known.data || !need.data);
               });
    };
    // Links fail together, so the command must be one that would fail with it anyway.
    const auto uses_it = [&](const Need& need) { return need.step == newest->id && need.data; };
    return std::ranges::any_of(needs_, uses_it) && std::ranges::all_of(needs_, is_covered)
               ? newest
               : nullptr;
}

[[gnu::noinline]] void Window::extend(Step& step, std::span<const Touch> touches) {
    if (step.level < sharable_.size() && !sharable_[step.level].empty() &&
        sharable_[step.level].back() == &step) {
        sharable_[step.level].pop_back();
    }
    has_chain_ = true;
    ++working_steps_;
    record(step.id, true, touches);
}

void Window::share(Step& step) {
    if (step.failure) {
        return;
    }
    if (sharable_.size() <= step.level) {
        sharable_.resize(step.level + 1);
    }
    sharable_[step.level].push_back(&step);
}

void Window::commit(Step& step, std::span<const Touch> touches) {
    for (const Need& need : needs_) {
        RecentNeed& slot =
            recent_needs_[(17 * number(step.id) + number(need.step)) % recent_needs_.size()];
        if (slot.of != step.id || slot.step != need.step || (need.data && !slot.data) ||
            need.on_host) {
            slot = {step.id, need.step, need.data};
            step.needs.push_back(need);
        }
    }
    record(step.id, step.launches() != nullptr, touches);
}

void Window::record(StepId step, bool is_launch, std::span<const Touch> touches) {
    for (const Touch& touch : touches) {
        Replica& replica = *touch.replica;
        if (touch.mode == Mode::Read) {
            replica.hazards.read(touch.range, touch.stripes, step, ledger_);
            if (replica.is_plain()) {
                replica.exclusive.read(step, ledger_);
            }
        } else {
            replica.hazards.write(touch.range, touch.stripes, step, is_launch, ledger_);
            if (!replica.written.is_linked()) {
                written_.push_back(replica);
            }
            if (replica.is_plain()) {
                replica.exclusive.write(step, is_launch);
            }
        }
    }
}

Step& Window::join(std::span<const StepId> steps) {
    gather({});
    for (const StepId step : steps) {
        need({.step = step, .data = true});
    }
    Step& joined = open(Route::Nowhere, the_host, make_work(Join{.spans_needs = true}));
    commit(joined, {});
    return joined;
}

ClosedWindow Window::take_back() {
    recent_needs_ = {};
    return close();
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
    sharable_.clear();
    has_chain_ = false;
    steps_.reserve(closed.steps.size());
    working_steps_ = 0;
    return closed;
}

} // namespace clmulti::detail
