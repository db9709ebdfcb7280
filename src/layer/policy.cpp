#include "layer/policy.hpp"

#include <boost/container_hash/hash.hpp>

#include <algorithm>

namespace clmulti::detail::layer {
namespace {

constexpr std::size_t most_habits = 4096;

/// Deferred commands that pay for changing ways twice.
constexpr std::size_t worthwhile_run = 32;
constexpr std::size_t longest_run_needed = 4096;

/// No driver takes a command faster than this, so there is nothing to try.
constexpr double unbeatable_seconds = 1.5e-6;
/// The first stretch of a trial also pays for moving the data.
constexpr unsigned trial_stretches = 3;
constexpr double seconds_before_first_trial = 5e-3;
constexpr double least_patience = 4;
constexpr double most_patience = 128;
/// Forwarding takes no thread and no memory, so deferring must be this much faster.
constexpr double least_gain = 1.03;

} // namespace

void Policy::begin_stretch(const Candidate& first, double time) {
    if (habits_.size() >= most_habits) {
        habits_.clear();
    }
    std::size_t key = last_key_;
    boost::hash_combine(key, first.key);
    habit_ = &habits_[key];
    stretch_ = {.began_at = time, .is_typical = habit_->may_gain()};
    if (!habit_->may_gain()) {
        return;
    }
    if (!std::exchange(habit_->has_way, true)) {
        habit_->way = habit_->looks_promising ? Defer : Forward;
        habit_->seconds_to_trial = seconds_before_first_trial;
        habit_->stretches_to_trial = trial_stretches;
    }
    stretch_.is_deferring = habit_->next_way() == Defer;
    stretch_.forward_until = stretch_.is_deferring ? 0 : 4 * habit_->commands + worthwhile_run;
}

Policy::Verdict Policy::judge(const Candidate& command) {
    using Kind = Candidate::Kind;
    if (basis_ == Basis::Nothing) {
        return Verdict::Defer;
    }
    const bool is_small = command.kind == Kind::SmallLaunch;
    if (is_small || command.kind == Kind::LargeLaunch) {
        ++stretch_.launches;
        last_key_ = command.key;
    }
    stretch_.small_launches += is_small ? 1 : 0;
    stretch_.has_large_transfer |= command.kind == Kind::LargeTransfer;
    if (++stretch_.commands <= stretch_.forward_until) {
        return Verdict::FasterForwarded;
    }
    stretch_.run += is_small ? 1 : 0;
    if (!stretch_.is_deferring &&
        (stretch_.run >= stretch_.run_needed || command.kind == Kind::LargeTransfer)) {
        stretch_.is_deferring = true;
        stretch_.is_typical &= stretch_.forward_until == 0;
    }
    if (stretch_.is_deferring) {
        return Verdict::Defer;
    }
    return stretch_.was_interrupted ? Verdict::Interrupted : Verdict::TooFew;
}

void Policy::note_forced() {
    if (const std::size_t deferred = std::exchange(stretch_.deferred, 0); deferred > 0) {
        stretch_.is_deferring = false;
        stretch_.was_interrupted = true;
        stretch_.run_needed = deferred >= worthwhile_run
                                  ? shortest_run
                                  : std::min(2 * stretch_.run_needed, longest_run_needed);
    }
    stretch_.run = 0;
}

void Policy::end_stretch(double time) {
    Habit* const habit = std::exchange(habit_, nullptr);
    if (habit == nullptr) {
        return;
    }
    habit->launches = std::max(stretch_.launches, habit->launches / 2);
    habit->commands = std::max(stretch_.commands, habit->commands / 2);
    habit->has_large_transfer = stretch_.has_large_transfer;
    habit->looks_promising = stretch_.small_launches >= shortest_run || habit->has_large_transfer;
    if (stretch_.is_typical && uses_times()) {
        habit->note_time(time - stretch_.began_at, stretch_.commands);
    }
}

void Policy::Habit::note_time(double seconds, std::size_t count) {
    // Disturbances only add time, so an estimate falls at once and rises slowly.
    const double sample = seconds / static_cast<double>(count);
    double& estimate = seconds_per_command[next_way()];
    estimate = estimate == 0 ? sample : std::min(sample, (3 * estimate + sample) / 4);

    if (trial_left == 0) {
        seconds_to_trial -= seconds;
        stretches_to_trial -= stretches_to_trial > 0 ? 1 : 0;
        if (seconds_to_trial <= 0 && stretches_to_trial == 0 &&
            (way == Forward || estimate > unbeatable_seconds)) {
            trial_left = trial_stretches;
            lost_in_trial = 0;
            seconds_per_command[next_way()] = 0;
        }
        return;
    }
    lost_in_trial += seconds - seconds_per_command[way] * static_cast<double>(count);
    // Forwarding needs no warming up, so one stretch shows a clear loss.
    const bool has_clearly_lost = way == Defer && sample > 2 * seconds_per_command[Defer];
    trial_left = has_clearly_lost ? 0 : trial_left - 1;
    if (trial_left == 0) {
        way = least_gain * seconds_per_command[Defer] < seconds_per_command[Forward] ? Defer
                                                                                     : Forward;
        // Deferring gets faster as kernels are fused, so it is tried again sooner.
        patience =
            way == Defer ? most_patience : std::clamp(2 * patience, least_patience, most_patience);
        seconds_to_trial = patience * std::max(std::abs(lost_in_trial), seconds / 4);
        stretches_to_trial = trial_stretches;
    }
}

} // namespace clmulti::detail::layer
