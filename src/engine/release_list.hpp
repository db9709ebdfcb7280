// Things whose last handle has gone while earlier calls may still name them.
#pragma once

#include "execute/disposal.hpp"
#include "schedule/scheduler.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace clmulti::detail {

struct Release {
    /// No call from this ticket on names it.
    Ticket after{};
    /// Given to the scheduler once the calls before have been planned.
    std::unique_ptr<BufferState> buffer{};
    /// Kept until they have ended.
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

    // The rest needs the pipeline's lock.

    /// All calls before `planned` have been planned.
    void release_buffers(Ticket planned, Scheduler& scheduler) {
        if (has_arrivals_.load(std::memory_order_relaxed)) {
            take_arrivals();
        }
        for (; !buffers_.empty() && buffers_.front().after <= planned; buffers_.pop_front()) {
            scheduler.release(*buffers_.front().buffer);
        }
    }

    /// All calls before `ended` have ended.
    void release_others(Ticket ended) {
        for (; !others_.empty() && others_.front().after <= ended; others_.pop_front()) {
            dispose(std::move(others_.front().other));
        }
    }

    void take_arrivals() {
        const std::scoped_lock lock(mutex_);
        for (Release& release : arriving_) {
            if (release.other) {
                others_.push_back({release.after, nullptr, std::move(release.other)});
            }
            if (release.buffer) {
                buffers_.push_back(std::move(release));
            }
        }
        arriving_.clear();
        has_arrivals_ = false;
    }

private:
    std::mutex mutex_;
    std::vector<Release> arriving_;
    std::atomic<bool> has_arrivals_ = false;
    alignas(64) std::deque<Release> buffers_;
    std::deque<Release> others_;
};

} // namespace clmulti::detail
