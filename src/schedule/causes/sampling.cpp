#include "schedule/causes/sampling.hpp"

#include "common/arithmetic.hpp"
#include "schedule/causes/conflict.hpp"
#include "schedule/merge/fusions.hpp"

namespace clmulti::detail {
namespace {

/// A sample stands for about one part in this many of the kernel's ordered launches so far.
constexpr std::uint64_t sample_density = 8;
/// What the samples of one kernel in one step may cost together, in pairs of accesses compared.
/// That is a few hundred microseconds.
constexpr std::int64_t sampling_budget = 40'000;
/// A launch may wait for several at once. Those are as a rule near each other, so the search goes
/// on for only this many launches after the first, and takes only a few.
constexpr std::size_t looks_after_a_find = 32;
constexpr std::size_t most_finds = 6;
/// Bounds on what one Waits holds.
constexpr std::size_t most_predecessors = 16;
constexpr std::size_t most_loose_indices = 16;

/// Such steps are independent, and were planned together.
bool are_level(const Step& a, const Step& b) { return a.window == b.window && a.level == b.level; }

/// Finds the launches that held one up last: the deepest that it conflicts with.
class PredecessorSearch {
public:
    struct Find {
        const KernelState* kernel;
        LaunchConflict conflict;
    };

    PredecessorSearch(const Step& step, MemberIndex index, const Ledger& ledger,
                      std::int64_t& budget)
        : launch_{step.launches()->list, index}, ledger_(ledger), budget_(budget) {
        if (const std::uint32_t depth = launch_.member().depth; depth > 0) {
            search_list(launch_.list, index, depth - 1, depth - 1);
        } else {
            search_needs(step);
        }
    }

    /// None if what it followed was no launch, or had ended before this one was admitted.
    const std::vector<Find>& finds() const { return finds_; }

private:
    bool is_over() const { return budget_ <= 0 || looks_left_ == 0 || finds_.size() >= most_finds; }

    static std::int64_t accesses_in(const ListedLaunch& launch) {
        return std::ssize(launch.list.reaches_of(launch.index)) +
               std::ssize(launch.list.plain_of(launch.index));
    }

    /// Looks at the members before `end` whose depths lie from `least` to `most`, the latest first.
    void search_list(const LaunchList& list, std::size_t end, std::uint32_t least,
                     std::uint32_t most) {
        for (auto index = static_cast<MemberIndex>(end); index-- > 0 && !is_over();) {
            const ListedLaunch earlier{list, index};
            const std::uint32_t depth = earlier.member().depth;
            --budget_;
            looks_left_ -= finds_.empty() ? 0 : 1;
            if (depth < least || depth > most) {
                continue;
            }
            budget_ -= accesses_in(earlier) * accesses_in(launch_);
            if (std::optional<LaunchConflict> conflict = conflict_between(earlier, launch_)) {
                finds_.push_back({&earlier.kernel(), std::move(*conflict)});
                least = most = depth;
            }
        }
    }

    /// Goes through the steps that it needs, the latest first, and through joins to what they join.
    void search_needs(const Step& step) {
        std::set<StepId, std::greater<>> ahead;
        const auto add_needs_of = [&](const Step& later) {
            constexpr std::size_t most_needs = 256;
            const std::size_t count = std::min(later.needs.size(), most_needs);
            std::for_each(later.needs.end() - std::ptrdiff_t(count), later.needs.end(),
                          [&](const Need& need) { ahead.insert(need.step); });
            budget_ -= 4 * std::int64_t(count);
        };
        add_needs_of(step);
        const Step* found_in = nullptr;
        while (!ahead.empty() && !is_over()) {
            const Step* earlier = ledger_.find(ahead.extract(ahead.begin()).value());
            if (earlier == nullptr || (found_in != nullptr && !are_level(*earlier, *found_in))) {
                continue;
            }
            if (const Launches* launches = earlier->launches()) {
                search_list(launches->list, launches->list.members.size(), 0, launches->depths);
                found_in = finds_.empty() ? nullptr : earlier;
            } else if (earlier->route == Route::Nowhere) {
                add_needs_of(*earlier);
            }
        }
    }

