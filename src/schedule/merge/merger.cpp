#include "schedule/merge/merger.hpp"

#include "schedule/merge/batches.hpp"
#include "schedule/merge/strands.hpp"
#include "schedule/merge/ways.hpp"

#include <cmath>
#include <numeric>

namespace clmulti::detail {
namespace {

/// Other work gets onto a full device only between driver launches.
constexpr double longest_fused_seconds = 1e-3;
/// A launch whose time has no bound counts as brief once it has been seen to end within this.
constexpr double quick_seconds = 200e-6;

} // namespace

/// The merging of one step.
class Merger::Pass {
public:
    Pass(Merger& merger, Launches& launches, DeviceIndex device, bool repeats)
        : merger_(merger), launches_(launches), list_(launches.list), index_(device),
          device_(merger.devices_[device]), repeats_(repeats) {}

    void run() {
        sort_by_depth();
        if (launches_.company == Company::Elementwise) {
            merge_elementwise();
            return;
        }
        for (std::size_t level = 0; level < ends_.size();) {
            Run run = longest_run_from(level);
            if (run.end == level) {
                add_unfused(level++);
            } else {
                add_run(run);
                level = run.end;
            }
        }
    }

private:
    /// Levels whose launches one fused form could run.
    struct Run {
        std::size_t begin = 0;
        std::size_t end = 0;
        GroupSizes groups;
        std::size_t family = 0;
        /// One bit for each of the list's kernels.
        std::uint64_t kernels = 0;
        std::size_t local_argument_bytes = 0;
        /// The driver launches that batches alone would leave, at the least.
        std::size_t unfused = 0;
    };

