#include "execute/host_threads.hpp"

#include <system_error>
#include <utility>

namespace clmulti::detail {

void HostThreads::post(std::function<void()> job) {
    {
        const std::scoped_lock lock(mutex_);
        jobs_.push_back(std::move(job));
        if (jobs_.size() > idle_threads_ && threads_.size() < most_threads_) {
            try {
                threads_.emplace_back([this] { serve(); });
            } catch (const std::system_error&) {
                if (threads_.empty()) {
                    jobs_.pop_back();
                    throw;
                }
            }
        }
    }
    posted_.notify_one();
}

void HostThreads::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        ++idle_threads_;
        posted_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
        --idle_threads_;
        if (jobs_.empty()) {
            return;
        }
        std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        lock.unlock();
        std::exchange(job, nullptr)();
        lock.lock();
    }
}

void HostThreads::join() {
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
    }
    posted_.notify_all();
    for (std::thread& thread : std::exchange(threads_, {})) {
        thread.join();
    }
}

} // namespace clmulti::detail
