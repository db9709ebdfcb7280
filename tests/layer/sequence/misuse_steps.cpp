// Steps with bad arguments. Each must get the driver's own status, at once, and change nothing.
// Null kernels, wait lists and patterns are left out, since they crash PoCL 3 or NVIDIA's driver.
#include "layer/sequence/player.hpp"

namespace layer_test {
namespace {

Context& other_context(Player& player, const Queue& queue) {
    return player.world.contexts.at(queue.context == player.world.contexts.data() ? 1 : 0);
}

/// Drivers accept some of these, so each is ordered as if it were right.
void try_one_of(Player& player, Queue& queue, std::vector<Request> requests,
                std::vector<Use> uses) {
    Request& request = requests[player.script.below(requests.size())];
    request.uses = std::move(uses);
    player.order.enqueue(queue, request);
}

void bad_transfer(Player& player) {
    const Api& cl = player.cl;
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context);
    const Buffer& foreign = player.any_buffer(other_context(player, queue));
    const HostSpan host = player.any_host_span(window, true);
    cl_mem memory = buffer.handle;
    Word* data = host.words.data();
    const std::size_t end = buffer.words * sizeof(Word);
    const std::array<Word, 4> pattern{1, 2, 3, 4};
    try_one_of(
        player, queue,
        {{"read past the end",
          {},
          calling(cl.clEnqueueReadBuffer, memory, CL_FALSE, end - 4, 8, data)},
         {"write past the end",
          {},
          calling(cl.clEnqueueWriteBuffer, memory, CL_FALSE, end, 4, data)},
         {"read into null", {}, calling(cl.clEnqueueReadBuffer, memory, CL_FALSE, 0, 4, nullptr)},
         {"write from null", {}, calling(cl.clEnqueueWriteBuffer, memory, CL_FALSE, 0, 4, nullptr)},
         {"read of nothing", {}, calling(cl.clEnqueueReadBuffer, memory, CL_FALSE, 0, 0, data)},
         {"read of null", {}, calling(cl.clEnqueueReadBuffer, nullptr, CL_FALSE, 0, 4, data)},
         {"write to another context",
          {},
          calling(cl.clEnqueueWriteBuffer, foreign.handle, CL_FALSE, 0, 4, data)},
         {"copy onto itself", {}, calling(cl.clEnqueueCopyBuffer, memory, memory, 0, 8, 16)},
         {"copy past the end", {}, calling(cl.clEnqueueCopyBuffer, memory, memory, 0, end - 8, 16)},
         {"copy of nothing", {}, calling(cl.clEnqueueCopyBuffer, memory, memory, 0, 64, 0)},
         {"copy from another context",
          {},
          calling(cl.clEnqueueCopyBuffer, foreign.handle, memory, 0, 0, 16)},
         {"fill with 3 bytes",
          {},
          calling(cl.clEnqueueFillBuffer, memory, pattern.data(), 3, 0, 12)},
         {"fill off its period",
          {},
          calling(cl.clEnqueueFillBuffer, memory, pattern.data(), 8, 4, 16)},
         {"fill past the end",
          {},
          calling(cl.clEnqueueFillBuffer, memory, pattern.data(), 4, end, 4)}},
        {buffer.use(true), foreign.use(true), host.use(true)});
}

/// Launches that are right come first, so that the layer is deferring and has seen the kernel.
void bad_launch(Player& player) {
    const Api& cl = player.cl;
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context, Need::Writable);
    cl_kernel kernel = player.new_kernel(*queue.context, Origin::Source, "count");
    cl_kernel fixed = player.new_kernel(*queue.context, Origin::Source, "count_in_16");
    cl_kernel unset = player.new_kernel(*queue.context, Origin::Source, "count");
    cl_kernel foreign = player.new_kernel(other_context(player, queue), Origin::Source, "count");
    set_arguments(cl, kernel, buffer.handle, player.script.word());
    set_arguments(cl, fixed, buffer.handle, player.script.word());
    set_arguments(cl, unset, buffer.handle);
    set_arguments(cl, foreign, cl_mem{}, 0); // With two faults, either status would be right.
    const cl_ulong wide = 1;
    player.script.note("bad kernel arguments: {} {} {} {}",
                       cl.clSetKernelArg(kernel, 2, sizeof(Word), &wide),
                       cl.clSetKernelArg(kernel, 1, sizeof wide, &wide),
                       cl.clSetKernelArg(kernel, 1, sizeof(Word), nullptr),
                       cl.clSetKernelArg(kernel, 0, 2, &buffer.handle));
    for (int turn = 0; turn < 5; ++turn) {
        launch_as_set(player, queue, kernel, "count on " + buffer.name, {buffer.use(true)});
    }

