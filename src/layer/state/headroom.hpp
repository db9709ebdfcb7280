// Finds out whether the devices have memory to spare for the layer.
#pragma once

#include "layer/driver.hpp"

#include <atomic>
#include <mutex>

namespace clmulti::detail::layer {

/// Other processes may have filled a device, and OpenCL cannot say how much of it is free. A
/// deferred command that found no memory would fail where the driver alone would not. So the layer
/// briefly allocates all that it and the program may soon need, with a margin, and does so again
/// when that margin is used up. Every member may be called from any thread.
class Headroom {
public:
    explicit Headroom(cl_context context) : context_(context) {}
    Headroom(const Headroom&) = delete;
    Headroom& operator=(const Headroom&) = delete;
    ~Headroom() { taken -= peak_shadow_bytes_; }

    // The program's memory is counted for the whole process, since contexts share devices. Many
    // drivers allocate it only when a command first uses it.

    static void note_created(std::size_t bytes) {
        taken += bytes;
        unused += bytes;
    }
    static void note_first_use(std::size_t bytes) { unused -= bytes; }
    static void note_freed(std::size_t bytes) { taken -= bytes; }

    /// Whether `more` bytes would use up the margin of some context. If so, the caller must ask
    /// each of them with is_enough().
    static bool is_in_doubt(std::size_t more);
    /// Whether the layer may have memory in this context if the program takes `more` bytes. It may
    /// wait for the devices. Once it is false it stays so.
    bool is_enough(std::size_t more = 0);
    /// Until then the layer has no memory in this context.
    bool has_been_asked() const { return has_been_asked_; }
    /// Instead of is_enough(), when no wait is possible. The next allocation then asks again.
    static void stay_in_doubt() { least_proven = 0; }

    /// False if there is no room for it.
    bool add_shadow(std::size_t bytes);
    void remove_shadow(std::size_t bytes) { shadow_bytes_ -= bytes; }

private:
    bool can_allocate(std::size_t bytes) const;

    /// The program's memory, and what shadows have taken at their peak.
    static inline std::atomic<std::size_t> taken = 0;
    static inline std::atomic<std::size_t> unused = 0;
    /// Of all contexts.
    static inline std::atomic<std::size_t> least_proven = SIZE_MAX;

    cl_context context_;
    std::atomic<std::size_t> shadow_bytes_ = 0;
    std::atomic<std::size_t> peak_shadow_bytes_ = 0;

    std::atomic<bool> has_been_asked_ = false;
    std::mutex mutex_;
    /// There is room for `taken` to grow to this.
    std::size_t proven_ = 0;
    bool has_failed_ = false;
};

} // namespace clmulti::detail::layer
