// Objects of the whole process. They are never destroyed, since programs call OpenCL from the
// destructors of their own static objects, and the library's threads may run on meanwhile.
#pragma once

namespace clmulti::detail {

/// The one object of its type.
template <class State> State& immortal() {
    static auto* const state = new State{};
    return *state;
}

/// What a lambda returns, which is called once.
template <class Make> auto& immortal(Make make) {
    static auto* const made = new auto(make());
    return *made;
}

} // namespace clmulti::detail
