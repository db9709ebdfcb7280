// Choosing cold replicas, saving their data on the host, and giving their memory back.
#include "schedule/data/residency.hpp"

#include <clmulti/error.hpp>

namespace clmulti::detail {

bool Residency::evict_cold(DeviceIndex device, std::size_t bytes) {
    AgeList& by_age = memory_[device].by_age;
    std::size_t freed = memory_[device].returning.total();
    bool evicted = false;
    // A replica that was used since it was listed goes to the back, once.
    const Replica* first_spared = nullptr;
    while (freed < bytes && !by_age.empty() && &by_age.front() != first_spared) {
        Replica& oldest = by_age.front();
        if (is_cold(oldest)) {
            freed += oldest.extent.size();
            memory_[device].evicted_since_saving += oldest.extent.size();
            evict(oldest);
            evicted = true;
            continue;
        }
        if (oldest.last_use != clock_) {
            first_spared = nullptr;
        } else if (first_spared == nullptr) {
            first_spared = &oldest;
        }
        oldest.listed_use = oldest.last_use;
        by_age.splice(by_age.end(), by_age, by_age.begin());
    }
    save_ahead(device);
    return evicted;
}

/// Otherwise each eviction would wait for its own download, and leave the link idle in between.
void Residency::save_ahead(DeviceIndex device) {
    Memory& memory = memory_[device];
    std::size_t budget = devices_[device].capacity_bytes / 4;
    // A copy fails as a whole, which would spoil good data that has no need to move yet.
    if (memory.evicted_since_saving < budget / 2 || window_.may_meet_failure()) {
        return;
    }
    memory.evicted_since_saving = 0;
    for (Replica& replica : memory.by_age) {
        if (replica.extent.size() > budget) {
            return;
        }
        budget -= replica.extent.size();
        try {
            if (is_cold(replica)) {
                save(replica);
            }
        } catch (const Error&) {
            // The host is full, which fails no command until it needs the room.
            return;
        }
    }
}

void Residency::save(const Replica& replica) {
    // One thread stages all small transfers, and pinned memory spares it the copying.
    const MemoryKind kind =
        replica.buffer.bytes <= largest_small_transfer ? MemoryKind::Pinned : MemoryKind::Pageable;
    for (const Interval& part : held_only_by(replica)) {
        make_valid(transfers_, host_replica(replica.buffer, kind), range_of(part));
        stats_.bytes_evicted += range_of(part).size();
    }
}

void Residency::evict(Replica& replica) {
    save(replica);
    ++epoch_;
    drop(replica);
}

void Residency::drop(Replica& replica) {
    const Touch everything{&replica, replica.extent, Mode::Overwrite};
    const Dependencies users = window_.dependencies_of({&everything, 1});
    if (!users.needs.empty()) {
        std::shared_ptr<void> keep = std::move(replica.storage.owner);
        if (replica.is_evictable()) {
            keep = memory_[replica.device()].returning.hold(replica.extent.size(), std::move(keep));
        }
        window_.add_step(Route::Nowhere, the_host, make_work(Join{std::move(keep)}), users);
    }
    BufferState& buffer = replica.buffer;
    std::erase_if(buffer.replicas, [&](const auto& each) { return each.get() == &replica; });
    update_home(buffer);
}

} // namespace clmulti::detail
