#include "schedule/merge/gatherer.hpp"

#include "schedule/data/slab_uses.hpp"
#include "schedule/merge/batches.hpp"

#include <cmath>
#include <cstring>

namespace clmulti::detail {
namespace {

/// A brief launch takes at most this many times as long as the driver takes over it. Merging a
/// longer one would gain a tenth at best.
constexpr double longest_brief = 10;
/// The same for the time that a launch with barriers fills the device. The driver's time then
/// passes unseen behind the launch before, and a fused kernel runs work-groups less well than their
/// own does.
constexpr double busiest_brief = 2;
/// Drivers block when a queue holds too many commands, and a step goes to its queue whole.
constexpr std::size_t most_unfused_launches = 256;
constexpr std::size_t most_kernels_in_a_step = 32;
/// Fusing long launches saves trips to memory, which matters only if they compute little.
constexpr float most_elementwise_effort = 1000;
constexpr std::size_t most_elementwise_members = 32;
/// Work that does not need such a step should not be kept waiting for it.
constexpr double slow_seconds = 250e-6;

bool writes_only_own_elements(const Launch& launch) {
    const Signature& signature = launch.kernel->signature;
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        if (signature.parameters[i].writes &&
            !signature.footprint.own_element(i, true, launch.range,
                                             {launch.words.data(), launch.words.size()})) {
            return false;
        }
    }
    return true;
}

[[gnu::noinline]] void add_plain_argument(LaunchList& list, const Access& access,
                                          const Replica& replica) {
    const auto member = static_cast<MemberIndex>(list.members.size() - 1);
    const ByteRange touched{replica.at(access.range.begin).offset,
                            replica.at(access.range.end).offset};
    const auto same = std::find_if(list.plain.rbegin(), list.plain.rend(), [&](const auto& each) {
        return each.member != member || each.parameter == access.parameter;
    });
    if (same != list.plain.rend() && same->member == member) {
        same->touched = same->touched.hull(touched);
        same->writes |= access.mode != Mode::Read;
    } else {
        list.plain.push_back({member, access.parameter, replica.at(access.base), touched,
                              access.mode != Mode::Read, access.basis});
    }
}

/// Adds where an access of the last member lies: to its words, its reaches and the allocations.
void add_memory(LaunchList& list, const KernelState& kernel, const Access& access,
                const Replica& replica) {
    if (replica.is_plain()) {
        if (access.parameter != no_parameter) {
            add_plain_argument(list, access, replica);
        }
        return;
    }
    const Place& place = replica.storage.place;
    const std::size_t origin =
        reinterpret_cast<std::uintptr_t>(place.allocation) + place.offset - replica.extent.begin;
    list.reaches.push_back({{origin + access.range.begin, origin + access.range.end},
                            access.stripes,
                            access.parameter,
                            access.mode != Mode::Read,
                            access.basis});
    if (access.parameter == no_parameter) {
        return;
    }
    list.words[list.members.back().first_word + kernel.first_word[access.parameter]] =
        table_word(origin + access.base, place.allocation);
    auto& known = list.allocations;
    if ((known.empty() || known.back() != place.allocation) &&
        std::find(known.begin(), known.end(), place.allocation) == known.end()) {
        known.push_back(place.allocation);
    }
}

auto entry_in(auto& kernels, const KernelState* kernel) {
    return std::find_if(kernels.begin(), kernels.end(),
                        [&](const LaunchList::Kernel& each) { return each.state.get() == kernel; });
}

} // namespace

/// A launch, with what decides its company.
struct Gatherer::Arrival {
    const Command& command;
    const Launch& launch;
    DeviceIndex device;
    std::span<const Touch> touches;
    std::size_t items = launch.work_items();
    float effort = launch.effort;
    double busy_seconds = 0;
    double item_seconds = 0;
    bool is_in_svm = false;
    bool can_merge = false;
    /// Only its past says that it is brief.
    bool is_guessed = false;
    Company company = Company::Alone;
};

