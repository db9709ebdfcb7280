#include "program/background.hpp"

namespace clmulti::detail {

void Background::post(Need need, std::function<void()> job) {
    std::unique_lock lock(mutex_);
    if (stopped_) {
        lock.unlock();
        if (need == Need::Required) {
            job();
        }
        return;
    }
    if (!thread_.joinable()) {
        thread_ = std::thread([this] { work(); });
    }
    (need == Need::Required ? required_ : optional_).push_back(std::move(job));
    changed_.notify_one();
}

void Background::stop() {
    std::deque<std::function<void()>> dropped;
    {
        const std::scoped_lock lock(mutex_);
        stopped_ = true;
        dropped.swap(optional_);
        changed_.notify_one();
    }
    std::call_once(joined_, [this] {
        if (thread_.joinable()) {
            thread_.join();
        }
    });
}

void Background::work() {
    while (true) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock,
                      [this] { return stopped_ || !optional_.empty() || !required_.empty(); });
        auto& jobs = optional_.empty() ? required_ : optional_;
        if (jobs.empty()) {
            return;
        }
        const std::function<void()> job = std::move(jobs.front());
        jobs.pop_front();
        lock.unlock();
        job();
    }
}

} // namespace clmulti::detail
