#include "memory/transfer_arena.hpp"

#include "common/arithmetic.hpp"
#include "common/place.hpp"

#include <bit>

namespace clmulti::detail {

std::shared_ptr<void> TransferArena::new_chunk(std::size_t bytes) {
    const std::shared_ptr<void> memory = pool_->allocate(bytes);
    *held_ += bytes;
    return {memory.get(), [memory, bytes, held = held_](void*) { *held -= bytes; }};
}

TransferArena::Piece TransferArena::take(std::size_t bytes) {
    constexpr std::size_t chunk_bytes = 256 * kib;
    if (bytes > chunk_bytes / 4) {
        return {new_chunk(bytes)};
    }
    // No element of these bytes needs more alignment than their number has.
    const std::size_t alignment =
        std::min(std::size_t{1} << std::countr_zero(bytes), storage_alignment);
    const std::scoped_lock lock(mutex_);
    used_ = round_up(used_, alignment);
    if (!chunk_ || used_ + bytes > chunk_bytes) {
        chunk_ = new_chunk(chunk_bytes);
        used_ = 0;
    }
    return {chunk_, std::exchange(used_, used_ + bytes)};
}

} // namespace clmulti::detail
