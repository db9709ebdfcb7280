// Threads for work that no queue runs, started as they are needed.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace clmulti::detail {

/// Jobs start by rank, lowest first, and in the order they were posted. At most `most_running` run
/// at once, with one exception: a job that ranks below all that are running starts regardless. So
/// jobs that block until a lower one has run cannot keep it from running.
class HostThreads {
public:
    /// A thread that has ended a job looks for the next for `spin_seconds` before it sleeps.
    /// Each thread calls `on_start` first.
    explicit HostThreads(
        std::size_t most_running, double spin_seconds = 0, std::function<void()> on_start = [] {})
        : most_running_(most_running), spin_seconds_(spin_seconds), on_start_(std::move(on_start)) {
    }
    HostThreads(const HostThreads&) = delete;
    HostThreads& operator=(const HostThreads&) = delete;
    ~HostThreads() { join(); }

    /// The job must not throw. Throws, without the job, only if not even one thread can be started.
    void post(std::function<void()> job, std::uint64_t rank = 0);
    /// Returns when no job is waiting or running.
    void wait_until_idle();
    /// Finishes the jobs that were posted and ends the threads.
    void join();

private:
    bool may_start() const;
    void serve();

    const std::size_t most_running_;
    const double spin_seconds_;
    const std::function<void()> on_start_;
    std::mutex mutex_;
    std::condition_variable posted_;
    std::condition_variable ended_;
    std::multimap<std::uint64_t, std::function<void()>> waiting_;
    /// Kept as nodes of `waiting_`, so that starting a job allocates nothing.
    std::multimap<std::uint64_t, std::function<void()>> running_;
    std::atomic<std::uint64_t> posts_ = 0;
    bool stopping_ = false;
    std::vector<std::thread> threads_;
};

} // namespace clmulti::detail
