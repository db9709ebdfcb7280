// Steps that order, wait for, ask about and release events.
#include "layer/sequence/player.hpp"
#include "support/scoped.hpp"

#include <algorithm>

namespace layer_test {
namespace {

void mark_step(Player& player) {
    Queue& queue = player.any_queue();
    const bool is_barrier = player.script.one_in(2);
    player.order.mark(queue, is_barrier, player.script.one_in(2));
}

/// The marker and the barrier of OpenCL 1.1.
void old_mark_step(Player& player) {
    Queue& queue = player.any_queue();
    const Api& cl = player.cl;
    const auto call = [&](const Slot& slot) {
        if (slot.count > 0) {
            must(cl.clEnqueueBarrierWithWaitList(slot.queue, slot.count, slot.waits, nullptr));
        }
        must(cl.clEnqueueBarrier(slot.queue));
        return cl.clEnqueueMarker(slot.queue, slot.event);
    };
    const auto id =
        player.order.enqueue(queue, {"old barrier and marker", {}, call, Blocks::No, true});
    player.order.commands[id.value()].closure |= queue.all;
    queue.implied = queue.all;
}

void wait_step(Player& player) {
    if (const auto id = player.order.any_event()) {
        player.order.await(*id);
    }
}

void wait_for_several(Player& player) {
    Ordering& order = player.order;
    const Context* context = player.any_queue().context;
    order.open_all_gates();
    std::vector<cl_event> events;
    for (int tries = 0; tries < 3; ++tries) {
        if (const auto id = order.any_event(context)) {
            player.script.note("wait, among others, for e{}", *id);
            events.push_back(order.commands[*id].event);
        }
    }
    if (!events.empty()) {
        must(player.cl.clWaitForEvents(static_cast<cl_uint>(events.size()), events.data()));
    }
    for (cl_event event : events) {
        player.script.note("its status is {}", info<cl_int>(player.cl.clGetEventInfo, event,
                                                            CL_EVENT_COMMAND_EXECUTION_STATUS));
    }
}

void gate_step(Player& player) {
    // Other threads would release objects, and wait for their common queue, meanwhile.
    if (!player.has_company) {
        Queue& queue = player.any_queue();
        player.order.add_gate(*queue.context);
        launch_some(player, queue);
    }
}

/// NVIDIA gives some markers a type of its own. The layer gives its
/// own events the specification's.
cl_command_type type_of(const Player& player, cl_event event) {
    constexpr cl_command_type nvidias_own = 0x4003;
    const auto type = info<cl_command_type>(player.cl.clGetEventInfo, event, CL_EVENT_COMMAND_TYPE);
    return player.world.limits.is_nvidia && (type == nvidias_own || type == CL_COMMAND_BARRIER)
               ? CL_COMMAND_MARKER
               : type;
}

void ask_about_event(Player& player) {
    const auto id = player.order.any_event();
    if (!id) {
        return;
    }
    const Command& command = player.order.commands[*id];
    const auto ask = player.cl.clGetEventInfo;
    const auto status = info<cl_int>(ask, command.event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    const bool is_certain = player.order.is_over(*id) || player.order.is_gated(*id);
    const bool has_queue = command.queue == nullptr || command.queue->handle != nullptr;
    player.script.note(
        "e{}: type {:#x}, complete {}, own context {}, own queue {}", *id,
        type_of(player, command.event),
        is_certain ? fmt::format("{}", status == CL_COMPLETE) : "perhaps",
        info<cl_context>(ask, command.event, CL_EVENT_CONTEXT) == command.context->handle,
        !has_queue || info<cl_command_queue>(ask, command.event, CL_EVENT_COMMAND_QUEUE) ==
                          (command.queue == nullptr ? nullptr : command.queue->handle));
    must(player.cl.clRetainEvent(command.event));
    player.script.note("retained, it has two references or more: {}",
                       info<cl_uint>(ask, command.event, CL_EVENT_REFERENCE_COUNT) >= 2);
    must(player.cl.clReleaseEvent(command.event));
}

/// The times of a launch must rise, and follow those of the launches that it had to wait for.
void ask_for_times(Player& player) {
    Ordering& order = player.order;
    Queue& queue = player.any_queue();
    launch_some(player, queue);
    launch_some(player, queue);
    order.finish(queue);
    cl_ulong last_end = 0;
    for (CommandId id = 0; id < order.commands.size(); ++id) {
        const Command& command = order.commands[id];
        if (command.queue != &queue || command.event == nullptr || !command.is_launch) {
            continue;
        }
        must(player.cl.clWaitForEvents(1, &command.event));
        std::array<cl_ulong, 4> times{};
        cl_int status = CL_SUCCESS;
        for (cl_uint i = 0; i < times.size(); ++i) {
            status =
                player.cl.clGetEventProfilingInfo(command.event, CL_PROFILING_COMMAND_QUEUED + i,
                                                  sizeof(cl_ulong), &times[i], nullptr);
        }
        player.script.note("times of e{}: status {}, known {}, rising {}, behind the last {}", id,
                           status, times[0] != 0, std::is_sorted(times.begin(), times.end()),
                           !queue.is_in_order() || last_end <= times[2]);
        last_end = times[3];
    }
}

bool may_release_event(const Player& player, CommandId id) {
    const Queue* queue = player.order.commands[id].queue;
    return queue != nullptr ? queue->farewell != id : player.order.is_over(id);
}

void release_event(Player& player) {
    const auto id = player.order.any_event();
    if (id && may_release_event(player, *id)) {
        player.script.note("release e{}", *id);
        must(player.cl.clReleaseEvent(std::exchange(player.order.commands[*id].event, nullptr)));
    }
}

void callback_step(Player& player) {
    const auto id = player.order.any_event();
    if (id && player.order.commands[*id].queue != nullptr) {
        player.script.note("callback on e{}", *id);
        player.order.call_back(*id, CL_COMPLETE);
    }
}

/// Callbacks for earlier states and on user events, and callbacks that call OpenCL themselves.
void busy_callback_step(Player& player) {
    const auto id = player.order.any_event();
    if (!id || !may_release_event(player, *id)) {
        return;
    }
    const Api& cl = player.cl;
    Command& command = player.order.commands[*id];
    if (command.queue != nullptr && player.script.one_in(2)) {
        const cl_int when = player.script.among({CL_SUBMITTED, CL_RUNNING});
        player.script.note("callback on e{} for state {}", *id, when);
        player.order.call_back(*id, when);
        return;
    }
    player.script.note("callback on e{} that releases it", *id);
    player.order.call_back(*id, CL_COMPLETE,
                           [&cl, event = command.event] { cl.clReleaseEvent(event); });
    command.event = nullptr;
}

/// Objects pass to another thread and back.
void hand_over(Player& player) {
    support::on_threads(1, [&](std::size_t /*thread*/) {
        launch_some(player, player.any_queue());
        wait_step(player);
    });
}

} // namespace

std::vector<StepKind> event_steps() {
    return {
        {"mark", mark_step, 4},
        {"old mark", old_mark_step, 1, false},
        {"flush", [](Player& p) { p.order.flush(p.any_queue()); }, 3},
        {"finish", [](Player& p) { p.order.finish(p.any_queue()); }, 2},
        {"wait", wait_step, 3},
        {"wait for several", wait_for_several, 1},
        {"user event", gate_step, 3},
        {"event info", ask_about_event, 4, false},
        {"times", ask_for_times, 2},
        {"release event", release_event, 3},
        {"callback", callback_step, 3},
        {"busy callback", busy_callback_step, 2, false},
        // The strict driver sees no deferred launch, so two threads would seem to share a kernel.
        {"other thread", hand_over, 1, false},
    };
}

} // namespace layer_test
