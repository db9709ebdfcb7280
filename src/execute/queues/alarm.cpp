#include "execute/queues/alarm.hpp"

#include "common/immortal.hpp"
#include "execute/clock.hpp"

#include <cmath>
#include <mutex>
#include <set>

namespace clmulti::detail {
namespace {

/// A callback cannot be withdrawn, so it may come after its alarm has gone, or during exit.
struct LiveAlarms {
    std::mutex mutex;
    std::set<void*> all;
};

LiveAlarms& live_alarms() { return immortal<LiveAlarms>(); }

} // namespace

Alarm::Alarm(std::function<void()> wake, bool lends_a_core)
    : wake_(std::move(wake)), lends_a_core_(lends_a_core) {
    const std::scoped_lock lock(live_alarms().mutex);
    live_alarms().all.insert(this);
}

Alarm::~Alarm() {
    const std::scoped_lock lock(live_alarms().mutex);
    live_alarms().all.erase(this);
}

bool Alarm::set(cl_event event) {
    if (lends_a_core_) {
        lender_.post([held = cl::Event(event, true)] { clWaitForEvents(1, &held()); });
    }
    return clSetEventCallback(event, CL_COMPLETE, on_event, this) == CL_SUCCESS;
}

void Alarm::ring() {
    double silent = 0;
    first_ring_.compare_exchange_strong(silent, now());
    wake_();
}

double Alarm::reset(double time) {
    return has_rung() ? std::min(first_ring_.exchange(0), std::nextafter(time, 0)) : time;
}

void CL_CALLBACK Alarm::on_event(cl_event /*event*/, cl_int /*status*/, void* alarm) {
    const std::scoped_lock lock(live_alarms().mutex);
    if (live_alarms().all.contains(alarm)) {
        static_cast<Alarm*>(alarm)->ring();
    }
}

} // namespace clmulti::detail
