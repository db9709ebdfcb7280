// The completion of one call.
#pragma once

#include <clmulti/export.hpp>
#include <clmulti/native.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace clmulti {

namespace detail {
class Engine;
struct Handles;
} // namespace detail

/// A default-constructed Event is done.
class CLMULTI_API Event {
public:
    Event() = default;

    /// Whether wait() would return, or throw, at once.
    bool done() const;
    /// Throws what made this work, or work it needs, fail.
    void wait() const;
    /// Waits, then gives the time on the device of the driver command that held this call, which
    /// for a batched launch is the whole batch. Needs Options::profiling.
    std::chrono::nanoseconds device_time() const;
    /// A flushed OpenCL event of `context` that completes after this work. The caller releases it.
    /// It first waits for whatever such an event cannot follow: host tasks, after(), large copies
    /// and work in other contexts.
    _cl_event* native(Native<_cl_context> context) const;

private:
    friend struct detail::Handles;
    std::shared_ptr<detail::Engine> engine_;
    std::uint64_t ticket_ = 0;
};

/// The result of Buffer::read_async().
template <class T> class Readback {
public:
    Readback() = default;
    Readback(Event event, std::shared_ptr<const void> values, std::size_t count)
        : event_(std::move(event)), values_(std::move(values)), count_(count) {}

    bool done() const { return event_.done(); }
    const Event& event() const { return event_; }

    /// Waits for the values, which last as long as a copy of this object does.
    std::span<const T> view() const {
        event_.wait();
        return {static_cast<const T*>(values_.get()), count_};
    }

    /// Waits for the values and copies them. It may be called again.
    std::vector<T> get() const {
        const std::span<const T> values = view();
        return {values.begin(), values.end()};
    }

private:
    Event event_;
    std::shared_ptr<const void> values_;
    std::size_t count_ = 0;
};

} // namespace clmulti
