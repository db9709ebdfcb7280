// One thread for work that no caller waits for.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace clmulti::detail {

/// The thread starts with the first job. Jobs must not throw.
class Background {
public:
    enum class Need : std::uint8_t {
        /// Runs before any Required job, since launches gain from it; stop() drops it.
        Optional,
        Required
    };

    Background() = default;
    Background(const Background&) = delete;
    Background& operator=(const Background&) = delete;
    ~Background() { stop(); }

    /// After stop(), a required job runs at once on the caller's thread.
    void post(Need need, std::function<void()> job);
    /// Returns when the running job and the required ones are done.
    void stop();

private:
    void work();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> optional_;
    std::deque<std::function<void()>> required_;
    bool stopped_ = false;
    std::thread thread_;
    std::once_flag joined_;
};

} // namespace clmulti::detail
