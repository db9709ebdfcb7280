#include "platform/process.hpp"

#include <clmulti/error.hpp>

#include <cstdlib>
#include <mutex>
#include <vector>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace clmulti::detail {

std::atomic<bool> forked_from_user_of_opencl{false};

namespace {

struct Listeners {
    std::mutex mutex;
    std::vector<std::weak_ptr<ExitListener>> all;
};

/// Never destroyed, since it is used while static objects are.
Listeners& listeners() {
    static auto* const instance = new Listeners;
    return *instance;
}

void announce_exit() {
    if (in_forked_child()) {
        return;
    }
    std::vector<std::weak_ptr<ExitListener>> all;
    {
        const std::scoped_lock lock(listeners().mutex);
        all = listeners().all;
    }
    for (const auto& each : all) {
        if (const auto listener = each.lock()) {
            listener->before_exit();
        }
    }
}

/// exit() destroys the calling thread's objects before any static one. An atexit handler alone
/// would run after the statics that a driver's compiler creates on first use.
struct MainThreadWatch {
    ~MainThreadWatch() { announce_exit(); }
};

[[maybe_unused]] const bool main_thread_is_watched = [] {
    thread_local const MainThreadWatch watch;
    return true;
}();

} // namespace

void throw_forked() {
    throw Error("clmulti cannot be used in a child that was forked after a Runtime had started, "
                "because the driver's threads do not exist there. Fork first, or exec a new "
                "program");
}

void listen_for_exit(std::weak_ptr<ExitListener> listener) {
    static std::once_flag once;
    std::call_once(once, [] {
        std::atexit(announce_exit);
#if !defined(_WIN32)
        pthread_atfork(nullptr, nullptr, [] { forked_from_user_of_opencl = true; });
#endif
    });
    const std::scoped_lock lock(listeners().mutex);
    std::erase_if(listeners().all, [](const auto& each) { return each.expired(); });
    listeners().all.push_back(std::move(listener));
}

} // namespace clmulti::detail
