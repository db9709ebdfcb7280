#include "layer/postponed_releases.hpp"

#include "common/immortal.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <utility>

namespace clmulti::detail::layer {
namespace {

struct Postponement {
    std::mutex mutex;
    std::condition_variable release_ended;
    std::set<cl_event> awaited;
    std::atomic<bool> is_on = false;
    std::vector<std::function<void()>> kept;
    std::size_t releases_running = 0;
};

/// A release may run a destructor callback of the program's, which may call OpenCL.
thread_local bool is_releasing = false;

/// Null stands for all events.
void stop_awaiting(cl_event user_event) {
    auto& all = immortal<Postponement>();
    std::vector<std::function<void()>> due;
    {
        const std::scoped_lock lock(all.mutex);
        std::erase_if(all.awaited,
                      [&](cl_event each) { return user_event == nullptr || each == user_event; });
        all.is_on = !all.awaited.empty();
        due.swap(all.kept);
    }
    std::ranges::for_each(due, release_when_allowed);
}

} // namespace

void postpone_releases_for(cl_event user_event) {
    auto& all = immortal<Postponement>();
    std::unique_lock lock(all.mutex);
    all.awaited.insert(user_event);
    all.is_on = true;
    all.release_ended.wait(lock, [&] { return is_releasing || all.releases_running == 0; });
}

void resume_releases_for(cl_event user_event) { stop_awaiting(user_event); }

bool are_releases_postponed() { return immortal<Postponement>().is_on; }

void resume_all_releases() { stop_awaiting(nullptr); }

void release_when_allowed(std::function<void()> release) {
    auto& all = immortal<Postponement>();
    std::unique_lock lock(all.mutex);
    if (all.is_on) {
        all.kept.push_back(std::move(release));
        return;
    }
    ++all.releases_running;
    lock.unlock();
    const bool was_releasing = std::exchange(is_releasing, true);
    release();
    is_releasing = was_releasing;
    lock.lock();
    --all.releases_running;
    all.release_ended.notify_all();
}

} // namespace clmulti::detail::layer