    void sort_by_depth() {
        ends_.assign(launches_.depths, 0);
        for (const Member& member : list_.members) {
            ++ends_[member.depth];
        }
        std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), 0U);
        order_.resize(list_.members.size());
        for (MemberIndex index = 0; index < order_.size(); ++index) {
            order_[ends_[list_.members[index].depth]++] = index;
        }
    }

    std::uint32_t begin_of(std::size_t level) const { return level > 0 ? ends_[level - 1] : 0; }
    std::span<const MemberIndex> members_of(std::size_t begin, std::size_t end) const {
        return {order_.data() + begin_of(begin), order_.data() + begin_of(end)};
    }
    Levels levels_of(std::size_t begin, std::size_t end) const {
        Levels levels{members_of(begin, end), {ends_.data() + begin, ends_.data() + end}};
        for (std::uint32_t& each : levels.ends) {
            each -= begin_of(begin);
        }
        return levels;
    }

    /// False if the run cannot hold the member, which may leave it changed.
    bool add_to(Run& run, const Member& member) const {
        KernelState& kernel = list_.kernel_of(member);
        if (const std::uint64_t bit = std::uint64_t{1} << member.kernel; (run.kernels & bit) == 0) {
            const std::size_t family = merger_.forms_.fusion_family(kernel, index_);
            if (family == 0 || (kernel.is_users && run.family != 0 && family != run.family)) {
                return false;
            }
            run.family = kernel.is_users ? family : run.family;
            run.kernels |= bit;
        }
        if (!member.can_merge || !kernel.needs_group) {
            return member.can_merge;
        }
        std::size_t bytes = 0;
        for (const std::size_t word : kernel.local_words) {
            bytes += round_up(list_.words_of(member)[word], storage_alignment);
        }
        run.local_argument_bytes = std::max(run.local_argument_bytes, bytes);
        return run.groups.add(list_.range_of(member));
    }

    Run empty_run(std::size_t level) const { return {level, level, GroupSizes(device_.fusing)}; }

    Run longest_run_from(std::size_t level) const {
        Run run = empty_run(level);
        const bool may_fuse = device_.fusing.style != Fusing::Style::None &&
                              (launches_.depths > 1 || list_.kernels.size() > 1);
        for (Run longer = run; may_fuse && longer.end < ends_.size(); run = longer) {
            std::uint64_t kernels = 0;
            for (const MemberIndex member : members_of(longer.end, longer.end + 1)) {
                if (!add_to(longer, list_.members[member])) {
                    return run;
                }
                kernels |= std::uint64_t{1} << list_.members[member].kernel;
            }
            longer.unfused += static_cast<std::size_t>(std::popcount(kernels));
            ++longer.end;
        }
        return run;
    }

    /// The form to run it by, or null if there is none for now.
    std::shared_ptr<FusedForm> form_for(const Run& run) {
        if (run.unfused < 2) {
            return nullptr;
        }
        SmallVector<std::shared_ptr<KernelState>, 8> kernels;
        for (std::size_t k = 0; k < list_.kernels.size(); ++k) {
            if ((run.kernels >> k & 1) != 0) {
                kernels.push_back(list_.kernels[k].state);
            }
        }
        const auto fusion = merger_.fusions_.find({kernels.data(), kernels.size()}, index_);
        // In this order, since the compiler may finish in between.
        const std::size_t standing = merger_.fusions_.standing_of(*fusion);
        const bool is_in_use = fusion->is_in_use();
        auto known = std::ranges::find(launches_.fusions, fusion, &FusionUse::fusion);
        if (known == launches_.fusions.end()) {
            known = launches_.fusions.insert(known, {fusion, 0, standing});
        }
        known->savings += run.unfused - 1;
        const bool fits = is_in_use && run.groups.least() <= fusion->form->max_group_size &&
                          run.local_argument_bytes <= fusion->form->local_argument_bytes;
        return fits ? fusion->form : nullptr;
    }

    void add_run(const Run& run) {
        const std::shared_ptr<FusedForm> form = form_for(run);
        const auto try_to_fuse = [&](std::size_t begin, std::size_t end) {
            std::optional<Merged> fused =
                cheapest_way(list_, levels_of(begin, end), run.groups, form, device_, repeats_);
            if (fused) {
                add_merged(std::move(*fused));
            }
            return fused.has_value();
        };
        if (form && try_to_fuse(run.begin, run.end)) {
            return;
        }
        for (std::size_t level = run.begin; level < run.end; ++level) {
            const auto kernel_of = [&](MemberIndex member) { return list_.members[member].kernel; };
            const auto members = members_of(level, level + 1);
            const bool is_mixed = std::ranges::adjacent_find(members, std::not_equal_to(),
                                                             kernel_of) != members.end();
            if (!form || !is_mixed || !try_to_fuse(level, level + 1)) {
                add_unfused(level);
            }
        }
    }

    /// Long launches gain by fusing only where it keeps their elements in the cache.
    void merge_elementwise() {
        for (std::size_t level = 0; level < ends_.size();) {
            Run run = empty_run(level);
            Strands strands;
            for (Run longer = run; longer.end < ends_.size(); run = longer) {
                const auto members = members_of(longer.end, longer.end + 1);
                longer.unfused += members.size();
                Strands found = strands_of(list_, members_of(level, ++longer.end));
                if (!found.are_elementwise || !std::ranges::all_of(members, [&](MemberIndex each) {
                        return add_to(longer, list_.members[each]);
                    })) {
                    break;
                }
                strands = std::move(found);
            }
            const auto form = run.end > level + 1 ? form_for(run) : nullptr;
            if (form) {
                add_in_pieces(form, strands);
                level = run.end;
            }
            for (const std::size_t end = std::max(run.end, level + 1); !form && level < end;) {
                add_unfused(level++);
            }
        }
    }

    void add_in_pieces(const std::shared_ptr<FusedForm>& form, const Strands& strands) {
        constexpr std::size_t most_pieces = 64;
        constexpr std::size_t piece_step = 1 << 16;
        const std::size_t items = launches_.work_items / list_.members.size();
        const double seconds = launches_.busy_seconds *
                               static_cast<double>(strands.members.size()) /
                               static_cast<double>(list_.members.size());
        const auto pieces = std::min(
            static_cast<std::size_t>(seconds / 2 / longest_fused_seconds) + 1, most_pieces);
        const std::size_t length = round_up(divide_up(items, pieces), piece_step);
        const std::size_t group_size = device_.fusing.style == Fusing::Style::Loops
                                           ? 1
                                           : std::min(usual_group_size, form->max_group_size);
        for (std::size_t begin = 0; begin < items; begin += length) {
            add_merged({form,
                        Way::OwnElement,
                        {group_size, 1, 1},
                        strands.members,
                        strands.ends,
                        {begin, std::min(begin + length, items)}});
        }
    }

    void add_merged(Merged merged) {
        if (merged.is_batch()) {
            counts_of(merged.members.front()).merged += merged.members.size();
        } else if (merged.items.begin == 0) {
            for (const MemberIndex member : merged.members) {
                KernelCounts& counts = counts_of(member);
                ++counts.merged;
                ++counts.fused;
            }
            launches_.is_fused = true;
        }
        launches_.plan.emplace_back(std::move(merged));
    }

    KernelCounts& counts_of(MemberIndex member) {
        return list_.kernels[list_.members[member].kernel].counts;
    }

    bool may_share_batch(const Member& a, const Member& b) const {
        const KernelState& kernel = list_.kernel_of(a);
        return a.kernel == b.kernel &&
               (a.range == b.range ||
                shares_groups(kernel, list_.range_of(a), list_.range_of(b))) &&
               std::ranges::all_of(kernel.shared_words, [&](std::size_t word) {
                   return list_.words[a.first_word + word] == list_.words[b.first_word + word];
               });
    }

    /// Sorts the level's launches by the batch that they could be in.
    void add_unfused(std::size_t level) {
        // A launch that matches none of this many is taken to have no twin.
        constexpr std::size_t most_open_batches = 64;
        SmallVector<std::vector<MemberIndex>, 4> batches;
        const auto members = members_of(level, level + 1);
        for (const MemberIndex index : members) {
            const Member& member = list_.members[index];
            if (members.size() == 1 || !member.can_merge || !fits(member)) {
                add_lone(index);
                continue;
            }
            auto batch = std::find_if(batches.begin(), batches.end(), [&](const auto& each) {
                return may_share_batch(list_.members[each.front()], member);
            });
            if (batch == batches.end() && batches.size() == most_open_batches) {
                add_batch(std::exchange(*--batch, {}));
            } else if (batch == batches.end()) {
                batch = batches.emplace(batch);
            }
            batch->push_back(index);
        }
        for (std::vector<MemberIndex>& batch : batches) {
            add_batch(std::move(batch));
        }
    }

    bool fits(const Member& member) {
        if (member.range != last_fitted_.first) {
            last_fitted_ = {member.range,
                            fits_a_batch(list_.kernel_of(member), list_.range_of(member), device_)};
        }
        return last_fitted_.second;
    }

    void add_lone(MemberIndex index) {
        const Member& member = list_.members[index];
        counts_of(index).too_large += member.can_merge && !fits(member) ? 1 : 0;
        launches_.plan.emplace_back(Lone{index});
    }

    void add_batch(std::vector<MemberIndex> members) {
        const Member& first = list_.members[members.front()];
        KernelState& kernel = list_.kernel_of(first);
        KernelCounts& counts = counts_of(members.front());
        const Range::Sizes local =
            members.size() > 1 ? batch_local_for(kernel, list_.range_of(first),
                                                 merger_.forms_.batched_group_limit(kernel, index_))
                               : Range::Sizes{};
        if (local[0] == 0) {
            counts.no_batched_form += members.size() > 1 ? members.size() : 0;
            std::ranges::for_each(members, [this](MemberIndex each) { add_lone(each); });
            return;
        }
        for (std::vector<MemberIndex>& part :
             cut_to_fit_tables(list_, std::move(members), device_)) {
            add_merged({.local = local, .members = std::move(part)});
        }
    }

    Merger& merger_;
    Launches& launches_;
    LaunchList& list_;
    const DeviceIndex index_;
    const DeviceTraits& device_;
    const bool repeats_;
    /// The members level by level, and where each level ends.
    SmallVector<MemberIndex, 16> order_;
    SmallVector<std::uint32_t, 16> ends_;
    /// A range of the list, and whether a batch can hold it.
    std::pair<std::uint32_t, bool> last_fitted_{UINT32_MAX, false};
};

