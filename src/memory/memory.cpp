#include "memory/memory.hpp"

#include <clmulti/error.hpp>

#include "common/arithmetic.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

/// Each allocation that a batch reaches adds about a microsecond to its launch, so slabs are large.
SlabAllocator::Sizes slab_sizes_for(std::size_t capacity) {
    const std::size_t largest = std::min(256 * mib, capacity / 16);
    return {std::min(32 * mib, largest), largest, std::min(2048 * mib, capacity)};
}

SlabAllocator::Source svm_source(const cl::Context& context) {
    return [context](std::size_t bytes) -> std::shared_ptr<void> {
        void* memory = clSVMAlloc(context(), CL_MEM_READ_WRITE, bytes, 0);
        if (memory == nullptr) {
            return nullptr;
        }
        return {memory, [context](void* unused) { clSVMFree(context(), unused); }};
    };
}

} // namespace

std::size_t capacity_of(const OpenDevice& device, std::optional<std::size_t> limit) {
    // The rest is for the driver, tables and other programs.
    const std::size_t usable = device.info.memory_bytes - device.info.memory_bytes / 16;
    return limit ? std::min(*limit, device.info.memory_bytes) : usable;
}

Storage storage_of(const cl::Memory& buffer, DeviceIndex device) {
    return {{MemoryKind::Plain, device, buffer(), 0}, std::make_shared<cl::Memory>(buffer)};
}

Memory::OnDevice::OnDevice(const OpenDevice& device, std::size_t capacity)
    : context(device.context), capacity_bytes(capacity),
      svm(svm_source(context), slab_sizes_for(capacity)),
      staging(std::make_shared<PinnedPool>(device)), scratch(context), transit(context) {}

Memory::Memory(const Topology& topology, std::optional<std::size_t> limit) {
    for (const OpenDevice& device : topology) {
        devices_.push_back(std::make_unique<OnDevice>(device, capacity_of(device, limit)));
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
    if (device.svm.used() + device.plain_bytes + request.bytes > device.capacity_bytes) {
        return std::nullopt;
    }
    std::optional<Storage> storage = request.kind == MemoryKind::Svm
                                         ? allocate_svm(device, request)
                                         : allocate_plain(device, request);
    device.peak_bytes = std::max(device.peak_bytes.load(), device.svm.used() + device.plain_bytes);
    return storage;
}

std::optional<Storage> Memory::allocate_svm(OnDevice& device, const StorageRequest& request) {
    const std::optional<Block> block = device.svm.allocate(
        request.bytes, request.last_resort ? SIZE_MAX : device.capacity_bytes - device.plain_bytes);
    if (!block) {
        return std::nullopt;
    }
    return Storage{{MemoryKind::Svm, request.device, block->slab, block->offset},
                   {nullptr, [&device, held = *block](void*) { device.svm.free(held); }}};
}

std::optional<Storage> Memory::allocate_plain(OnDevice& device, const StorageRequest& request) {
    const auto over_capacity = [&] {
        return device.svm.reserved() + device.plain_bytes + request.bytes > device.capacity_bytes;
    };
    if (over_capacity()) {
        device.svm.trim(0);
    }
    if (over_capacity() && !request.last_resort) {
        return std::nullopt;
    }
    try {
        Storage storage = storage_of(create_buffer(device.context, request.bytes), request.device);
        device.plain_bytes += request.bytes;
        storage.owner = {nullptr, [&device, bytes = request.bytes, held = storage.owner](void*) {
                             device.plain_bytes -= bytes;
                         }};
        return storage;
    } catch (const Error&) {
        return std::nullopt;
    }
}

Storage Memory::allocate_transit(DeviceIndex device, std::size_t bytes) {
    const std::shared_ptr<_cl_mem> buffer = devices_[device]->transit.take(bytes);
    return {{MemoryKind::Plain, device, buffer.get(), 0}, buffer};
}

} // namespace clmulti::detail
