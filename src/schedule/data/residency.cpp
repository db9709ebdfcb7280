#include "schedule/data/residency.hpp"

#include <clmulti/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace clmulti::detail {
namespace {

/// Parts of a buffer that does not fit are fetched in multiples of this share of the capacity, so
/// that small slices do not each get a replica.
constexpr std::size_t granules_per_device = 64;
/// A program that keeps dropping large temporaries waits for them here instead of filling memory.
constexpr std::size_t most_returning_bytes = 2048 * mib;
/// CL_MEM_OBJECT_ALLOCATION_FAILURE
constexpr int out_of_memory_status = -4;

ByteRange rounded_out(ByteRange range, std::size_t step, std::size_t limit) {
    return {range.begin / step * step, std::min(round_up(range.end, step), limit)};
}

ByteRange tight_extent(const Demand& demand) {
    return {demand.range.begin / demand.alignment * demand.alignment, demand.range.end};
}

} // namespace

std::vector<Demand> demands_of(std::span<const Access> accesses, bool loose_pointers) {
    std::vector<Demand> all;
    all.reserve(accesses.size());
    for (const Access& access : accesses) {
        const std::size_t first = loose_pointers ? access.range.begin : access.base;
        all.push_back(
            {access.buffer, {first, access.range.end}, std::lcm(storage_alignment, access.unit)});
    }
    std::ranges::sort(all, {}, [](const Demand& demand) { return demand.buffer->id; });
    std::size_t kept = 0;
    for (const Demand& demand : all) {
        if (kept > 0 && all[kept - 1].buffer == demand.buffer) {
            all[kept - 1].range = all[kept - 1].range.hull(demand.range);
            all[kept - 1].alignment = std::lcm(all[kept - 1].alignment, demand.alignment);
        } else {
            all[kept++] = demand;
        }
    }
    all.resize(kept);
    return all;
}

std::size_t bytes_needed(std::span<const Demand> demands) {
    std::size_t bytes = 0;
    for (const Demand& demand : demands) {
        bytes += round_up(tight_extent(demand).size(), storage_alignment);
    }
    return bytes;
}

bool fit_on(const DeviceTraits& device, std::span<const Demand> demands) {
    return bytes_needed(demands) <= device.capacity_bytes &&
           std::ranges::all_of(demands, [&](const Demand& demand) {
               return tight_extent(demand).size() <= device.max_allocation_bytes;
           });
}

Residency::Residency(const Devices& devices, Allocator& allocator, Window& window,
                     Transfers& transfers, Stats& stats)
    : devices_(devices), allocator_(allocator), window_(window), transfers_(transfers),
      stats_(stats), memory_(devices.size()) {}

void Residency::throw_if_lost(const Access& access) {
    if (access.mode != Mode::Overwrite && !access.buffer->lost.empty()) {
        if (FailurePtr failure = failure_in(access.buffer->lost, interval_of(access.range))) {
            throw LostData{std::move(failure)};
        }
    }
}

bool Residency::bind_slowly(std::span<const Access> accesses, DeviceIndex device,
                            bool loose_pointers, Fit& fit, Binding& binding) {
    ++clock_;
    std::ranges::for_each(accesses, throw_if_lost);
    const std::vector<Demand> demands = demands_of(accesses, loose_pointers);
    if (!provide_all(demands, device, fit)) {
        return false;
    }
    binding = {{}, false};
    for (const Access& access : accesses) {
        BufferState& buffer = *access.buffer;
        const auto demand = std::ranges::lower_bound(
            demands, buffer.id, {}, [](const Demand& each) { return each.buffer->id; });
        Replica& replica = *existing(*demand, device);
        // With one device, zeroing a new buffer in one go spares each later slice this slow path.
        const bool zero_all = devices_.size() == 1 && device != the_host && replica.valid.empty() &&
                              buffer.replicas.size() == 1 && access.range != replica.extent;
        if (zero_all || access.mode != Mode::Overwrite) {
            make_valid(transfers_, replica, zero_all ? replica.extent : access.range);
        }
        binding.list.push_back(
            {&replica, access.range, access.mode, access.parameter, false, access.stripes});
    }
    return true;
}

StepIds Residency::finish_slowly(std::span<const Touch> touches) {
    StepIds steps;
    for (const Touch& touch : touches) {
        if (touch.mode == Mode::Read) {
            continue;
        }
        note_written(*touch.replica, touch.range);
        Replica* anchor = touch.replica->buffer.anchor;
        if (anchor != nullptr && anchor != touch.replica) {
            steps.push_back(transfers_.copy({*touch.replica, touch.range.begin},
                                            {*anchor, touch.range.begin}, touch.range.size()));
        }
    }
    for (const Touch& touch : touches) {
        forget_copies_of_anchor(touch.replica->buffer);
    }
    return steps;
}

Replica* Residency::existing(const Demand& demand, DeviceIndex device) const {
    const bool plain_only = demand.buffer->needs_plain && device != the_host;
    Replica* best = nullptr;
    for (const auto& replica : demand.buffer->replicas) {
        if (replica->device() == device && replica->extent.contains(demand.range) &&
            replica->extent.begin % demand.alignment == 0 && (replica->is_plain() || !plain_only) &&
            (best == nullptr || replica->extent.size() > best->extent.size())) {
            best = replica.get();
        }
    }
    return best;
}

