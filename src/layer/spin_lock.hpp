// A lock that is taken very often and almost never contended.
#pragma once

#include <atomic>
#include <thread>

namespace clmulti::detail::layer {

/// It needs one atomic exchange and no call, where a `std::mutex` needs two of each.
class SpinLock {
public:
    void lock() {
        while (is_held_.test_and_set(std::memory_order_acquire)) {
            std::this_thread::yield();
        }
    }
    void unlock() { is_held_.clear(std::memory_order_release); }

private:
    std::atomic_flag is_held_;
};

} // namespace clmulti::detail::layer
