// Keeps the layer from releasing objects while a command waits for a user event.
//
// OpenCL forbids that, and the layer's compiler and scheduler run on threads that know nothing of
// the program's events. So their releases are kept until those events have been set.
#pragma once

#include "platform/opencl.hpp"

#include <functional>

namespace clmulti::detail::layer {

/// Before a command that waits for this unset user event is forwarded. Waits for releases that have
/// begun, so the caller must hold no lock.
void postpone_releases_for(cl_event user_event);
/// After the event has been given its status.
void resume_releases_for(cl_event user_event);
bool are_releases_postponed();
/// For when the program releases something itself. Its driver must then allow that, and the memory
/// must not pile up.
void resume_all_releases();

/// Calls `release` now, or when releases are resumed.
void release_when_allowed(std::function<void()> release);

} // namespace clmulti::detail::layer
