#include "execute/host_threads.hpp"

#include "execute/clock.hpp"

#include <system_error>
#include <utility>

namespace clmulti::detail {

bool HostThreads::may_start() const {
    return !waiting_.empty() &&
           (running_.size() < most_running_ || waiting_.begin()->first < running_.begin()->first);
}

void HostThreads::post(std::function<void()> job, std::uint64_t rank) {
    {
        const std::scoped_lock lock(mutex_);
        const auto posted = waiting_.emplace(rank, std::move(job));
        const std::size_t wanted =
            std::max(std::min(running_.size() + waiting_.size(), most_running_),
                     running_.size() + (may_start() ? 1 : 0));
        try {
            if (threads_.size() < wanted) {
                threads_.emplace_back([this] { serve(); });
            }
        } catch (const std::exception&) {
            if (threads_.empty()) {
                waiting_.erase(posted);
                throw;
            }
        }
    }
    ++posts_;
    posted_.notify_one();
}

void HostThreads::serve() {
    on_start_();
    std::unique_lock lock(mutex_);
    while (true) {
        posted_.wait(lock, [this] { return may_start() || (stopping_ && waiting_.empty()); });
        if (waiting_.empty()) {
            posted_.notify_all();
            return;
        }
        const auto job = running_.insert(waiting_.extract(waiting_.begin()));
        lock.unlock();
        std::exchange(job->second, nullptr)();
        lock.lock();
        running_.erase(job);
        ended_.notify_all();
        if (waiting_.empty() && spin_seconds_ > 0) {
            const std::uint64_t seen = posts_;
            lock.unlock();
            spin_until(spin_seconds_, [&] { return posts_ != seen; });
            lock.lock();
        }
    }
}

void HostThreads::wait_until_idle() {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [this] { return waiting_.empty() && running_.empty(); });
}

void HostThreads::join() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    posted_.notify_all();
    // A job may post another, which may start a thread.
    while (!threads_.empty()) {
        ended_.wait(lock, [this] { return waiting_.empty() && running_.empty(); });
        std::vector<std::thread> ending = std::exchange(threads_, {});
        lock.unlock();
        std::ranges::for_each(ending, &std::thread::join);
        lock.lock();
    }
}

} // namespace clmulti::detail