    const ListedLaunch launch_;
    const Ledger& ledger_;
    std::int64_t& budget_;
    std::size_t looks_left_ = looks_after_a_find;
    std::vector<Find> finds_;
};

using Finds = std::vector<PredecessorSearch::Find>;

void add_find(Waits& waits, const PredecessorSearch::Find& find, double launches) {
    for (const LooseIndex& index : find.conflict.loose_indices) {
        if (waits.loose_indices.size() < most_loose_indices) {
            waits.loose_indices.insert(index);
        }
    }
    const std::string& name = find.kernel->signature.name;
    auto known = std::ranges::find(waits.predecessors, name, &Predecessor::kernel);
    if (known == waits.predecessors.end()) {
        if (waits.predecessors.size() == most_predecessors) {
            return;
        }
        known = waits.predecessors.insert(known, {name});
    }
    known->parameters.insert(find.conflict.parameters.begin(), find.conflict.parameters.end());
    known->launches += launches;
}

/// Counts that many launches as having waited for the same reasons as one sample. Waits for the
/// library's own kernels are left out, like those for the transfers that such kernels stand for.
void add_sample(KernelCauses& causes, Finds finds, double launches) {
    std::erase_if(finds, [](const auto& find) { return !find.kernel->is_users; });
    if (finds.empty()) {
        return;
    }
    WaitKind kind = finds.front().conflict.kind;
    for (const auto& find : finds) {
        kind = std::min(kind, find.conflict.kind);
    }
    causes.waits.resize(wait_kinds);
    Waits& waits = causes.waits[static_cast<std::size_t>(kind)];
    waits.launches += launches;
    for (const auto& find : finds) {
        add_find(waits, find, launches / static_cast<double>(finds.size()));
    }
}

/// `count` of the kernel's ordered launches, one from each of as many equal stretches. Its place in
/// the stretch varies, so that a program that repeats itself is not always seen at the same point.
SmallVector<MemberIndex, sample_density>
choose_samples(const LaunchList& list, const LaunchList::Kernel& kernel, std::uint64_t count) {
    const auto rank_of = [&](std::uint64_t sample) {
        const std::uint64_t begin = sample * kernel.counts.ordered / count;
        const std::uint64_t end = (sample + 1) * kernel.counts.ordered / count;
        const std::uint64_t scatter = (kernel.state->causes.sampled + sample + 1) * golden_ratio;
        return begin + (scatter >> 32) % (end - begin);
    };
    SmallVector<MemberIndex, sample_density> chosen;
    std::uint64_t to_skip = rank_of(0);
    for (MemberIndex index = 0; index < list.members.size(); ++index) {
        const Member& member = list.members[index];
        if (!member.is_ordered || &list.kernels[member.kernel] != &kernel || to_skip-- > 0) {
            continue;
        }
        chosen.push_back(index);
        if (chosen.size() == count) {
            break;
        }
        to_skip = rank_of(chosen.size()) - rank_of(chosen.size() - 1) - 1;
    }
    return chosen;
}

/// Shares out the kernel's ordered launches since the last sample by what a few in this step show.
[[gnu::noinline]] void sample_waits(const Step& step, const LaunchList::Kernel& kernel,
                                    const Ledger& ledger) {
    KernelCauses& causes = kernel.state->causes;
    const std::uint64_t ordered = kernel.state->counts.ordered;
    const std::uint64_t unrepresented = ordered - causes.represented;
    const std::uint64_t count = std::min<std::uint64_t>(
        divide_up(sample_density * unrepresented, ordered), kernel.counts.ordered);
    causes.sample_at = ordered + ordered / sample_density + 1;

    std::vector<Finds> samples;
    std::int64_t budget = sampling_budget;
    for (const MemberIndex index : choose_samples(step.launches()->list, kernel, count)) {
        const PredecessorSearch search(step, index, ledger, budget);
        // A search that was cut short before its first find shows nothing.
        if (budget > 0 || !search.finds().empty()) {
            samples.push_back(search.finds());
        }
    }
    for (Finds& finds : samples) {
        add_sample(causes, std::move(finds),
                   static_cast<double>(unrepresented) / static_cast<double>(samples.size()));
        ++causes.sampled;
        causes.represented = ordered;
    }
}

[[gnu::noinline]] void note_unfused(const Launches& launches, const LaunchList::Kernel& kernel) {
    const std::uint64_t alone = kernel.counts.launches - kernel.counts.merged;
    for (const FusionUse& use : launches.fusions) {
        const Fusion& fusion = *use.fusion;
        if (!std::ranges::binary_search(fusion.serials, kernel.state->serial)) {
            continue;
        }
        KernelCauses& causes = kernel.state->causes;
        if (fusion.is_slower) {
            causes.slower_fused += alone;
        } else if (fusion.is_in_use()) {
            causes.not_worth_fusing += alone;
        } else if (!fusion.form || fusion.form->state == FusedForm::State::Compiling) {
            causes.before_fused_form += alone;
        } else if (fusion.form->state == FusedForm::State::Impossible) {
            causes.without_fused_form += alone;
        }
        return;
    }
}

/// Whether a step of one launch would have joined the step before it, given a batched form.
bool has_twin_before(const Step& step, const Ledger& ledger) {
    const Step* before = ledger.find(StepId{number(step.id) - 1});
    if (before == nullptr || before->launches() == nullptr || !are_level(*before, step) ||
        before->device != step.device) {
        return false;
    }
    const LaunchList& own = step.launches()->list;
    const LaunchList& other = before->launches()->list;
    const KernelState& kernel = *own.kernels.front().state;
    return other.members.size() == 1 && other.kernels.front().state.get() == &kernel &&
           other.ranges.front() == own.ranges.front() &&
           std::ranges::all_of(kernel.shared_words, [&](std::size_t word) {
               return own.words[word] == other.words[word];
           });
}

bool is_brief(const Step& step) {
    return step.launches() != nullptr && step.launches()->company == Company::Brief;
}

/// Whether a step of brief launches needs a transfer that itself needs such a step on its device.
bool follows_a_cut(const Step& step, const Ledger& ledger) {
    const auto needs_one = [&](const Step& later, const auto& is_sought) {
        return std::ranges::any_of(later.needs, [&](const Need& need) {
            const Step* earlier = ledger.find(need.step);
            return earlier != nullptr && earlier->device == step.device && is_sought(*earlier);
        });
    };
    return is_brief(step) && needs_one(step, [&](const Step& between) {
               return std::holds_alternative<Moves>(*between.work) && needs_one(between, is_brief);
           });
}

} // namespace

void note_causes(const Step& step, const LaunchList::Kernel& kernel, const Ledger& ledger) {
    if (kernel.counts.ordered > 0 &&
        kernel.state->counts.ordered >= kernel.state->causes.sample_at) {
        sample_waits(step, kernel, ledger);
    }
    const Launches& launches = *step.launches();
    if (!launches.fusions.empty() && kernel.counts.merged < kernel.counts.launches) {
        note_unfused(launches, kernel);
    }
    if (launches.company == Company::Alike && launches.list.members.size() == 1 &&
        has_twin_before(step, ledger)) {
        ++kernel.state->causes.before_batched_form;
    }
    // Once for each step, as the library's own kernels do not come here.
    const auto is_users = [](const LaunchList::Kernel& each) { return each.state->is_users; };
    if (&kernel == &*std::ranges::find_if(launches.list.kernels, is_users) &&
        follows_a_cut(step, ledger)) {
        ++kernel.state->causes.behind_transfers;
    }
}

} // namespace clmulti::detail
