// Lets threads sleep until another has news, at the cost of one load when none is asleep.
#pragma once

#include "engine/polling_policy.hpp"
#include "execute/clock.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace clmulti::detail {

class Bell {
public:
    /// Pauses as told; a thread that spins has waited for `waited`. A sleep ends at once if
    /// `has_news()`, which must read with sequential consistency what is written before ring().
    template <class Check> void pause(Pause pause, double waited, const Check& has_news) {
        if (pause.kind == Pause::Kind::Spin) {
            relax_after(waited);
        } else if (pause.kind == Pause::Kind::Nap) {
            std::this_thread::sleep_for(Seconds(pause.seconds));
        } else {
            sleep(pause, has_news);
        }
    }

    void ring() {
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
    template <class Check> void sleep(Pause pause, const Check& has_news) {
        std::unique_lock lock(mutex_);
        const auto has_rung = [this, round = round_] { return round_ != round; };
        has_sleepers_ = true;
        if (has_news()) {
            return;
        }
        if (pause.kind == Pause::Kind::Sleep) {
            woken_.wait_for(lock, Seconds(pause.seconds), has_rung);
        } else {
            woken_.wait(lock, has_rung);
        }
    }

    alignas(64) std::atomic<bool> has_sleepers_ = false;
    std::mutex mutex_;
    std::condition_variable woken_;
    std::uint64_t round_ = 0;
};

} // namespace clmulti::detail
