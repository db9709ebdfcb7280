#include "platform/process.hpp"

#include "common/immortal.hpp"

#include <clmulti/error.hpp>

#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

#if !defined(_WIN32)
#include <pthread.h>
#endif
#if defined(__GLIBC__)
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>
#endif

namespace clmulti::detail {

std::atomic<bool> forked_from_user_of_opencl{false};

namespace {

struct Listeners {
    std::mutex mutex;
    std::vector<std::weak_ptr<ExitListener>> all;
};

Listeners& listeners() { return immortal<Listeners>(); }

/// Returning from main calls exit() too, but from within the C library. Where that cannot be seen,
/// the answer is the one that loses no work.
Exit way_of_exit() {
#if defined(__GLIBC__)
    std::array<void*, 32> frames{};
    const auto count = static_cast<std::size_t>(backtrace(frames.data(), frames.size()));
    const auto place_of = [&](std::size_t frame) {
        Dl_info place{};
        // A call that never returns may be its function's last instruction.
        dladdr(static_cast<char*>(frames[frame]) - 1, &place);
        return place;
    };
    for (std::size_t frame = 0; frame + 1 < count; ++frame) {
        const Dl_info place = place_of(frame);
        if (place.dli_sname != nullptr && std::string_view(place.dli_sname) == "exit") {
            return place_of(frame + 1).dli_fbase == place.dli_fbase ? Exit::ByReturn : Exit::ByCall;
        }
    }
#endif
    return Exit::ByReturn;
}

bool is_main_thread() {
#if defined(__GLIBC__)
    return gettid() == getpid();
#elif defined(__APPLE__)
    return pthread_main_np() != 0;
#else
    return false;
#endif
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
            listener->before_exit(way_of_exit());
        }
    }
}

/// exit() destroys the calling thread's objects before any static one, which is sooner than any
/// handler. Only the main thread is watched, since the end of another is not that of the program.
bool watch_main_thread() {
    struct Watch {
        ~Watch() { announce_exit(); }
    };
    if (is_main_thread()) {
        thread_local const Watch watch;
    }
    return true;
}

[[maybe_unused]] const bool is_watched_from_the_start = watch_main_thread();

} // namespace

void throw_forked() {
    throw Error(
        "clmulti cannot be used in a child that was forked after it had looked for devices, "
        "because the driver's threads do not exist there. Fork first, or exec a new "
        "program");
}

void watch_for_fork() {
#if !defined(_WIN32)
    [[maybe_unused]] static const int once =
        pthread_atfork(nullptr, nullptr, [] { forked_from_user_of_opencl = true; });
#endif
    refuse_if_forked();
}

void renew_exit_handler(After occasion) {
    static std::array<std::atomic<std::uint64_t>, static_cast<std::size_t>(After::ProgramsWork) + 1>
        all{};
    std::atomic<std::uint64_t>& calls = all[static_cast<std::size_t>(occasion)];
    if (std::has_single_bit(calls.fetch_add(1, std::memory_order_relaxed) + 1)) {
        std::atexit(announce_exit);
    }
}

void listen_for_exit(std::weak_ptr<ExitListener> listener) {
    watch_main_thread();
    renew_exit_handler(After::Starting);
    const std::scoped_lock lock(listeners().mutex);
    std::erase_if(listeners().all, [](const auto& each) { return each.expired(); });
    listeners().all.push_back(std::move(listener));
}

} // namespace clmulti::detail
