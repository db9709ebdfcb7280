#include "memory/host_memory.hpp"

#include <clmulti/error.hpp>

#include "common/arithmetic.hpp"
#include "common/place.hpp"
#include "platform/host.hpp"
#include "platform/process.hpp"

#include <fmt/format.h>

#include <new>

namespace clmulti::detail {

std::shared_ptr<void> allocate_pageable(std::size_t bytes) {
    constexpr std::align_val_t alignment{storage_alignment};
    void* memory = ::operator new(bytes, alignment, std::nothrow);
    if (memory == nullptr) {
        return nullptr;
    }
    prefer_huge_pages(memory, bytes);
    return {memory, [](void* unused) { ::operator delete(unused, alignment); }};
}

PinnedPool::PinnedPool(const OpenDevice& device)
    : device_(device), pins_(device.quirks.prefers_pinned),
      slabs_(
          [this, largest = device.max_allocation_bytes](std::size_t bytes) {
              std::shared_ptr<void> pinned = pins_ && bytes <= largest ? pin(bytes) : nullptr;
              return pinned ? pinned : allocate_pageable(bytes);
          },
          {.smallest_slab = 2 * mib, .largest_slab = 32 * mib, .most_idle = 256 * mib}) {}

std::shared_ptr<void> PinnedPool::pin(std::size_t bytes) {
    try {
        if (queue_() == nullptr) {
            queue_ = create_queue(device_, false);
        }
        const auto buffer = create_buffer(device_.context, bytes,
                                          CL_MEM_ALLOC_HOST_PTR | device_.quirks.pinning_flags);
        cl_int status = CL_SUCCESS;
        void* mapped = clEnqueueMapBuffer(queue_(), buffer(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                          0, bytes, 0, nullptr, nullptr, &status);
        check(status, "clEnqueueMapBuffer");
        return {mapped, [queue = queue_, buffer](void* address) {
                    clEnqueueUnmapMemObject(queue(), buffer(), address, 0, nullptr, nullptr);
                    clFinish(queue());
                }};
    } catch (const Error&) {
        pins_ = false;
        return nullptr;
    }
}

std::shared_ptr<void> PinnedPool::allocate(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    const std::optional<Block> block = slabs_.allocate(bytes, SIZE_MAX);
    lock.unlock();
    if (!block) {
        throw Error(fmt::format("the host has no room for {} bytes", bytes), CL_OUT_OF_HOST_MEMORY);
    }
    return {block->slab + block->offset, [pool = shared_from_this(), held = *block](void*) {
                if (!in_forked_child()) {
                    const std::scoped_lock freeing(pool->mutex_);
                    pool->slabs_.free(held);
                }
            }};
}

std::size_t PinnedPool::used() const {
    const std::scoped_lock lock(mutex_);
    return slabs_.used();
}

bool PinnedPool::contains(const void* address, std::size_t bytes) const {
    const std::scoped_lock lock(mutex_);
    return slabs_.contains(address, bytes);
}

} // namespace clmulti::detail