void Merger::merge(Launches& launches, DeviceIndex device, bool repeats) {
    if (launches.company == Company::Share && !launches.plan.empty()) {
        return;
    }
    launches.plan.clear();
    launches.fusions.clear();
    launches.is_fused = false;
    for (LaunchList::Kernel& kernel : launches.list.kernels) {
        KernelCounts& counts = kernel.counts;
        counts.merged = counts.fused = counts.too_large = counts.no_batched_form = 0;
    }
    Pass(*this, launches, device, repeats).run();
}

bool Merger::is_outdated(const Launches& launches, DeviceIndex device) {
    const auto has_changed = [&](const FusionUse& use) {
        return use.standing != fusions_.standing_of(*use.fusion);
    };
    const auto has_got_a_form = [&](const LaunchList::Kernel& kernel) {
        return kernel.counts.no_batched_form > 0 && !kernel.is_batched &&
               forms_.batched_group_limit(*kernel.state, device) > 0;
    };
    return std::ranges::any_of(launches.fusions, has_changed) ||
           std::ranges::any_of(launches.list.kernels, has_got_a_form);
}

void Merger::note_admitted(const Launches& launches) {
    for (const FusionUse& use : launches.fusions) {
        fusions_.note_use(*use.fusion, use.savings);
    }
}

void Merger::note_ended(const Step& step, const Sighting& sighting, bool has_failed) {
    const Launches* launches = step.launches();
    if (launches == nullptr || has_failed || step.started_at == 0) {
        if (has_failed || !step.is_small_transfer()) {
            fusions_.note_other_work();
        }
        return;
    }
    const Pace& pace = devices_[step.device].pace;
    fusions_.note_ended(*launches, step.started_at, pace);
    // It took no longer than the first, and if it started at once no less than the second.
    const double at_most = sighting.now - step.started_at;
    const double at_least = step.started_at_once ? sighting.last_look - step.started_at : 0;
    const double expected =
        static_cast<double>(launches->unfused_launches) * pace.driver_launch + launches->seconds();
    for (const LaunchList::Kernel& kernel : launches->list.kernels) {
        std::size_t& quick_items = kernel.state->quick_items;
        if (launches->has_guesses && at_least > longest_fused_seconds + 4 * expected) {
            quick_items = 0;
        } else if (std::isinf(expected) && at_most < quick_seconds) {
            quick_items =
                std::max<std::uint64_t>(quick_items, kernel.work_items / kernel.counts.launches);
        }
    }
}

} // namespace clmulti::detail
