// Threads for host tasks and large copies, started as they are needed.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace clmulti::detail {

/// Jobs start in the order they were posted.
class HostThreads {
public:
    explicit HostThreads(std::size_t most_threads) : most_threads_(most_threads) {}
    HostThreads(const HostThreads&) = delete;
    HostThreads& operator=(const HostThreads&) = delete;
    ~HostThreads() { join(); }

    /// The job must not throw. Throws, without the job, only if not even one thread can be started.
    void post(std::function<void()> job);
    /// Finishes the jobs that were posted and ends the threads.
    void join();

private:
    void serve();

    std::size_t most_threads_;
    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> jobs_;
    std::size_t idle_threads_ = 0;
    bool stopping_ = false;
    std::vector<std::thread> threads_;
};

} // namespace clmulti::detail
