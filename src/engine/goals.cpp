#include "engine/goals.hpp"

namespace clmulti::detail {

void Goals::post(Goal& goal) {
    const std::scoped_lock lock(mutex_);
    goals_.push_back(&goal);
    ++count_;
    ++looking_;
    update_cut_off();
}

void Goals::withdraw(Goal& goal) {
    const std::scoped_lock lock(mutex_);
    std::erase(goals_, &goal);
    --count_;
    --looking_;
    update_cut_off();
}

void Goals::note_return(Goal& goal) {
    ++looking_;
    goal.is_in_driver = false;
}

void Goals::update_cut_off() {
    Ticket first = no_cut_off;
    for (const Goal* goal : goals_) {
        first = goal->stage < Goal::Stage::Watched ? std::min(first, goal->cut_off) : first;
    }
    if (first != cut_off()) {
        cut_off_.store(first, std::memory_order_relaxed);
    }
}

bool Goals::watch(Ticket planned, bool is_stalled, const Ledger& ledger, Executor& executor) {
    if (!any()) {
        return false;
    }
    bool follows_last_call = false;
    const std::scoped_lock lock(mutex_);
    for (Goal* goal : goals_) {
        if (goal->stage >= Goal::Stage::Watched) {
            continue;
        }
        if (goal->ticket ? *goal->ticket >= planned : goal->cut_off > planned) {
            goal->stage = is_stalled ? Goal::Stage::Stalled : goal->stage.load();
            continue;
        }
        goal->steps_end = ledger.next_id();
        follows_last_call |= goal->cut_off == planned;
        if (!goal->ticket) {
            executor.want_all();
        } else if (Step* step = ledger.find(*goal->ticket)) {
            executor.want(*step);
        }
    }
    return follows_last_call;
}

bool Goals::send_into_driver(Ticket planned, const Ledger& ledger, Executor& executor) {
    if (count_ != 1) {
        return false;
    }
    const std::scoped_lock lock(mutex_);
    Goal* goal = goals_.size() == 1 ? goals_.front() : nullptr;
    if (goal == nullptr || !goal->may_block || goal->is_in_driver ||
        goal->stage != Goal::Stage::Watched || (!goal->ticket && goal->cut_off != planned)) {
        return false;
    }
    goal->events =
        executor.leave_alarms_to_waiter(goal->ticket ? ledger.find(*goal->ticket) : nullptr);
    if (goal->events.empty()) {
        return false;
    }
    --looking_;
    goal->is_in_driver = true;
    return true;
}

bool Goals::settle(const Ledger& ledger) {
    if (!any()) {
        return false;
    }
    const std::scoped_lock lock(mutex_);
    bool any_reached = false;
    for (Goal* goal : goals_) {
        if (goal->steps_end == StepId::None || goal->stage == Goal::Stage::Reached) {
            continue;
        }
        if (goal->ticket ? ledger.find(*goal->ticket) != nullptr
                         : ledger.oldest_id() < goal->steps_end) {
            goal->stage = Goal::Stage::Watched;
            continue;
        }
        if (const FailurePtr failure =
                goal->ticket && !goal->only_asks ? ledger.failure_of(*goal->ticket) : nullptr) {
            failure->seen = true;
            goal->error = failure->error;
        }
        goal->stage = Goal::Stage::Reached;
        any_reached = true;
    }
    update_cut_off();
    return any_reached;
}

void Goals::fail_all(const std::exception_ptr& error) {
    const std::scoped_lock lock(mutex_);
    for (Goal* goal : goals_) {
        if (goal->stage != Goal::Stage::Reached) {
            goal->error = error;
            goal->stage = Goal::Stage::Reached;
        }
    }
    update_cut_off();
}

} // namespace clmulti::detail
