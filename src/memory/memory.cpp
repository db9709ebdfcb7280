#include "memory/memory.hpp"

#include <clmulti/error.hpp>

#include "common/arithmetic.hpp"
#include "common/slab_address.hpp"

#include <algorithm>
#include <climits>

namespace clmulti::detail {
namespace {

/// Queues take turns at a slab. So a buffer whose copies could overlap kernels gets its own.
constexpr std::size_t largest_block_in_slab = 1 * mib;

/// Each allocation that a batch reaches adds about a microsecond to its launch, so slabs are large.
SlabAllocator::Sizes slab_sizes_for(const OpenDevice& device, std::size_t capacity,
                                    std::size_t first_slab_bytes) {
    // A simulator checks every byte of every buffer after each launch.
    const std::size_t usual = device.info.kind == DeviceKind::Simulator ? 64 * kib : 32 * mib;
    const std::size_t largest =
        std::min({8 * usual, capacity / 16, device.max_allocation_bytes, largest_slab_bytes / 2});
    return {std::min(usual, largest), largest, std::min(2048 * mib, capacity),
            device.info.has_svm ? first_slab_bytes : SIZE_MAX};
}

std::optional<cl::Buffer> try_buffer(const cl::Context& context, std::size_t bytes) {
    try {
        return create_buffer(context, bytes);
    } catch (const Error&) {
        return std::nullopt;
    }
}

SlabAllocator::Source source_for(const OpenDevice& device, SlabSpace& slabs) {
    if (!device.info.has_svm) {
        return [context = device.context, &slabs](std::size_t bytes) {
            const std::optional<cl::Buffer> buffer = try_buffer(context, bytes);
            return buffer ? slabs.add_slab(*buffer, bytes) : nullptr;
        };
    }
    // The allocator first asks for a little more than it needs.
    return [context = device.context,
            largest = device.max_allocation_bytes](std::size_t bytes) -> std::shared_ptr<void> {
        void* memory =
            bytes <= largest ? clSVMAlloc(context(), CL_MEM_READ_WRITE, bytes, 0) : nullptr;
        if (memory == nullptr) {
            return nullptr;
        }
        return {memory, [context](void* unused) { clSVMFree(context(), unused); }};
    };
}

std::size_t alignment_on(const OpenDevice& device) {
    const std::size_t bits =
        device.info.has_svm ? 0 : query<CL_DEVICE_MEM_BASE_ADDR_ALIGN>(device.device);
    return std::max(storage_alignment, bits / CHAR_BIT);
}

} // namespace

std::size_t capacity_of(const OpenDevice& device, std::optional<std::size_t> limit) {
    // The rest is for the driver, tables and other programs.
    const std::size_t usable = device.info.memory_bytes - device.info.memory_bytes / 16;
    return limit ? std::min(*limit, device.info.memory_bytes) : usable;
}

Memory::OnDevice::OnDevice(const OpenDevice& device, std::size_t capacity,
                           std::size_t first_slab_bytes, SlabSpace& slabs)
    : context(device.context), capacity_bytes(capacity),
      blocks(source_for(device, slabs), slab_sizes_for(device, capacity, first_slab_bytes)),
      alignment(alignment_on(device)), staging(std::make_shared<PinnedPool>(device)),
      scratch(context), transit(context) {}

Memory::Memory(const Topology& topology, std::optional<std::size_t> limit,
               std::size_t first_slab_bytes) {
    for (const OpenDevice& device : topology) {
        devices_.push_back(std::make_unique<OnDevice>(device, capacity_of(device, limit),
                                                      first_slab_bytes, slabs_));
    }
    const auto pins = std::ranges::max_element(
        topology, {}, [](const OpenDevice& device) { return device.quirks.prefers_pinned; });
    pinned_ = std::make_shared<PinnedPool>(*pins);
    shared_staging_ =
        devices_[device_at(static_cast<std::size_t>(pins - topology.begin()))]->staging;
    write_arena_ = std::make_unique<TransferArena>(shared_staging_);
    read_arena_ = std::make_unique<TransferArena>(shared_staging_);
}

std::optional<Storage> Memory::allocate(const StorageRequest& request) {
    if (request.device == the_host) {
        // Pinning is slow, and takes memory from the whole system.
        constexpr std::size_t largest_pinned_replica = 32 * mib;
        constexpr std::size_t most_pinned_for_replicas = 512 * mib;
        if (request.kind == MemoryKind::Pinned && shared_staging_->pins() &&
            request.bytes <= largest_pinned_replica &&
            shared_staging_->used() < most_pinned_for_replicas) {
            const std::shared_ptr<void> memory = shared_staging_->allocate(request.bytes);
            return Storage{Place::on_host(memory.get(), MemoryKind::Pinned), memory};
        }
        std::shared_ptr<void> memory = allocate_pageable(request.bytes);
        return memory ? std::optional(Storage{Place::on_host(memory.get()), memory}) : std::nullopt;
    }
    OnDevice& device = *devices_[request.device];
    if (device.used() + request.bytes > device.capacity_bytes) {
        return std::nullopt;
    }
    const bool is_svm = request.kind == MemoryKind::Svm;
    std::optional<Storage> storage;
    if (is_svm || (request.kind == MemoryKind::Slab && request.bytes <= largest_block_in_slab)) {
        storage = allocate_block(device, request);
    }
    if (!storage && !is_svm) {
        storage = allocate_own(device, request);
    }
    if (storage && storage->place.kind == MemoryKind::Slab) {
        slabs_.add_block(storage->place, request.bytes);
        storage->owner = {nullptr,
                          [this, held = *storage](void*) { slabs_.remove_block(held.place); }};
    }
    device.peak_bytes = std::max(device.peak_bytes.load(), device.used());
    return storage;
}

std::optional<Storage> Memory::allocate_block(OnDevice& device, const StorageRequest& request) {
    const std::optional<Block> block = device.blocks.allocate(
        round_up(request.bytes, device.alignment),
        request.last_resort ? SIZE_MAX : device.capacity_bytes - device.own_bytes);
    if (!block) {
        return std::nullopt;
    }
    const std::size_t padding = block->bytes - round_up(request.bytes, storage_alignment);
    device.padding_bytes += padding;
    return Storage{{request.kind, request.device, block->slab, block->offset},
                   {nullptr, [&device, padding, held = *block](void*) {
                        device.padding_bytes -= padding;
                        device.blocks.free(held);
                    }}};
}

std::optional<Storage> Memory::allocate_own(OnDevice& device, const StorageRequest& request) {
    const auto over_capacity = [&] {
        return device.blocks.reserved() + device.own_bytes + request.bytes > device.capacity_bytes;
    };
    if (over_capacity()) {
        device.blocks.trim(0);
    }
    const std::optional<cl::Buffer> buffer = over_capacity() && !request.last_resort
                                                 ? std::nullopt
                                                 : try_buffer(device.context, request.bytes);
    if (!buffer) {
        return std::nullopt;
    }
    const std::shared_ptr<void> slab =
        request.kind == MemoryKind::Slab ? slabs_.add_slab(*buffer, request.bytes) : nullptr;
    const Storage storage = slab ? Storage{{MemoryKind::Slab, request.device, slab.get()}, slab}
                                 : Storage{{MemoryKind::Plain, request.device, (*buffer)()},
                                           std::make_shared<cl::Memory>(*buffer)};
    device.own_bytes += request.bytes;
    return Storage{storage.place,
                   {nullptr, [&device, bytes = request.bytes, held = storage.owner](void*) {
                        device.own_bytes -= bytes;
                    }}};
}

Storage Memory::allocate_transit(DeviceIndex device, std::size_t bytes) {
    const std::shared_ptr<_cl_mem> buffer = devices_[device]->transit.take(bytes);
    return {{MemoryKind::Plain, device, buffer.get(), 0}, buffer};
}

} // namespace clmulti::detail
