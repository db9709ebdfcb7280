#include "program/exit_hook.hpp"

#include <map>
#include <thread>

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

namespace clmulti::detail {
namespace {

std::thread::id main_thread_id() {
    static const std::thread::id id = std::this_thread::get_id();
    return id;
}

// The first call comes while the program starts: this one, or one from a global Runtime.
[[maybe_unused]] const std::thread::id asked_at_start = main_thread_id();

thread_local bool hooks_have_run = false;

/// A thread's own objects are destroyed before static ones.
struct ArmedHooks {
    using Action = std::weak_ptr<std::function<void()>>;

    ~ArmedHooks() {
        hooks_have_run = true;
        for (const auto& [action, process] : hooks) {
            if (const auto alive = action.lock(); alive && process == getpid()) {
                (*alive)();
            }
        }
    }

    std::map<Action, decltype(getpid()), std::owner_less<>> hooks;
};

} // namespace

void ExitHook::arm() const {
    if (std::this_thread::get_id() == main_thread_id() && !hooks_have_run) {
        thread_local ArmedHooks armed;
        std::erase_if(armed.hooks, [](const auto& hook) { return hook.first.expired(); });
        armed.hooks.emplace(action_, getpid());
    }
}

} // namespace clmulti::detail
