#include "schedule/order/ledger.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

template <class Id> Interval just(Id id) { return {number(id), number(id) + 1}; }

} // namespace

std::vector<Step*> Ledger::admit(ClosedWindow window) {
    // A window with no ticket, made of a group's first steps or of releases, needs no record.
    const bool has_counters = !window.step_of_ticket.empty() && !window.steps.empty();
    if (has_counters) {
        live_tickets_ += window.step_of_ticket.size();
        wear_ += window.step_of_ticket.size();
        windows_[window.first_ticket] = {std::move(window.step_of_ticket), window.steps.size()};
    }
    wear_ += window.steps.size();
    next_id_ = advanced(next_id_, window.steps.size());
    steps_.resize(steps_.size() + window.steps.size());
    live_steps_ += window.steps.size();
    std::vector<Step*> with_work;
    with_work.reserve(window.steps.size());
    std::vector<Step*> joins;
    for (std::unique_ptr<Step>& owner : window.steps) {
        Step& step = *owner;
        step.window = has_counters ? std::optional(window.first_ticket) : std::nullopt;
        link(step);
        live_copies_ += step.copied_launches;
        steps_[number(step.id) - number(oldest_id_)] = std::move(owner);
        (step.route == Route::Nowhere ? joins : with_work).push_back(&step);
    }
    for (Step* join : joins) {
        end(*join);
    }
    return with_work;
}

void Ledger::link(Step& step) {
    merge_needs(step.needs);
    before_.clear();
    for (Need& need : step.needs) {
        if (need.data && has_failures_ && !step.failure) {
            step.failure = failure_of(need.step);
        }
        Step* earlier = find(need.step);
        if (earlier == nullptr) {
            need.step = StepId::None;
            continue;
        }
        need.through_join = step.route == Route::Nowhere || earlier->route == Route::Nowhere;
        earlier->successors.push_back(need);
        earlier->successors.back().step = step.id;
        add_wait(step, need, *earlier);
    }
    step.needs.erase(std::remove_if(step.needs.begin(), step.needs.end(),
                                    [](const Need& need) { return need.step == StepId::None; }),
                     step.needs.end());
    has_failures_ |= step.failure != nullptr;
    step.unretired_needs = step.needs.size();
    if (step.route == Route::KernelLane || step.route == Route::UploadLane ||
        step.route == Route::DownloadLane) {
        lanes_.assign(step, before_);
    }
}

void Ledger::add_wait(Step& step, const Need& need, const Step& earlier, bool is_behind_join) {
    if (earlier.route == Route::Nowhere) {
        for (Need inner : earlier.waits) {
            if (const Step* behind = find(inner.step)) {
                inner.on_host |= need.on_host;
                add_wait(step, inner, *behind, true);
            }
        }
        return;
    }
    // A step's own needs are distinct, but those behind joins may repeat.
    const bool may_repeat = earlier.lane != LaneIndex::None || is_behind_join;
    for (std::size_t i = 0; may_repeat && i < before_.size(); ++i) {
        if (before_[i] == &earlier ||
            (earlier.lane != LaneIndex::None && before_[i]->lane == earlier.lane)) {
            step.waits[i].on_host |= need.on_host;
            if (earlier.position > before_[i]->position) {
                step.waits[i].step = earlier.id;
                before_[i] = &earlier;
            }
            return;
        }
    }
    step.waits.push_back(need);
    before_.push_back(&earlier);
}

void Ledger::fail(Step& step, const FailurePtr& failure) {
    has_failures_ = true;
    std::vector<Step*> spoiled{&step};
    while (!spoiled.empty()) {
        Step& next = *spoiled.back();
        spoiled.pop_back();
        if (next.failure) {
            continue;
        }
        next.failure = failure;
        for (const Need& successor : next.successors) {
            if (successor.data) {
                spoiled.push_back(find(successor.step));
            }
        }
    }
}

void Ledger::end(Step& step, FailurePtr failure) {
    step.ended = true;
    step.own_failure = std::move(failure);
    if (step.lane != LaneIndex::None) {
        lanes_.note_ended(step);
    }
    if (step.unretired_needs == 0) {
        retire_from(step);
    }
}

void Ledger::retire_from(Step& first) {
    boost::container::small_vector<Step*, 8> ready{&first};
    while (!ready.empty()) {
        Step& step = *ready.back();
        ready.pop_back();
        record_outcome(step);
        for (const Need& link : step.successors) {
            Step& successor = *find(link.step);
            if (step.failure && successor.issued && !successor.likely_cause) {
                successor.likely_cause = step.failure;
            }
            if (--successor.unretired_needs > 0) {
                continue;
            }
            if (successor.ended) {
                ready.push_back(&successor);
            } else if (successor.issued && on_unblocked) {
                on_unblocked(successor);
            }
        }
        if (on_retire) {
            on_retire(step);
        }
        if (step.window) {
            leave_window(*step.window);
        }
        live_copies_ -= step.copied_launches;
        steps_[number(step.id) - number(oldest_id_)].reset();
        --live_steps_;
        ++retired_steps_;
    }
    while (!steps_.empty() && !steps_.front()) {
        steps_.pop_front();
        oldest_id_ = advanced(oldest_id_, 1);
    }
}

