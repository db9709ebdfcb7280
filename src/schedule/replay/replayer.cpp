#include "schedule/replay/replayer.hpp"

#include "common/prefetch.hpp"

namespace clmulti::detail {
namespace {

const Launch& launch_in(const Command& command) { return *std::get_if<Launch>(&command.action); }

/// Whether the command is planned as the known launch was, whatever its argument values.
inline bool is_planned_alike(const Command& known, const Command& command) {
    const auto* launch = std::get_if<Launch>(&command.action);
    const Launch& model = launch_in(known);
    return launch != nullptr && launch->kernel == model.kernel && launch->effort == model.effort &&
           !launch->share && command.device == known.device &&
           is_same_range(launch->range, model.range) &&
           std::ranges::equal(command.access_span(), known.access_span());
}

inline void take_values(Repeat& repeat, std::size_t position, const Command& command) {
    const auto& words = launch_in(command).words;
    set_words(repeat.graph, position, 0, {words.data(), words.size()});
}

/// A graph starts and ends as one. So it must be as brief as one step may be, and must not be
/// launches that would rather overlap on many queues.
bool is_worth_replaying(const GraphPlan& plan) {
    constexpr std::size_t launches_per_step = 64;
    double seconds = 0;
    for (const StepTemplate& step : plan.steps) {
        const Launches& launches = std::get<Launches>(*step.work);
        seconds += launches.company == Company::Brief ? launches.seconds() : HUGE_VAL;
    }
    return seconds <= longest_brief_step &&
           plan.steps.size() <= 1 + plan.rows.size() / launches_per_step;
}

} // namespace

bool Replayer::hold(const Command& command) {
    if (held_ == 0) {
        candidates_ = repeats_.beginning_with(command);
        return candidates_ != nullptr && begin(command);
    }
    const auto goes_on = [&](const Repeat& repeat) {
        return repeat.size() > held_ && is_planned_alike(repeat.graph.commands[held_], command);
    };
    if (!goes_on(followed()) && !follow_another(goes_on)) {
        if (repeatable_launch(command) != nullptr) {
            plan_one_by_one();
        } else {
            let_go();
        }
        return hold(command);
    }
    constexpr std::size_t prefetch_distance = 4;
    if (held_ + prefetch_distance < followed().size()) {
        for_each_line_of(followed().graph.commands[held_ + prefetch_distance], prefetch_to_read);
    }
    take_values(followed(), held_++, command);
    return true;
}

[[gnu::noinline]] bool Replayer::begin(const Command& command) {
    if (planner_.window.may_meet_failure() || planner_.window.has_obstacles()) {
        return false;
    }
    for (candidate_ = 0; candidate_ < candidates_->size(); ++candidate_) {
        GraphState& graph = followed().graph;
        if (!is_planned_alike(graph.commands.front(), command)) {
            continue;
        }
        device_ = graphs_.prepare_at_home(graph);
        if (device_ == the_host) {
            continue;
        }
        if (!is_worth_replaying(*graph.plan)) {
            repeats_.forget(followed());
            return false;
        }
        take_values(followed(), held_++, command);
        return true;
    }
    return false;
}

/// Hands the held launches to a later candidate that begins with them all.
template <class Predicate> [[gnu::noinline]] bool Replayer::follow_another(const Predicate& suits) {
    const auto held = std::span(followed().graph.commands).first(held_);
    for (std::size_t other = candidate_ + 1; other < candidates_->size(); ++other) {
        Repeat& repeat = *(*candidates_)[other];
        if (suits(repeat) &&
            std::equal(held.begin(), held.end(), repeat.graph.commands.begin(), is_planned_alike) &&
            graphs_.prepare_at_home(repeat.graph) == device_ &&
            is_worth_replaying(*repeat.graph.plan)) {
            for (std::size_t position = 0; position < held_; ++position) {
                take_values(repeat, position, held[position]);
            }
            candidate_ = other;
            return true;
        }
    }
    return false;
}

void Replayer::note_started(const Step& step, double now) {
    if (const Launches* launches = step.launches()) {
        busy_until_ =
            std::max(busy_until_, now) + std::min(launches->seconds(), longest_brief_step);
        backlog_ = busy_until_ - now;
    }
}

void Replayer::replay() {
    GraphState& graph = followed().graph;
    // Queueing behind brief work holds it up no more than sharing a step with that would. But a
    // recorded graph may have been just before it, and need not be brief.
    const bool may_queue =
        backlog_ < longest_brief_step && (planner_.window.last_deferred() == last_replay_ ||
                                          planner_.window.last_deferred() == StepId::None);
    last_replay_ = graphs_.add_prepared_run(graph, may_queue);
    placement_.note_planned(graph);
    // The plan's steps were opened in order, just before the join that ends them.
    const StepId first{number(last_replay_) - graph.plan->steps.size()};
    for (const GraphPlan::Row& row : graph.plan->rows) {
        planner_.window.end_ticket(advanced(first, row.step));
    }
    stats_.replayed_launches += held_;
    repeats_.note(followed());
    held_ = 0;
}

[[gnu::noinline]] void Replayer::let_go() {
    if (held_ == 0) {
        return;
    }
    const auto is_whole = [&](const Repeat& repeat) { return repeat.size() == held_; };
    // Steps may have ended since the launches were taken, and only planning finds what one spoils.
    if (!planner_.window.may_meet_failure() && (is_whole(followed()) || follow_another(is_whole))) {
        replay();
    } else {
        plan_one_by_one();
    }
}

[[gnu::noinline]] void Replayer::plan_one_by_one() {
    const std::span commands(followed().graph.commands);
    for (const Command& command : commands.first(std::exchange(held_, 0))) {
        const Step& step = *planner_.plan_resident_launch(command, device_);
        placement_.note_planned(command, step);
        planner_.window.end_ticket(step.id);
        repeats_.note(command);
    }
}

void Replayer::forget(const BufferState& buffer) {
    if (buffer.may_be_in_repeat) {
        let_go();
        repeats_.forget(buffer);
    }
}

} // namespace clmulti::detail
