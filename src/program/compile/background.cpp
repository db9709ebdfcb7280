#include "program/compile/background.hpp"

#include <future>

namespace clmulti::detail {
namespace {

constexpr std::chrono::seconds quiet_period{3};
/// Each waiting job keeps a program alive.
constexpr std::size_t most_waiting_jobs = 64;

} // namespace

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
    last_post_ = std::chrono::steady_clock::now();
    (need == Need::Required ? required_ : optional_).push_back(std::move(job));
    changed_.notify_one();
}

void Background::wait_until(std::chrono::steady_clock::time_point deadline) {
    // Jobs run in order. The future becomes ready when this one has run, or has been dropped.
    auto marker = std::make_shared<std::promise<void>>();
    const std::future<void> passed = marker->get_future();
    if (const std::scoped_lock lock(mutex_); stopped_ || !thread_.joinable()) {
        return;
    }
    post(Need::Optional, [marker = std::move(marker)] {});
    passed.wait_until(deadline);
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
        if (!stopped_ && optional_.empty() && required_.size() < most_waiting_jobs &&
            std::chrono::steady_clock::now() < last_post_ + quiet_period) {
            changed_.wait_until(lock, last_post_ + quiet_period);
            continue;
        }
        auto& jobs = optional_.empty() ? required_ : optional_;
        if (jobs.empty()) {
            return;
        }
        const std::function<void()> job = std::move(jobs.front());
        jobs.pop_front();
        lock.unlock();
        try {
            job();
        } catch (const std::exception&) {
            // Jobs only save time, and nobody is there to tell.
        }
        optional_jobs_done_ += &jobs == &optional_ ? 1 : 0;
    }
}

} // namespace clmulti::detail