std::size_t Residency::mark_in_use(std::span<const Demand> demands, DeviceIndex device) {
    std::size_t whole_bytes = 0;
    for (const Demand& demand : demands) {
        whole_bytes += round_up(demand.buffer->bytes, storage_alignment);
        if (Replica* replica = existing(demand, device)) {
            replica->last_use = clock_;
            // One made by an earlier try at this command has not been used twice.
            replica->listed_use = replica->valid.empty() ? clock_ : replica->listed_use;
        }
    }
    return whole_bytes;
}

bool Residency::provide_all(std::span<const Demand> demands, DeviceIndex device, Fit& fit) {
    if (device == the_host) {
        for (const Demand& demand : demands) {
            host_replica(*demand.buffer, MemoryKind::Pinned).last_use = clock_;
        }
        return true;
    }
    const std::size_t whole_bytes = mark_in_use(demands, device);
    const DeviceTraits& traits = devices_[device];
    const BytesHeld& returning = memory_[device].returning;
    for (const Demand& demand : demands) {
        const ByteRange extent =
            fit == Fit::Tight
                ? tight_extent(demand)
                : generous_extent(demand, device, whole_bytes <= traits.capacity_bytes);
        while (existing(demand, device) == nullptr) {
            if (returning.total() > most_returning_bytes) {
                return false;
            }
            if (create(*demand.buffer, extent, device, traits.usual_memory()) != nullptr) {
                break;
            }
            const bool evicted = evict_cold(device, extent.size());
            if (returning.total() > 0) {
                return false;
            }
            if (!evicted) {
                fit = Fit::Tight;
                return provide_tightly(demands, device);
            }
        }
    }
    return true;
}

bool Residency::provide_tightly(std::span<const Demand> demands, DeviceIndex device) {
    // All that is left on the device is the command's own, some of it larger than it has to be.
    for (const Demand& demand : demands) {
        Replica* replica = existing(demand, device);
        if (replica != nullptr && replica->is_evictable() &&
            replica->extent != tight_extent(demand)) {
            evict(*replica);
        }
    }
    if (memory_[device].returning.total() > 0) {
        return false;
    }
    for (const Demand& demand : demands) {
        if (existing(demand, device) == nullptr &&
            create(*demand.buffer, tight_extent(demand), device, devices_[device].usual_memory(),
                   true) == nullptr) {
            throw Error(fmt::format("{} has no room for {} bytes, of the {} that the call needs",
                                    devices_[device].name, demand.range.size(),
                                    bytes_needed(demands)),
                        out_of_memory_status);
        }
    }
    return true;
}

ByteRange Residency::generous_extent(const Demand& demand, DeviceIndex device,
                                     bool wholes_fit) const {
    const DeviceTraits& traits = devices_[device];
    const std::size_t size = demand.buffer->bytes;
    if (wholes_fit && size <= traits.max_allocation_bytes) {
        return demand.buffer->whole();
    }
    const std::size_t granule = round_up(
        std::min(traits.capacity_bytes / granules_per_device, traits.max_allocation_bytes / 4) + 1,
        demand.alignment);
    return demand.range.size() < granule ? rounded_out(demand.range, granule, size)
                                         : tight_extent(demand);
}

Replica* Residency::create(BufferState& buffer, ByteRange extent, DeviceIndex device,
                           MemoryKind kind, bool last_resort) {
    kind = buffer.needs_plain && device != the_host ? MemoryKind::Plain : kind;
    std::optional<Storage> storage =
        allocator_.allocate({device, kind, extent.size(), last_resort});
    if (!storage) {
        return nullptr;
    }
    epoch_ += std::ranges::count(buffer.replicas, device, &Replica::device) > 0 ? 1 : 0;
    Replica& replica = *buffer.replicas.emplace_back(
        std::make_unique<Replica>(buffer, extent, std::move(*storage)));
    replica.last_use = replica.listed_use = clock_;
    if (device != the_host) {
        memory_[device].by_age.push_back(replica);
        absorb_others(replica);
    }
    return &replica;
}

void Residency::absorb_others(Replica& replica) {
    std::vector<Replica*> covered;
    for (const auto& other : replica.buffer.replicas) {
        if (other.get() != &replica && other->device() == replica.device() &&
            other->is_evictable() && replica.extent.contains(other->extent)) {
            covered.push_back(other.get());
        }
    }
    for (Replica* other : covered) {
        for (const Interval& part : ByteSet(other->valid)) {
            make_valid(transfers_, replica, range_of(part));
        }
        drop(*other);
    }
}

Replica& Residency::host_replica(BufferState& buffer, MemoryKind kind) {
    Replica* replica = existing({&buffer, buffer.whole()}, the_host);
    if (replica == nullptr) {
        replica = create(buffer, buffer.whole(), the_host, kind);
    }
    if (replica == nullptr) {
        throw Error(fmt::format("the host has no room for {} bytes", buffer.bytes),
                    out_of_memory_status);
    }
    return *replica;
}

void Residency::return_to_svm(BufferState& buffer) {
    buffer.needs_plain = false;
    for (std::size_t i = buffer.replicas.size(); i-- > 0;) {
        Replica& replica = *buffer.replicas[i];
        if (replica.is_plain() && devices_[replica.device()].usual_memory() != MemoryKind::Plain) {
            const std::uint64_t made_room = stats_.bytes_evicted;
            evict(replica);
            stats_.bytes_evicted = made_room;
        }
    }
}

void Residency::release(BufferState& buffer) {
    buffer.anchor = nullptr;
    while (!buffer.replicas.empty()) {
        drop(*buffer.replicas.back());
    }
}

} // namespace clmulti::detail
