// Waiting for one call, and asking about it.
#include "api/submission.hpp"

namespace clmulti {

using namespace detail;

namespace {

Ticket real_ticket(std::uint64_t ticket) {
    if (Ticket{ticket} == recorded_ticket) {
        throw Error("a recorded call has not run, so its event cannot be used. Use the event of "
                    "Graph::run()");
    }
    return Ticket{ticket};
}

} // namespace

bool Event::done() const { return !engine_ || engine_->is_done(real_ticket(ticket_)); }

void Event::wait() const {
    if (engine_) {
        Recording::refuse(*engine_, "Event::wait()");
        engine_->wait(real_ticket(ticket_));
    }
}

std::chrono::nanoseconds Event::device_time() const {
    wait();
    return std::chrono::round<std::chrono::nanoseconds>(
        Seconds(engine_ ? engine_->device_seconds(Ticket{ticket_}) : 0));
}

_cl_event* Event::native(Native<_cl_context> context) const {
    if (!engine_) {
        auto done =
            create<detail::cl::Event>("clCreateUserEvent", clCreateUserEvent, context.get());
        check(clSetUserEventStatus(done(), CL_COMPLETE), "clSetUserEventStatus");
        return std::exchange(done(), nullptr);
    }
    Recording::refuse(*engine_, "Event::native()");
    auto event = engine_->event_after(
        real_ticket(ticket_), device_in(engine_->topology(), context.get(), "Event::native"));
    return std::exchange(event(), nullptr);
}

} // namespace clmulti
