// Things whose last handle has gone while earlier calls may still name them.
#pragma once

#include "schedule/model/buffer_state.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace clmulti::detail {

struct Release {
    /// No call from this ticket on names it.
    Ticket after{};
    std::unique_ptr<BufferState> buffer{};
    std::shared_ptr<void> other{};
};

/// This is why commands need hold no references. Unlike the pending list it never blocks, so
/// handles may be dropped anywhere.
class ReleaseList {
public:
    void add(Release release) {
        const std::scoped_lock lock(mutex_);
        arriving_.push_back(std::move(release));
        has_arrivals_ = true;
    }

    bool has_arrivals() const { return has_arrivals_; }

    // The rest is for the consumer.

    bool empty() const { return waiting_.empty() && !has_arrivals(); }

    /// Calls `release(Release&)` for each whose calls have all been planned.
    template <class Action> void take_due(Ticket planned_up_to, const Action& release) {
        if (has_arrivals_.load(std::memory_order_relaxed)) {
            const std::scoped_lock lock(mutex_);
            std::ranges::move(arriving_, std::back_inserter(waiting_));
            arriving_.clear();
            has_arrivals_ = false;
        }
        while (!waiting_.empty() && waiting_.front().after <= planned_up_to) {
            release(waiting_.front());
            waiting_.pop_front();
        }
    }

private:
    std::mutex mutex_;
    std::vector<Release> arriving_;
    std::atomic<bool> has_arrivals_ = false;
    alignas(64) std::deque<Release> waiting_;
};

} // namespace clmulti::detail
