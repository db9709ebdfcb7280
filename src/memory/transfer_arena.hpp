// Pinned memory for the data of small writes and reads.
#pragma once

#include "memory/host_memory.hpp"

#include <atomic>

namespace clmulti::detail {

/// Pieces taken one after another lie side by side, so many small transfers cross the bus as one
/// copy with no repacking. A piece keeps its whole chunk alive. Thread-safe.
class TransferArena {
public:
    explicit TransferArena(std::shared_ptr<PinnedPool> pool) : pool_(std::move(pool)) {}

    struct Piece {
        std::shared_ptr<void> chunk;
        std::size_t offset = 0;
    };

    Piece take(std::size_t bytes);
    bool pins() const { return pool_->pins(); }
    /// Of all chunks that are alive.
    std::size_t bytes_held() const { return *held_; }

private:
    std::shared_ptr<void> new_chunk(std::size_t bytes);

    std::shared_ptr<PinnedPool> pool_;
    std::shared_ptr<std::atomic<std::size_t>> held_ = std::make_shared<std::atomic<std::size_t>>(0);
    std::mutex mutex_;
    std::shared_ptr<void> chunk_;
    std::size_t used_ = 0;
};

} // namespace clmulti::detail