Company Gatherer::company_for(const Arrival& arrival) const {
    const DeviceTraits& device = devices_[arrival.device];
    if (arrival.launch.share) {
        return Company::Share;
    }
    const double launching = device.pace.driver_launch;
    const bool is_too_busy =
        arrival.launch.kernel->needs_group && arrival.busy_seconds > busiest_brief * launching;
    if (settings_.mixes_launches && !is_too_busy &&
        arrival.busy_seconds + arrival.item_seconds <= longest_brief * launching) {
        return Company::Brief;
    }
    if (!arrival.can_merge) {
        return Company::Alone;
    }
    if (settings_.mixes_launches && arrival.effort <= most_elementwise_effort &&
        !arrival.launch.kernel->needs_group && writes_only_own_elements(arrival.launch)) {
        return Company::Elementwise;
    }
    return fits_a_batch(*arrival.launch.kernel, arrival.launch.range, device) ? Company::Alike
                                                                              : Company::Alone;
}

bool Gatherer::has_room(const Launches& launches, const Arrival& arrival,
                        std::uint32_t depth) const {
    const LaunchList& list = launches.list;
    if (devices_[arrival.device].has_slabs && !has_room_for_slabs(list, arrival.touches)) {
        return false;
    }
    if (launches.company == Company::Elementwise) {
        return list.members.size() < most_elementwise_members &&
               (depth > 0 ||
                launches.busy_seconds + arrival.busy_seconds <= 2 * longest_brief_step) &&
               list.ranges.front().global_size() == arrival.launch.range.global_size();
    }
    if (launches.unfused_launches >= most_unfused_launches ||
        list.kernels.size() >= most_kernels_in_a_step) {
        // Only what would add no driver launch may still join.
        const auto entry = entry_in(list.kernels, arrival.launch.kernel);
        if (entry == list.kernels.end() || (launches.unfused_launches >= most_unfused_launches &&
                                            (depth >= entry->depths || !entry->is_batched))) {
            return false;
        }
    }
    return launches.company == Company::Alike ||
           launches.busy_seconds + arrival.busy_seconds +
                   std::max(launches.item_seconds, arrival.item_seconds) * (depth + 1) <=
               longest_brief_step;
}

/// Whether the launch may join a step that it needs.
bool Gatherer::may_follow_in(const Step& step, const Arrival& arrival,
                             const Dependencies& dependencies) const {
    const Launches* launches = step.launches();
    return launches != nullptr && launches->company == arrival.company &&
           (arrival.company == Company::Brief || arrival.company == Company::Elementwise) &&
           step.device == arrival.device && !step.failure && !dependencies.spoiled_by &&
           window_.shares_fate(step, dependencies) &&
           dependencies.behind.slow == (step.is_slow ? step.id : step.behind.slow) &&
           has_room(*launches, arrival, dependencies.depth);
}

