// Memory of the scheduler's that stands in for the program's buffers.
#pragma once

#include "core/buffer.hpp"

#include <deque>
#include <unordered_map>

namespace clmulti::detail::layer {

/// Launches can be merged only if their data lies in the core's own memory. So a buffer that
/// deferred commands use gets a *shadow* there. Many programs make a buffer for each result, so the
/// shadows of released ones are used again.
class Shadows {
public:
    /// A driver takes about 0.5 ms to allocate each MiB, which a short program would never earn
    /// back. So shadows may grow only as the program goes on.
    bool is_too_early_for(std::size_t size);
    /// Null when the buffer is too large for one, or there is no more room for shadows.
    /// Commands before `ended` are over.
    std::shared_ptr<BufferHandle> take(const std::shared_ptr<Core>& core, std::size_t size,
                                       Ticket ended);
    /// Shadows leave room for the program's own buffers. Any thread may change this at any time.
    std::atomic<std::size_t> programs_bytes = 0;
    /// No command from `unused_from` on uses it.
    void give_back(std::shared_ptr<BufferHandle> shadow, std::size_t size, Ticket unused_from);
    void drop_idle();

private:
    struct Idle {
        std::shared_ptr<BufferHandle> shadow;
        Ticket unused_from{};
    };

    std::unordered_map<std::size_t, std::deque<Idle>> idle_by_size_;
    std::size_t idle_bytes_ = 0;
    std::size_t used_bytes_ = 0;
    std::size_t peak_bytes_ = 0;
    std::optional<double> first_asked_at_;
};

} // namespace clmulti::detail::layer
