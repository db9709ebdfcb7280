// One thread for work that no caller waits for.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace clmulti::detail {

/// The thread starts with the first job. A job that throws is given up.
class Background {
public:
    enum class Need : std::uint8_t {
        /// Starts at once; stop() drops it.
        Optional,
        /// Waits for stop(), or for a pause in new jobs, so as not to delay a program's start.
        Required
    };

    Background() = default;
    Background(const Background&) = delete;
    Background& operator=(const Background&) = delete;
    ~Background() { stop(); }

    /// After stop(), a required job runs at once on the caller's thread.
    void post(Need need, std::function<void()> job);
    /// Returns when the optional jobs posted so far have run or been dropped, or at the deadline.
    void wait_until(std::chrono::steady_clock::time_point deadline);
    std::uint64_t optional_jobs_done() const { return optional_jobs_done_; }
    /// Returns when the running job and the required ones are done.
    void stop();

private:
    void work();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> optional_;
    std::deque<std::function<void()>> required_;
    std::chrono::steady_clock::time_point last_post_;
    std::atomic<std::uint64_t> optional_jobs_done_ = 0;
    bool stopped_ = false;
    std::thread thread_;
    std::once_flag joined_;
};

} // namespace clmulti::detail