/// Whether the launch may join a step that it is independent of.
bool Gatherer::may_run_beside(const Step& step, const Arrival& arrival,
                              const Dependencies& dependencies) const {
    const Launches* launches = step.launches();
    if (launches == nullptr || launches->company != arrival.company ||
        step.device != arrival.device) {
        return false;
    }
    const LaunchList& list = launches->list;
    if (arrival.company != Company::Alike) {
        // A guess may be wrong, so it is shared only with work of the same kind, or with transfers.
        const bool is_safe = (!launches->has_guesses && !arrival.is_guessed) ||
                             std::ranges::none_of(list.kernels, &KernelState::is_users,
                                                  &LaunchList::Kernel::state) ||
                             entry_in(list.kernels, arrival.launch.kernel) != list.kernels.end();
        return is_safe && step.behind.slow == dependencies.behind.slow &&
               has_room(*launches, arrival, 0);
    }
    // Batches that follow batches would fall apart if each member kept to its own predecessor.
    const auto lone_obstacle = [&](StepId slow) {
        const Step* obstacle = window_.find(slow);
        const Launches* batch = obstacle != nullptr ? obstacle->launches() : nullptr;
        return batch != nullptr && batch->list.members.size() > 1 ? StepId::None : slow;
    };
    if (step.behind.slow != dependencies.behind.slow &&
        lone_obstacle(step.behind.slow) != lone_obstacle(dependencies.behind.slow)) {
        return false;
    }
    // In one step they must become one batch, or they would run one after another.
    KernelState& kernel = *arrival.launch.kernel;
    if (list.kernels.front().state.get() != &kernel ||
        (devices_[arrival.device].has_slabs && !has_room_for_slabs(list, arrival.touches)) ||
        !shares_groups(kernel, list.ranges.front(), arrival.launch.range)) {
        return false;
    }
    const auto agrees = [&](std::size_t word) {
        const Access* access = arrival.command.accesses.data();
        for (const Touch& touch : arrival.touches) {
            if (access->parameter != no_parameter && kernel.first_word[access->parameter] == word) {
                return list.words[word] == touch.replica->at(access->base).word();
            }
            ++access;
        }
        return list.words[word] == arrival.launch.words[word];
    };
    const std::size_t limit = forms_.batched_group_limit(kernel, arrival.device);
    return std::ranges::all_of(kernel.shared_words, agrees) &&
           batch_local_for(kernel, arrival.launch.range, limit)[0] != 0;
}

[[gnu::noinline]] Step& Gatherer::open_step(const Arrival& arrival,
                                            const Dependencies& dependencies) {
    const auto work = std::make_shared<Work>(std::in_place_type<Launches>);
    Launches& launches = std::get<Launches>(*work);
    launches.company = arrival.company;
    if (!spare_lists_.empty()) {
        launches.list = std::move(spare_lists_.back());
        spare_lists_.pop_back();
    }
    if (const auto& share = arrival.launch.share; share && share->by_table) {
        const std::size_t limit =
            forms_.batched_group_limit(*arrival.launch.kernel, arrival.device);
        const Range& range = arrival.launch.range;
        Merged merged{.local = batch_local_for(*arrival.launch.kernel, range, limit),
                      .members = {0}};
        if (const std::optional<Stretch>& part = share->part) {
            const std::size_t layer = items_in_a_layer(range);
            merged.items = {part->begin * layer, part->end * layer};
        }
        launches.plan.emplace_back(std::move(merged));
    }
    return window_.open(Route::KernelLane, arrival.device, work, dependencies);
}

void Gatherer::recycle(Step& step) {
    constexpr std::size_t most_spare_lists = 16;
    constexpr std::size_t least_room = 64;
    auto* launches = std::get_if<Launches>(step.work.get());
    // A graph shares its work with each run.
    if (launches != nullptr && launches->list.members.capacity() >= least_room &&
        step.work.use_count() == 1 && spare_lists_.size() < most_spare_lists) {
        spare_lists_.emplace_back(std::move(launches->list)).clear();
    }
}

