#include "schedule/data/slab_uses.hpp"

#include "common/slab_address.hpp"
#include "schedule/order/window.hpp"

namespace clmulti::detail {
namespace {

void add_use(SlabUses& uses, std::uint32_t slab, bool writes) {
    const auto known = std::ranges::find(uses, slab, &SlabUse::slab);
    if (known == uses.end()) {
        uses.push_back({slab, writes});
    } else {
        known->writes |= writes;
    }
}

// A kernel that reads a table takes each slab as writable, and drivers go by that.

void add_uses(SlabUses& uses, const Moves& moves) {
    const bool may_take_table = moves.moves.size() > 1;
    for (const Move& move : moves.moves) {
        for (const Place* end : {&move.from, &move.to}) {
            if (end->kind == MemoryKind::Slab) {
                add_use(uses, slab_number(end->allocation), may_take_table || end == &move.to);
            }
        }
    }
}

void add_uses(SlabUses& uses, const Launches& launches) {
    const auto is_lone = [](const DriverLaunch& each) {
        return std::holds_alternative<Lone>(each);
    };
    if (!std::ranges::all_of(launches.plan, is_lone)) {
        for (const void* slab : launches.list.allocations) {
            add_use(uses, slab_number(slab), true);
        }
        return;
    }
    for (const Reach& reach : launches.list.reaches) {
        if (reach.parameter != no_parameter) {
            add_use(uses, slab_number(reach.addresses.begin), reach.writes);
        }
    }
}

} // namespace

SlabUses slab_uses_of(const Step& step, const Devices& devices) {
    SlabUses uses;
    if (const auto* moves = std::get_if<Moves>(step.work.get())) {
        // A copy from another context is a step of the device that it goes to.
        if (std::ranges::any_of(devices, &DeviceTraits::has_slabs)) {
            add_uses(uses, *moves);
        }
    } else if (step.launches() != nullptr && devices[step.device].has_slabs) {
        add_uses(uses, *step.launches());
    }
    return uses;
}

bool has_room_for_slabs(const LaunchList& list, std::span<const Touch> touches) {
    SmallVector<void*, most_slabs_in_a_launch> added;
    for (const Touch& touch : touches) {
        const Place& place = touch.replica->storage.place;
        if (place.kind == MemoryKind::Slab &&
            std::ranges::count(list.allocations, place.allocation) == 0 &&
            std::ranges::count(added, place.allocation) == 0) {
            added.push_back(place.allocation);
        }
    }
    return list.allocations.size() + added.size() <= most_slabs_in_a_launch;
}

} // namespace clmulti::detail
