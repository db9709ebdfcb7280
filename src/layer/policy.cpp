#include "layer/policy.hpp"

#include <boost/container_hash/hash.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace clmulti::detail::layer {
namespace {

constexpr std::size_t most_habits = 4096;

/// Deferred commands that pay for changing ways twice.
constexpr std::size_t worthwhile_run = 32;
constexpr std::size_t longest_run_needed = 4096;
constexpr std::size_t most_followers = 3;

/// No driver takes a command faster than this, so only time beyond it counts towards trying one.
constexpr double unbeatable_seconds = 2.5e-6;
/// By way. To start deferring takes memory and a compile, so it waits for a program that lasts.
constexpr std::array seconds_before_first_trial{250e-3, 5e-3};
constexpr double least_patience = 16;
constexpr double most_patience = 256;
/// Forwarding takes no thread and no memory, so deferring must be this much faster.
constexpr double least_gain = 1.03;

} // namespace

void Policy::begin_stretch(const Candidate& first) {
    if (habits_.size() >= most_habits) {
        habits_.clear();
        trial_.reset();
    }
    std::size_t key = last_key_;
    boost::hash_combine(key, first.key);
    habit_ = &habits_[key];
    stretch_ = {};
    if (habit_->may_gain()) {
        if (!habit_->way) {
            habit_->way = habit_->looks_promising ? Defer : Forward;
            habit_->seconds_to_trial = seconds_before_first_trial[*habit_->way];
        }
        last_way_ = trial_ && trial_->is_second_half ? trial_->way : *habit_->way;
        followers_left_ = most_followers;
        stretch_.forward_until = last_way_ == Forward ? 4 * habit_->commands + worthwhile_run : 0;
    } else if (followers_left_ > 0) {
        --followers_left_;
    } else {
        return;
    }
    stretch_.is_deferring = last_way_ == Defer;
    stretch_.is_timed = uses_times();
}

Policy::Verdict Policy::judge_within_stretch(const Candidate& command) {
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
        stretch_.is_timed &= last_way_ == Defer;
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
    if (stretch_.is_timed) {
        note_time(*habit, time - stretch_.began_at);
    }
}

void Policy::note_compiles(std::uint64_t count) {
    if (std::exchange(compiles_, count) == count) {
        return;
    }
    if (trial_ && trial_->way == Forward) {
        trial_->leader->seconds_to_trial = seconds_before_first_trial[Defer];
        trial_.reset();
    }
    for (auto& [key, habit] : habits_) {
        if (habit.way == Forward && habit.looks_promising) {
            habit.way.reset();
            habit.patience = 0;
        }
    }
}

void Policy::note_time(Habit& habit, double seconds) {
    if (!trial_) {
        const double unavoidable =
            habit.way == Defer ? unbeatable_seconds * static_cast<double>(stretch_.commands) : 0;
        habit.seconds_to_trial -= std::max(seconds - unavoidable, 0.0);
        if (habit.way && habit.may_gain() && habit.seconds_to_trial <= 0) {
            trial_ = {.leader = &habit, .way = habit.way == Defer ? Forward : Defer};
        }
        return;
    }
    // Disturbances only add time, and so does moving the data in the first stretch of a half.
    Trial::Timing& timing = trial_->timings[&habit];
    double& best = timing.best[trial_->is_second_half ? 1 : 0];
    best = std::min(best, seconds / static_cast<double>(stretch_.commands));
    timing.commands += trial_->is_second_half ? stretch_.commands : 0;
    trial_->leaders_stretches += &habit == trial_->leader ? 1 : 0;
    ++trial_->stretches;
    trial_->seconds += seconds;
    if (!trial_->is_half_over()) {
        return;
    }
    if (trial_->is_second_half || trial_->timings[trial_->leader].best[0] == Trial::unknown) {
        end_trial();
    } else {
        trial_->is_second_half = true;
        trial_->leaders_stretches = trial_->stretches = 0;
        trial_->seconds = 0;
    }
}

std::array<double, 2> Policy::Trial::totals() const {
    std::array<double, 2> sums{};
    for (const auto& [habit, timing] : timings) {
        if (timing.best[0] != unknown && timing.best[1] != unknown) {
            sums[0] += timing.best[0] * static_cast<double>(timing.commands);
            sums[1] += timing.best[1] * static_cast<double>(timing.commands);
        }
    }
    return sums;
}

bool Policy::Trial::is_half_over() const {
    constexpr std::size_t fewest_stretches = 3;
    constexpr std::size_t most_stretches = 64;
    constexpr double long_enough = 2e-3;
    if (stretches >= most_stretches ||
        (leaders_stretches >= fewest_stretches && seconds >= long_enough)) {
        return true;
    }
    // Forwarding needs no warming up, so a clear loss shows at once.
    const auto [before, after] = totals();
    return way == Forward && after > 1.3 * before + long_enough / 2;
}

void Policy::end_trial() {
    const auto [before, after] = trial_->totals();
    const bool has_won = after > 0 && (trial_->way == Defer ? least_gain * after < before
                                                            : after <= least_gain * before);
    const double cost = std::max(std::abs(trial_->seconds - before), trial_->seconds / 8);
    for (auto& [habit, timing] : trial_->timings) {
        if (habit->way && has_won && timing.commands > 0) {
            habit->way = trial_->way;
        }
        // Deferring gets faster as kernels are fused, so it is tried again sooner.
        habit->patience = habit->way == Defer
                              ? most_patience
                              : std::clamp(2 * habit->patience, least_patience, most_patience);
        habit->seconds_to_trial = habit->patience * cost;
    }
    trial_.reset();
}

} // namespace clmulti::detail::layer