    const std::array<std::size_t, 3> deep{1, 1, 128};
    const std::size_t wrong_group = 32;
    const std::array<std::size_t, 4> items{256, 1, 1, 1};
    const std::size_t none = 0;
    const std::size_t uneven = 48;
    const std::size_t huge = std::size_t{1} << 20U;
    const auto launch = [&](cl_kernel which, cl_uint dimensions, const std::size_t* global,
                            const std::size_t* local) {
        return calling(cl.clEnqueueNDRangeKernel, which, dimensions, nullptr, global, local);
    };
    const auto with_list = [&](cl_uint count, const cl_event* list) {
        return [=, &cl, good = launch(kernel, 1, items.data(), nullptr)](const Slot& slot) {
            // A barrier takes the right list.
            must(cl.clEnqueueBarrierWithWaitList(slot.queue, slot.count, slot.waits, nullptr));
            return good({slot.queue, count, list, slot.event});
        };
    };
    cl_event stranger = created(cl.clCreateUserEvent, other_context(player, queue).handle);
    must(cl.clSetUserEventStatus(stranger, CL_COMPLETE));

    try_one_of(
        player, queue,
        {{"launch with an argument missing", {}, launch(unset, 1, items.data(), nullptr)},
         {"launch of another context's kernel",
          {},
          launch(player.world.limits.is_nvidia ? unset : foreign, 1, items.data(), nullptr)},
         {"launch in no dimension", {}, launch(kernel, 0, items.data(), nullptr)},
         {"launch in four dimensions", {}, launch(kernel, 4, items.data(), nullptr)},
         {"launch of no items", {}, launch(kernel, 1, &none, nullptr)},
         {"launch in uneven groups", {}, launch(kernel, 1, items.data(), &uneven)},
         {"launch in a deep group",
          {},
          launch(kernel, 3, deep.data(), player.world.limits.is_nvidia ? nullptr : deep.data())},
         {"launch against a required group", {}, launch(fixed, 1, items.data(), &wrong_group)},
         {"launch without a required group", {}, launch(fixed, 1, items.data(), nullptr)},
         {"launch in a huge group", {}, launch(kernel, 1, &huge, &huge)},
         {"launch after an empty list", {}, with_list(0, &stranger)},
         {"launch after another context's event", {}, with_list(1, &stranger)}},
        {buffer.use(true)});
    must(cl.clReleaseEvent(stranger));
    for (cl_kernel each : {kernel, fixed, unset, foreign}) {
        must(cl.clReleaseKernel(each));
    }
}

void bad_event_call(Player& player) {
    const Api& cl = player.cl;
    Queue& queue = player.any_queue();
    const Buffer& buffer = player.any_buffer(*queue.context);
    const Word pattern = player.script.word();
    const auto id = player.order.enqueue(
        queue, {"fill a word of " + buffer.name,
                {buffer.use(true)},
                calling(cl.clEnqueueFillBuffer, buffer.handle, &pattern, 4, 0, 4),
                Blocks::No,
                true});
    cl_event event = player.order.commands[id.value()].event;
    cl_ulong room = 0;
    std::size_t size = 0;
    const cl_int sized = cl.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, 0, nullptr, &size);
    player.script.note("size of an event's type: status {}, {} bytes", sized, size);
    player.script.note("bad event calls: {} {} {} {} {} {}",
                       cl.clGetEventInfo(event, CL_EVENT_CONTEXT, 1, &room, nullptr),
                       cl.clGetEventInfo(event, CL_MEM_SIZE, sizeof room, &room, nullptr),
                       cl.clSetEventCallback(event, CL_COMPLETE, nullptr, nullptr),
                       player.world.limits.is_nvidia ? 0
                                                     : cl.clSetUserEventStatus(event, CL_COMPLETE),
                       cl.clWaitForEvents(0, &event), cl.clWaitForEvents(1, nullptr));
}

void bad_buffer(Player& player) {
    Context& context = *player.any_queue().context;
    const Buffer& parent = player.any_buffer(context, Need::Parent);
    std::array<Word, 4> host{};
    player.order.open_all_gates();
    const auto status_of = [&](auto create, auto... args) {
        cl_int status = CL_SUCCESS;
        if (cl_mem made = create(args..., &status)) {
            must(player.cl.clReleaseMemObject(made));
        }
        return status;
    };
    const auto whole = [&](cl_mem_flags flags, std::size_t bytes, void* pointer) {
        return status_of(player.cl.clCreateBuffer, context.handle, flags, bytes, pointer);
    };
    const auto part = [&](cl_buffer_region region) {
        return status_of(player.cl.clCreateSubBuffer, parent.handle, 0,
                         CL_BUFFER_CREATE_TYPE_REGION, &region);
    };
    player.script.note("bad buffers: {} {} {} {} {} {} {}", whole(0, 0, nullptr),
                       whole(0, 16, host.data()), whole(CL_MEM_COPY_HOST_PTR, 16, nullptr),
                       whole(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 16, nullptr), part({0, 0}),
                       part({4, 16}), part({0, parent.words * sizeof(Word) + 4}));
}

} // namespace

std::vector<StepKind> misuse_steps() {
    return {{"bad transfer", bad_transfer, 3, false},
            {"bad launch", bad_launch, 3, false},
            {"bad event call", bad_event_call, 1, false},
            {"bad buffer", bad_buffer, 1, false}};
}

} // namespace layer_test