void Ledger::record_outcome(Step& step) {
    if (step.own_failure) {
        fail(step, step.likely_cause ? step.likely_cause : step.own_failure);
    }
    if (!step.failure) {
        return;
    }
    constexpr std::uint64_t wear_of_a_failure = 16;
    wear_ += wear_of_a_failure;
    failed_steps_.insert({just(step.id), step.failure});
    if (!std::exchange(step.failure->listed, true)) {
        while (!unseen_.empty() && unseen_.back()->seen) {
            unseen_.pop_back();
        }
        if (unseen_.empty() || unseen_.back() != step.failure) {
            unseen_.push_back(step.failure);
        }
    }
}

void Ledger::leave_window(Ticket first_ticket) {
    const auto window = windows_.find(first_ticket);
    if (--window->second.live_steps > 0) {
        return;
    }
    const std::vector<StepId>& steps = window->second.step_of_ticket;
    for (std::size_t i = 0; has_failures_ && i < steps.size(); ++i) {
        if (FailurePtr failure = failure_of(steps[i])) {
            failed_tickets_.insert({just(advanced(first_ticket, i)), std::move(failure)});
        }
    }
    live_tickets_ -= steps.size();
    windows_.erase(window);
}

StepId Ledger::step_of(Ticket ticket) const {
    const auto after = windows_.upper_bound(ticket);
    if (after == windows_.begin()) {
        return StepId::None;
    }
    const auto& [first, window] = *std::prev(after);
    const std::size_t index = number(ticket) - number(first);
    return index < window.step_of_ticket.size() ? window.step_of_ticket[index] : StepId::None;
}

Step* Ledger::find(Ticket ticket) const { return find(step_of(ticket)); }

[[gnu::noinline]] FailurePtr Ledger::failure_of(StepId id) const {
    const Step* step = find(id);
    return step != nullptr ? step->failure : failure_in(failed_steps_, just(id));
}

FailurePtr Ledger::failure_of(Ticket ticket) const {
    if (!remembers_failures()) {
        return nullptr;
    }
    const StepId step = step_of(ticket);
    return step != StepId::None ? failure_of(step) : failure_in(failed_tickets_, just(ticket));
}

FailurePtr Ledger::take_unseen_failure() {
    while (!unseen_.empty()) {
        FailurePtr failure = std::move(unseen_.front());
        unseen_.pop_front();
        if (!std::exchange(failure->seen, true)) {
            return failure;
        }
    }
    return nullptr;
}

std::size_t Ledger::forget_failures_except(ByteSet steps, const ByteSet& tickets) {
    for (const auto& [first, window] : windows_) {
        for (const StepId step : window.step_of_ticket) {
            if (failure_in(failed_steps_, just(step))) {
                steps.add(just(step));
            }
        }
    }
    const ByteSet all(Interval(0, UINT64_MAX));
    boost::icl::erase(failed_steps_, all - steps);
    boost::icl::erase(failed_tickets_, all - tickets);
    std::erase_if(unseen_, [](const FailurePtr& failure) { return failure->seen; });
    has_failures_ = !failed_steps_.empty() || std::ranges::any_of(steps_, [](const auto& step) {
        return step && (step->failure || step->own_failure);
    });
    return live_tickets_ + steps_.size() + failed_steps_.iterative_size() +
           failed_tickets_.iterative_size() + tickets.iterative_size() + unseen_.size();
}

bool Ledger::is_history(Stamp stamp) const {
    const StepId step = step_in(stamp);
    return step < next_id_ && find(step) == nullptr && !(has_failures_ && failure_of(step));
}

[[gnu::noinline]] void Ledger::prune(Readers& readers) const {
    constexpr std::size_t short_list = 16;
    // Of one step's readers the deepest stands for all.
    std::size_t unfinished = 0;
    for (const Stamp reader : readers) {
        const StepId step = step_in(reader);
        if (unfinished > 0 && step_in(readers[unfinished - 1]) == step) {
            readers[unfinished - 1] = std::max(readers[unfinished - 1], reader);
        } else if (step >= next_id_ || find(step) != nullptr) {
            readers[unfinished++] = reader;
        }
    }
    readers.resize(unfinished);
    if (readers.size() < short_list) {
        return;
    }
    boost::container::small_vector<const Step*, 16> last_of_lane;
    std::size_t kept = 0;
    for (const Stamp reader : readers) {
        const Step* step = find(step_in(reader));
        if (step == nullptr || step->lane == LaneIndex::None) {
            readers[kept++] = reader;
            continue;
        }
        const auto rival = std::ranges::find(last_of_lane, step->lane, &Step::lane);
        if (rival == last_of_lane.end()) {
            last_of_lane.push_back(step);
        } else if ((*rival)->position < step->position) {
            *rival = step;
        }
    }
    readers.resize(kept);
    for (const Step* step : last_of_lane) {
        readers.push_back(stamp_of(step->id));
    }
    if (!std::is_sorted(readers.begin(), readers.end())) {
        std::sort(readers.begin(), readers.end());
    }
    readers.erase(std::unique(readers.begin(), readers.end()), readers.end());
}

} // namespace clmulti::detail
