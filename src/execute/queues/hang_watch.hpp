// Makes a hung device show itself to a thread that only polls.
#pragma once

#include "platform/opencl.hpp"

namespace clmulti::detail {

/// Intel's GPU driver looks for a hang only on behalf of a wait or a callback, so an event that is
/// only polled stays pending for ever. This gives the event a callback that does nothing. If its
/// device hangs, its status then turns negative. False if the driver refuses.
inline bool watch_for_hang(cl_event event) {
    struct Callback {
        static void CL_CALLBACK ignore(cl_event /*event*/, cl_int /*status*/, void* /*data*/) {}
    };
    return clSetEventCallback(event, CL_COMPLETE, Callback::ignore, nullptr) == CL_SUCCESS;
}

/// Watches the first pending event of one queue, once it has been first for a while. A callback
/// keeps a thread of the driver busy, so events that end soon get none.
class HangWatch {
public:
    /// Takes each status that a poll finds, in the queue's order. True if a watched event has
    /// failed. The rest of the queue is then best given up, as each event would hang in its turn.
    bool shows_hang(const cl::Event& event, cl_int status, double time) {
        constexpr double patience = 20e-3;
        if (event() != first_pending_()) {
            if (status > 0) {
                *this = {};
                first_pending_ = event;
                first_since_ = time;
            }
            return false;
        }
        if (status > 0 && !is_watched_ && time - first_since_ > patience) {
            is_watched_ = watch_for_hang(event());
        }
        return status < 0 && is_watched_;
    }

private:
    /// Held, so that no later event can have its address.
    cl::Event first_pending_;
    double first_since_ = 0;
    bool is_watched_ = false;
};

} // namespace clmulti::detail
