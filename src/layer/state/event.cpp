#include "layer/state/event.hpp"

#include "execute/host_threads.hpp"

namespace clmulti::detail::layer {
namespace {

constexpr double time_for_callbacks = 50e-3;

thread_local bool is_calling_back = false;

struct Notifier {
    /// The first waits for deferred commands, which must not delay the second's callbacks.
    HostThreads thread{1, 0, [] { is_calling_back = true; }};
    HostThreads relaying_thread{1, 0, [] { is_calling_back = true; }};
    std::atomic<std::size_t> callbacks = 0;
};

struct Relayed {
    /// A driver may never call back, so this must keep nothing alive.
    std::weak_ptr<Queue> queue;
    Event::Callback callback;
    void* data;
};

void pass_to_relaying_thread(cl_event handle, cl_int status, void* owned) noexcept {
    const std::unique_ptr<Relayed> given(static_cast<Relayed*>(owned));
    Notifier& notifier = immortal<Notifier>();
    std::shared_ptr<Queue> queue = given->queue.lock();
    ++notifier.callbacks;
    if (queue) {
        ++queue->callbacks;
    }
    notifier.relaying_thread.post([&notifier, status, event = cl::Event(handle, true),
                                   queue = std::move(queue), relayed = *given]() mutable {
        relayed.callback(event(), status, relayed.data);
        event = {};
        if (queue) {
            --queue->callbacks;
            queue.reset();
        }
        --notifier.callbacks;
    });
}

} // namespace

cl_int relay_callback(cl_event event, const std::shared_ptr<Queue>& queue, Event::Callback callback,
                      void* data) {
    auto* const relayed = new Relayed{queue, callback, data};
    const cl_int status =
        driver.clSetEventCallback(event, CL_COMPLETE, pass_to_relaying_thread, relayed);
    if (status != CL_SUCCESS) {
        delete relayed;
    }
    return status;
}

void Event::release() {
    // Freeing its queue would call the driver, which a forked child must not.
    if (--references == 0 && !in_forked_child()) {
        delete this;
    }
}

cl_int Event::status() const {
    Lock lock(context().mutex);
    const bool is_over =
        mark.end() <= context().promised_until || context().has_reached(lock, mark);
    return is_over ? context().await(lock, mark) : CL_SUBMITTED;
}

cl_int Event::wait() const {
    Lock lock(context().mutex);
    return context().await(lock, mark);
}

void Event::call_back(cl_int at_status, Callback callback, void* data) {
    const auto is_known_over = [&] {
        const Lock lock(context().mutex);
        return context().backlog.before(mark).empty();
    };
    const auto call = [=, this] {
        const cl_int outcome = at_status == CL_SUBMITTED ? CL_SUCCESS : wait();
        callback(handle(), outcome < 0 ? outcome : at_status, data);
    };
    if (at_status == CL_SUBMITTED || is_known_over()) {
        call();
        return;
    }
    Notifier& notifier = immortal<Notifier>();
    ++references;
    ++callbacks;
    ++queue->callbacks;
    ++notifier.callbacks;
    notifier.thread.post([call, this, &notifier] {
        call();
        --queue->callbacks;
        --callbacks;
        release();
        --notifier.callbacks;
    });
}

void give_time_to(const std::atomic<std::size_t>& callbacks) {
    if (callbacks > 0 && !is_calling_back) {
        for (const double end = now() + time_for_callbacks; callbacks > 0 && now() < end;) {
            std::this_thread::yield();
        }
    }
}

void give_time_to_all_callbacks() { give_time_to(immortal<Notifier>().callbacks); }

} // namespace clmulti::detail::layer