LaunchList::Kernel& Gatherer::append(Launches& launches, const Arrival& arrival,
                                     std::uint32_t depth) {
    LaunchList& list = launches.list;
    const Launch& launch = arrival.launch;
    auto entry = entry_in(list.kernels, launch.kernel);
    if (entry == list.kernels.end()) {
        entry = list.kernels.insert(entry, {launch.kernel->shared_from_this()});
    }
    if (entry->counts.launches == 0 ||
        !is_same_range(list.ranges[entry->last_range], launch.range)) {
        entry->last_range = static_cast<std::uint32_t>(list.ranges.size());
        list.ranges.push_back(launch.range);
    }
    list.members.push_back({static_cast<std::uint16_t>(entry - list.kernels.begin()),
                            static_cast<std::uint16_t>(depth), entry->last_range,
                            static_cast<std::uint32_t>(list.words.size()),
                            static_cast<std::uint32_t>(list.reaches.size()), arrival.effort,
                            arrival.can_merge});
    list.words.insert(list.words.end(), launch.words.begin(), launch.words.end());
    const Access* access = arrival.command.accesses.data();
    for (const Touch& touch : arrival.touches) {
        add_memory(list, *launch.kernel, *access++, *touch.replica);
    }
    for (const auto& sampler : launch.samplers) {
        list.samplers.push_back(sampler);
    }

    // A launch beside others of its kernel goes into their batch, once there is a batched form.
    const bool is_beside = depth < entry->depths && arrival.can_merge;
    if (is_beside && !entry->is_batched) {
        entry->is_batched = forms_.batched_group_limit(*launch.kernel, arrival.device) > 0;
    }
    if (!is_beside || !entry->is_batched) {
        ++launches.unfused_launches;
        window_.count_command();
    }
    entry->depths = std::max(entry->depths, depth + 1);
    entry->work_items += arrival.items;
    if (std::isfinite(arrival.effort)) {
        window_.count_seconds(arrival.busy_seconds +
                              (depth >= launches.depths ? arrival.item_seconds : 0));
    } else if (arrival.company == Company::Alone) {
        window_.count_seconds(slow_seconds);
    }
    launches.depths = std::max(launches.depths, depth + 1);
    launches.work_items += arrival.items;
    launches.busy_seconds += arrival.busy_seconds;
    launches.item_seconds = std::max(launches.item_seconds, arrival.item_seconds);
    launches.has_guesses |= arrival.is_guessed;
    return *entry;
}

/// A launch passes through about a thousand instructions, and calls would add half as many again.
[[gnu::flatten]] Step& Gatherer::add(const Command& command, DeviceIndex device,
                                     std::span<const Touch> touches) {
    const Launch& launch = *std::get_if<Launch>(&command.action);
    const Pace& pace = devices_[device].pace;
    Arrival arrival{command, launch, device, touches};
    if (arrival.items <= launch.kernel->quick_items && std::isinf(launch.effort)) {
        arrival.effort = pace.effort_for(2 * pace.driver_launch, arrival.items);
        arrival.is_guessed = true;
    }
    arrival.busy_seconds = pace.busy_seconds(arrival.effort, arrival.items);
    arrival.item_seconds = pace.item_seconds(arrival.effort);
    arrival.is_in_svm =
        std::ranges::none_of(touches, [](const Touch& touch) { return touch.replica->is_plain(); });
    arrival.can_merge = settings_.batching && arrival.is_in_svm && launch.samplers.empty() &&
                        fits_a_row(launch.range);
    arrival.company = company_for(arrival);

    const Dependencies dependencies = window_.dependencies_of(touches);
    // Independent launches that cannot merge are better off on queues of their own, unless the
    // driver takes longer over each than the device does.
    const bool is_sociable =
        arrival.company != Company::Alone && arrival.company != Company::Share &&
        (arrival.can_merge || arrival.busy_seconds + arrival.item_seconds <= pace.driver_launch);
    Step* step = dependencies.deepest;
    std::uint32_t depth = dependencies.depth;
    if (step == nullptr || !may_follow_in(*step, arrival, dependencies)) {
        depth = 0;
        step = is_sociable
                   ? window_.find_shared(dependencies,
                                         [&](const Step& open) {
                                             return may_run_beside(open, arrival, dependencies);
                                         })
                   : nullptr;
    }
    if (step == nullptr) {
        step = &open_step(arrival, dependencies);
        if (is_sociable) {
            window_.share(*step);
        }
    }
    Launches& launches = *std::get_if<Launches>(step->work.get());
    KernelCounts& counts = append(launches, arrival, depth).counts;
    launches.list.members.back().is_ordered = dependencies.follows_launch;
    if (arrival.company != Company::Brief && !(launches.seconds() < slow_seconds)) {
        window_.note_slow(*step);
    }
    ++counts.launches;
    counts.ordered += dependencies.follows_launch ? 1 : 0;
    counts.not_in_svm += arrival.is_in_svm ? 0 : 1;
    window_.commit(*step, dependencies, touches, depth);
    return *step;
}

} // namespace clmulti::detail
