// The program's callbacks on events of the driver's.
#pragma once

#include "platform/opencl.hpp"

#include <atomic>
#include <memory>
#include <utility>

namespace clmulti::detail::layer {

/// It lives from when the program sets it until it has returned. A CPU's driver runs it on one of
/// the threads that run kernels, so until then no call of the program's may have to wait for those.
class DriversCallback {
public:
    using Function = void (*)(cl_event, cl_int, void*);

    DriversCallback(Function function, void* data) : function_(function), data_(data) { ++pending; }
    DriversCallback(const DriversCallback&) = delete;
    DriversCallback& operator=(const DriversCallback&) = delete;
    ~DriversCallback() { --pending; }

    /// What the driver calls. It owns `self`.
    static void run(cl_event event, cl_int status, void* self) {
        const std::unique_ptr<DriversCallback> own(static_cast<DriversCallback*>(self));
        const bool was_running = std::exchange(is_running, true);
        own->function_(event, status, own->data_);
        is_running = was_running;
    }

    static bool any_pending() { return pending > 0; }
    static bool runs_on_this_thread() { return is_running; }

private:
    static inline std::atomic<std::size_t> pending = 0;
    static inline thread_local bool is_running = false;

    Function function_;
    void* data_;
};

} // namespace clmulti::detail::layer
