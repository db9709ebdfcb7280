// Threads for host tasks and large copies, started as they are needed.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace clmulti::detail {

/// Jobs may block, on MPI say, so the pool grows well past the number of cores.
class HostThreads {
public:
    HostThreads() = default;
    HostThreads(const HostThreads&) = delete;
    HostThreads& operator=(const HostThreads&) = delete;
    ~HostThreads() { join(); }

    /// The job must not throw.
    void post(std::function<void()> job);
    /// Finishes the jobs that were posted and ends the threads.
    void join();

private:
    void serve();

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> jobs_;
    std::size_t idle_threads_ = 0;
    bool stopping_ = false;
    std::vector<std::thread> threads_;
};

} // namespace clmulti::detail
