// Keeps the destructors of users' objects from running under the engine's lock.
#pragma once

#include "execute/host_threads.hpp"

#include <memory>
#include <utility>

namespace clmulti::detail {

/// Set while this thread holds an engine's lock: where to send what it must not destroy itself.
inline thread_local HostThreads* disposal_thread = nullptr;

/// Lets go of the object: here, or on another thread if this one holds an engine's lock.
template <class T> void dispose(T object) noexcept {
    if (disposal_thread == nullptr) {
        return;
    }
    try {
        disposal_thread->post([doomed = std::move(object)] {});
    } catch (const std::exception&) {
        // With no memory or no thread to be had, it is destroyed here after all.
    }
}

/// Shares an object whose destructor runs a user's code, and so may be slow or call the library.
template <class T> std::shared_ptr<T> make_foreign(T value) {
    auto owner = std::make_shared<T>(std::move(value));
    T* const object = owner.get();
    return {object, [owner = std::move(owner)](T*) mutable { dispose(std::move(owner)); }};
}

} // namespace clmulti::detail
