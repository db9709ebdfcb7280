// State of the whole process.
#pragma once

namespace clmulti::detail::layer {

/// The one object of its type. It is never destroyed, since programs call OpenCL from the
/// destructors of their own static objects.
template <class State> State& immortal() {
    static auto* const state = new State;
    return *state;
}

} // namespace clmulti::detail::layer
