// Has the driver say when an event ends, so that no thread needs to keep waking up to ask.
#pragma once

#include "execute/host_threads.hpp"
#include "platform/opencl.hpp"

#include <atomic>
#include <functional>

namespace clmulti::detail {

/// A ring is only a hint to poll: it may be late, and some drivers do not ring for a failed event.
/// Thread-safe.
class Alarm {
public:
    /// `wake` runs on any thread, but never after the destructor. It must not call the driver.
    /// With `lends_a_core`, a thread also waits for each event; see Quirks::works_in_waits.
    Alarm(std::function<void()> wake, bool lends_a_core);
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    ~Alarm();

    /// False if the driver refuses.
    bool set(cl_event event);
    /// For news that does not come from the driver.
    void ring();
    bool has_rung() const { return first_ring_ > 0; }
    /// Clears has_rung(), and returns when it rang: before `time`, or else `time` itself.
    double reset(double time);

private:
    static void CL_CALLBACK on_event(cl_event event, cl_int status, void* alarm);

    std::function<void()> wake_;
    std::atomic<double> first_ring_ = 0;
    const bool lends_a_core_;
    HostThreads lender_{1};
};

} // namespace clmulti::detail
