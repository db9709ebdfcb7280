#include "memory/scratch_pool.hpp"

#include "common/arithmetic.hpp"

#include <bit>

namespace clmulti::detail {

std::shared_ptr<_cl_mem> ScratchPool::take(std::size_t bytes) {
    constexpr std::size_t smallest = 64 * kib;
    constexpr std::size_t largest_reused = 16 * mib;
    constexpr std::size_t most_idle = 64 * mib;

    const std::size_t size =
        bytes > largest_reused ? bytes : std::bit_ceil(std::max(bytes, smallest));
    cl::Buffer buffer;
    {
        const std::scoped_lock lock(mutex_);
        if (auto node = idle_.extract(size)) {
            buffer = std::move(node.mapped());
            idle_bytes_ -= size;
        }
    }
    if (buffer() == nullptr) {
        buffer = create_buffer(context_, size);
    }
    cl_mem handle = buffer();
    return {handle, [this, size, held = std::move(buffer)](cl_mem) mutable {
                const std::scoped_lock lock(mutex_);
                if (size <= largest_reused && idle_bytes_ + size <= most_idle) {
                    idle_bytes_ += size;
                    idle_.emplace(size, std::move(held));
                }
            }};
}

} // namespace clmulti::detail
