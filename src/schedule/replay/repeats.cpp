#include "schedule/replay/repeats.hpp"

#include "common/hash.hpp"
#include "schedule/replay/graph_plan.hpp"

#include <array>
#include <cmath>

namespace clmulti::detail {
namespace {

/// The length of the runs at each stage. Each run takes a driver launch, during which the caller
/// can make about a hundred calls. But the device cannot begin on a run until all of it has come.
constexpr std::array<std::size_t, 4> run_lengths{16, 64, 256, 1024};
constexpr unsigned last_stage = run_lengths.size() - 1;
/// At the last stage, one launch in this many may end a run that is long enough.
constexpr std::uint64_t launches_per_landmark = 256;
constexpr std::size_t shortest_repeat = 2;

/// Keeping a run costs about as much as planning it this many times.
constexpr std::uint64_t sightings_worth_keeping = 4;
constexpr std::size_t most_sightings = 4096;
constexpr std::size_t most_alike_beginnings = 4;
/// They take about 600 bytes each.
constexpr std::size_t most_known_launches = 65536;

/// Argument values are left out, since a repeat may change them.
std::uint64_t hash_of_launch(const Command& command) {
    const Launch& launch = *std::get_if<Launch>(&command.action);
    std::uint64_t hash =
        stirred(launch.kernel->serial << 32, volume_of(launch.range.global_size()));
    for (const Access& access : command.accesses) {
        hash = stirred(hash, (number(access.buffer->id) << 40) +
                                 3 * std::uint64_t{access.range.begin} + access.range.end);
    }
    return hash;
}

/// Short repeats count for more, so that there are never many.
std::size_t weight_of(const Repeat& repeat) { return std::max<std::size_t>(repeat.size(), 64); }

} // namespace

const Launch* repeatable_launch(const Command& command) {
    const auto* launch = std::get_if<Launch>(&command.action);
    return launch != nullptr && !launch->share && launch->samplers.empty() &&
                   std::isfinite(launch->effort)
               ? launch
               : nullptr;
}

std::uint64_t Repeats::key_of(std::uint64_t first_launch) const {
    return stirred(first_launch, 2 * stage_ + (follows_other_call_ ? 1 : 0));
}

/// Without waits to count from, cuts at fixed lengths would drift through a program's loop. So at
/// the last stage they fall where the run's first launch comes again, or at a *landmark*: a launch
/// picked by its hash.
bool Repeats::ends_before(const Command& command) const {
    const std::size_t usual = run_lengths[stage_];
    if (length_ < usual || stage_ < last_stage) {
        return length_ >= usual;
    }
    const std::uint64_t hash = hash_of_launch(command);
    return hash == first_launch_ || hash % launches_per_landmark == 0 || length_ >= 2 * usual;
}

const Repeats::Known* Repeats::beginning_with(const Command& command) {
    if (repeatable_launch(command) == nullptr) {
        return nullptr;
    }
    if (is_interrupted_) {
        // The other call may be a small copy, which could share a driver launch with both sides.
        begin_anew(stage_, true);
    } else if (ends_before(command)) {
        end_run(false);
        begin_anew(stage_ + 1, false);
    }
    if (length_ > 0 || known_.empty()) {
        return nullptr;
    }
    const auto known = known_.find(key_of(hash_of_launch(command)));
    return known != known_.end() ? &known->second : nullptr;
}

void Repeats::note(const Command& command) {
    const Launch* launch = repeatable_launch(command);
    if (launch == nullptr) {
        is_interrupted_ = true;
        return;
    }
    const std::uint64_t hash = hash_of_launch(command);
    if (length_++ == 0) {
        first_launch_ = hash;
        hash_ = key_of(hash);
        recording_ = wanted_.erase(hash_) > 0 ? std::make_unique<Repeat>() : nullptr;
    }
    hash_ = stirred(hash_, hash);
    if (!recording_) {
        return;
    }
    recording_->graph.commands.push_back(command);
    auto& kernels = recording_->kernels;
    if (std::ranges::count(kernels, launch->kernel, &std::shared_ptr<KernelState>::get) == 0) {
        kernels.push_back(launch->kernel->shared_from_this());
    }
    for (const Access& access : command.accesses) {
        access.buffer->may_be_in_repeat = true;
    }
}

void Repeats::note(Repeat& repeat) {
    repeat.last_use = clock_ += repeat.size();
    begin_anew(stage_ + 1, false);
}

void Repeats::note_wait() {
    if (length_ >= shortest_repeat && !follows_other_call_) {
        end_run(true);
    }
    begin_anew(0, false);
}

void Repeats::begin_anew(unsigned stage, bool follows_other_call) {
    clock_ += std::exchange(length_, 0);
    stage_ = std::min(stage, last_stage);
    follows_other_call_ = follows_other_call;
    is_interrupted_ = false;
    recording_.reset();
}

void Repeats::end_run(bool at_wait) {
    if (sightings_.size() >= most_sightings) {
        sightings_.clear();
        wanted_.clear();
    }
    Sightings& seen = sightings_[hash_];
    const std::uint64_t due = std::max(seen.keep_at, sightings_worth_keeping);
    if (++seen.count >= due && recording_) {
        // If it is still seen here, keeping it did not help, and trying again should be rare.
        seen.keep_at = sightings_worth_keeping * seen.count;
        recording_->ends_at_wait = at_wait;
        keep_recording();
    } else if (seen.count + 1 >= due) {
        wanted_.insert(key_of(first_launch_));
    }
}

void Repeats::keep_recording() {
    forget_if([](const Repeat& each) {
        return std::ranges::any_of(each.kernels,
                                   [](const auto& kernel) { return kernel->is_dropped.load(); });
    });
    if (known_launches_ + length_ > most_known_launches) {
        forget_if(
            [&](const Repeat& each) { return clock_ - each.last_use > 2 * most_known_launches; });
        if (known_launches_ + length_ > most_known_launches) {
            return;
        }
    }
    recording_->key = key_of(first_launch_);
    recording_->hash = hash_;
    recording_->last_use = clock_;
    analyse_graph(recording_->graph, devices_);
    if (recording_->graph.possible_devices.empty()) {
        return;
    }

    Known& alike = known_[recording_->key];
    auto replaced = std::ranges::find(alike, hash_, &Repeat::hash);
    if (replaced == alike.end() && alike.size() == most_alike_beginnings) {
        replaced = std::ranges::min_element(alike, {}, &Repeat::last_use);
    }
    if (replaced != alike.end()) {
        known_launches_ -= weight_of(**replaced);
        alike.erase(replaced);
    }
    known_launches_ += weight_of(*recording_);
    alike.push_back(std::move(recording_));
    std::ranges::stable_sort(alike, std::greater(), &Repeat::size);
}

template <class Predicate> void Repeats::forget_if(const Predicate& is_unwanted) {
    for (auto& [key, alike] : known_) {
        std::erase_if(alike, [&](const std::unique_ptr<Repeat>& each) {
            const bool goes = is_unwanted(*each);
            known_launches_ -= goes ? weight_of(*each) : 0;
            return goes;
        });
    }
    std::erase_if(known_, [](const auto& entry) { return entry.second.empty(); });
}

void Repeats::forget(const Repeat& repeat) {
    forget_if([address = &repeat](const Repeat& each) { return &each == address; });
}

void Repeats::forget(const BufferState& buffer) {
    recording_.reset();
    forget_if([&](const Repeat& each) {
        return std::ranges::binary_search(each.graph.footprint, buffer.id, {},
                                          [](const Access& access) { return access.buffer->id; });
    });
}

} // namespace clmulti::detail
