// Which `cl_mem` lies at each made-up address; see common/slab_address.hpp.
#pragma once

#include "common/place.hpp"
#include "platform/opencl.hpp"

#include <map>
#include <mutex>

namespace clmulti::detail {

/// Thread-safe. It outlives what it hands out.
class SlabSpace {
public:
    /// Gives the buffer an address for as long as the result lives. Null if none is left for it.
    std::shared_ptr<void> add_slab(cl::Buffer buffer, std::size_t bytes);
    /// Says that one replica has these bytes of a slab, until remove_block().
    void add_block(const Place& place, std::size_t bytes);
    void remove_block(const Place& place);

    cl_mem slab_at(const void* address) const;
    /// Where the replica that has this byte begins.
    std::uintptr_t block_start(std::uintptr_t address) const;
    /// A `cl_mem` of just that replica, for a kernel that takes its pointers as it was written. It
    /// is a sub-buffer, made when first needed, unless the replica is all of its slab.
    cl_mem block_buffer(std::uintptr_t start) const;

private:
    struct Part {
        std::size_t bytes = 0;
        cl::Buffer buffer{};
    };

    mutable std::mutex mutex_;
    /// By number. The first stands for the null pointer.
    std::vector<Part> slabs_{1};
    std::vector<std::size_t> unused_numbers_;
    /// By address.
    mutable std::map<std::uintptr_t, Part> blocks_;
};

} // namespace clmulti::detail
