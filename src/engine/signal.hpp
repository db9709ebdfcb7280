// Lets threads sleep until another has news, at the cost of one load when none is asleep.
#pragma once

#include "execute/clock.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

namespace clmulti::detail {

class Signal {
public:
    /// Returns at once if `has_news()`, which must read with sequential consistency what a notifier
    /// writes before it calls notify(). No `limit` sleeps until notified.
    template <class Check> void sleep(std::optional<Seconds> limit, const Check& has_news) {
        std::unique_lock lock(mutex_);
        const std::uint64_t round = round_;
        has_sleepers_ = true;
        if (has_news()) {
            return;
        }
        const auto notified = [&] { return round_ != round; };
        if (limit) {
            woken_.wait_for(lock, *limit, notified);
        } else {
            woken_.wait(lock, notified);
        }
    }

    void notify() {
        if (!has_sleepers_) {
            return;
        }
        {
            const std::scoped_lock lock(mutex_);
            has_sleepers_ = false;
            ++round_;
        }
        woken_.notify_all();
    }

private:
    alignas(64) std::atomic<bool> has_sleepers_ = false;
    std::mutex mutex_;
    std::condition_variable woken_;
    std::uint64_t round_ = 0;
};

} // namespace clmulti::detail
