// A plug-in that holds a Runtime, for a thread to load.
#include <clmulti/clmulti.hpp>

#include <future>

namespace {

struct State {
    clmulti::Runtime rt;
    clmulti::Buffer<int> value = rt.buffer<int>(1);
    std::promise<int> message;
};

State& state() {
    static State only;
    return only;
}

} // namespace

/// Leaves a task waiting for finish().
extern "C" void start() {
    state().rt.host([](std::span<int> data) { data[0] = state().message.get_future().get(); },
                    state().value);
}

extern "C" int finish() {
    state().message.set_value(7);
    return state().value.get(0);
}
