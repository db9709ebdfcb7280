#include "memory/slab_space.hpp"

#include "common/slab_address.hpp"

#include <bit>

namespace clmulti::detail {

std::shared_ptr<void> SlabSpace::add_slab(cl::Buffer buffer, std::size_t bytes) {
    std::unique_lock lock(mutex_);
    const std::size_t number = unused_numbers_.empty() ? slabs_.size() : unused_numbers_.back();
    if (bytes >= largest_slab_bytes || number >= UINTPTR_MAX >> slab_bits) {
        return nullptr;
    }
    if (unused_numbers_.empty()) {
        slabs_.emplace_back();
    } else {
        unused_numbers_.pop_back();
    }
    slabs_[number] = {bytes, std::move(buffer)};
    lock.unlock();
    return {std::bit_cast<void*>(std::uintptr_t{number} << slab_bits), [this, number](void*) {
                const std::scoped_lock freeing(mutex_);
                slabs_[number] = {};
                unused_numbers_.push_back(number);
            }};
}

void SlabSpace::add_block(const Place& place, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    blocks_[reinterpret_cast<std::uintptr_t>(place.address())] = {bytes};
}

void SlabSpace::remove_block(const Place& place) {
    const std::scoped_lock lock(mutex_);
    blocks_.erase(reinterpret_cast<std::uintptr_t>(place.address()));
}

cl_mem SlabSpace::slab_at(const void* address) const {
    const std::scoped_lock lock(mutex_);
    return slabs_[slab_number(address)].buffer();
}

std::uintptr_t SlabSpace::block_start(std::uintptr_t address) const {
    const std::scoped_lock lock(mutex_);
    return std::prev(blocks_.upper_bound(address))->first;
}

cl_mem SlabSpace::block_buffer(std::uintptr_t start) const {
    const std::scoped_lock lock(mutex_);
    const Part& slab = slabs_[slab_number(start)];
    Part& block = blocks_.at(start);
    if (block.bytes == slab.bytes) {
        return slab.buffer();
    }
    if (block.buffer() == nullptr) {
        const cl_buffer_region region{start % largest_slab_bytes, block.bytes};
        block.buffer = create<cl::Buffer>(
            "clCreateSubBuffer", clCreateSubBuffer, slab.buffer(), cl_mem_flags{0},
            cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region);
    }
    return block.buffer();
}

} // namespace clmulti::detail
