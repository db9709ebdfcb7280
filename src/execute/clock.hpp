// The executor's clock, and how threads wait without burning a core for long.
#pragma once

#include "platform/host.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace clmulti::detail {

using Seconds = std::chrono::duration<double>;

/// Seconds on a steady clock; always above 0.
inline double now() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// One turn of a loop that has waited for `waited`. On a busy host, the thread that it waits for
/// may need this core.
inline void relax_after(double waited) {
    constexpr unsigned turns_between_yields = 128;
    thread_local unsigned turns = 0;
    if (waited > 100e-6 && ++turns % turns_between_yields == 0) {
        std::this_thread::yield();
    } else {
        relax();
    }
}

/// Spins until `condition()` holds or the time is up, and says whether it holds.
template <class Condition> bool spin_until(double seconds, const Condition& condition) {
    for (const double end = now() + seconds; !condition(); relax()) {
        if (now() >= end) {
            return false;
        }
    }
    return true;
}

} // namespace clmulti::detail
