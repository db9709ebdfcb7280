// Steps that make, ask about and release queues, buffers, kernels and contexts.
#include "layer/sequence/player.hpp"

#include <algorithm>

namespace layer_test {
namespace {

/// Notes the reference count of a new object, also after a retain and after a release. Later counts
/// say nothing, since drivers count their own references too.
template <class Handle, class Ask, class Change>
void note_references(Player& player, Handle handle, Ask ask, cl_uint what, Change retain,
                     Change release) {
    const auto first = info<cl_uint>(ask, handle, what);
    must(retain(handle));
    const auto retained = info<cl_uint>(ask, handle, what);
    must(release(handle));
    if (!player.world.limits.is_strict) {
        player.script.note("references: {}, {}, {}", first, retained,
                           info<cl_uint>(ask, handle, what));
    }
}

void note_buffer_info(Player& player, const Buffer& buffer) {
    const auto ask = player.cl.clGetMemObjectInfo;
    const auto* host = info<const Word*>(ask, buffer.handle, CL_MEM_HOST_PTR);
    player.script.note(
        "{}: {} bytes at {}, flags {:#x}, host word {}, parent {}, own context {}", buffer.name,
        info<std::size_t>(ask, buffer.handle, CL_MEM_SIZE),
        info<std::size_t>(ask, buffer.handle, CL_MEM_OFFSET),
        info<cl_mem_flags>(ask, buffer.handle, CL_MEM_FLAGS),
        host == nullptr || buffer.storage->host.empty() ? -static_cast<int>(host == nullptr)
                                                        : host - buffer.storage->host.data(),
        info<cl_mem>(ask, buffer.handle, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr,
        info<cl_context>(ask, buffer.handle, CL_MEM_CONTEXT) == buffer.context->handle);
}

void add_queue_with(Player& player, Context& context, cl_command_queue_properties properties) {
    const Api& cl = player.cl;
    const Queue& queue = player.add_queue(context, properties);
    note_references(player, queue.handle, cl.clGetCommandQueueInfo, CL_QUEUE_REFERENCE_COUNT,
                    cl.clRetainCommandQueue, cl.clReleaseCommandQueue);
    player.script.note(
        "its properties are {}",
        info<cl_bitfield>(cl.clGetCommandQueueInfo, queue.handle, CL_QUEUE_PROPERTIES));
}

void add_out_of_order_queue(Player& player) {
    Context& context = *player.any_queue().context;
    if (context.has_out_of_order_queues) {
        add_queue_with(player, context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    }
}

void release_queue(Player& player) {
    Queue& queue = player.any_queue();
    player.add_queue(*queue.context, queue.properties);
    launch_some(player, queue);
    player.release(queue);
}

void CL_CALLBACK count_destructor_call(cl_mem /*memory*/, void* storage) {
    ++static_cast<Storage*>(storage)->destructor_calls;
}

void add_buffer_with(Player& player, cl_mem_flags flags) {
    const Api& cl = player.cl;
    Context& context = *player.any_queue().context;
    const Buffer& buffer =
        player.add_buffer(context, player.script.among<std::size_t>({1, 4, 16}) * window, flags);
    note_buffer_info(player, buffer);
    if ((flags & CL_MEM_COPY_HOST_PTR) != 0) {
        note_references(player, buffer.handle, cl.clGetMemObjectInfo, CL_MEM_REFERENCE_COUNT,
                        cl.clRetainMemObject, cl.clReleaseMemObject);
    }
    // The strict driver keeps a buffer for as long as one of the layer's kernels has it as an
    // argument.
    if (((flags & CL_MEM_USE_HOST_PTR) != 0 || player.script.one_in(3)) &&
        !player.world.limits.is_strict) {
        buffer.storage->is_watched = true;
        must(cl.clSetMemObjectDestructorCallback(buffer.handle, count_destructor_call,
                                                 buffer.storage));
    }
}

void add_device_buffer(Player& player) {
    add_buffer_with(player, player.script.among<cl_mem_flags>(
                                {0, CL_MEM_READ_WRITE, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY,
                                 CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR}));
}

void add_host_buffer(Player& player) {
    const cl_mem_flags pinned = player.world.limits.pinned;
    add_buffer_with(player, player.script.among<cl_mem_flags>(
                                {CL_MEM_USE_HOST_PTR, pinned, pinned | CL_MEM_COPY_HOST_PTR}));
}

/// Reads, writes and maps of these fail, with or without the layer.
void add_guarded_buffer(Player& player) {
    add_buffer_with(
        player, CL_MEM_COPY_HOST_PTR |
                    player.script.among<cl_mem_flags>(
                        {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY}));
}

void add_sub_buffer(Player& player) {
    constexpr std::size_t aligned_words = 128;
    const Buffer& parent = player.any_buffer(*player.any_queue().context, Need::Parent);
    const auto is_sibling = [&](const Buffer& each) {
        return each.storage == parent.storage && each.origin && each.handle != nullptr;
    };
    if (player.world.limits.is_nvidia && std::ranges::any_of(player.buffers, is_sibling)) {
        return;
    }
    const std::size_t words =
        (1 + player.script.below(std::min<std::size_t>(parent.words / window, 4))) * window;
    const std::size_t origin =
        player.script.below((parent.words - words) / aligned_words + 1) * aligned_words;
    Buffer& part = player.new_record(*parent.context, words, parent.storage);
    player.script.note("{} = {} words of {} from {}", part.name, words, parent.name, origin);
    const cl_buffer_region region{origin * sizeof(Word), words * sizeof(Word)};
    part.origin = origin;
    part.handle = created(player.cl.clCreateSubBuffer, parent.handle, 0,
                          CL_BUFFER_CREATE_TYPE_REGION, &region);
    note_buffer_info(player, part);
}

/// The new buffer may get the memory of the released one, which launches still use.
void replace_buffer(Player& player) {
    Queue& queue = player.any_queue();
    launch_some(player, queue);
    Buffer& old = player.any_buffer(*queue.context);
    player.release(old);
    player.add_buffer(*queue.context, old.words, CL_MEM_COPY_HOST_PTR);
}

void ask_about_kernel(Player& player) {
    const Api& cl = player.cl;
    Context& context = *player.any_queue().context;
    const Origin origin = player.script.among({Origin::Source, Origin::Binary});
    cl_kernel kernel = player.new_kernel(context, origin, "mirror");
    note_references(player, kernel, cl.clGetKernelInfo, CL_KERNEL_REFERENCE_COUNT,
                    cl.clRetainKernel, cl.clReleaseKernel);
    must(cl.clSetKernelArg(kernel, 5, 4096, nullptr));
    cl_ulong local_bytes = 0;
    must(cl.clGetKernelWorkGroupInfo(kernel, context.devices[0], CL_KERNEL_LOCAL_MEM_SIZE,
                                     sizeof local_bytes, &local_bytes, nullptr));
    std::array<char, 128> flags{};
    must(cl.clGetProgramBuildInfo(context.program(origin), context.devices[0],
                                  CL_PROGRAM_BUILD_OPTIONS, flags.size(), flags.data(), nullptr));
    player.script.note("mirror: {} arguments, {} local bytes, own program {}, built with '{}'",
                       info<cl_uint>(cl.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), local_bytes,
                       info<cl_program>(cl.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM) ==
                           context.program(origin),
                       player.world.limits.is_strict ? "" : flags.data());
    must(cl.clReleaseKernel(kernel));
}

/// A context that is released first, while its buffer and queue are still at work.
void use_passing_context(Player& player) {
    const Api& cl = player.cl;
    if (!player.script.one_in(4)) {
        return;
    }
    player.order.open_all_gates();
    cl_device_id device = player.world.contexts[0].devices[0];
    cl_context context = created(cl.clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    note_references(player, context, cl.clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT,
                    cl.clRetainContext, cl.clReleaseContext);
    std::array<Word, window> words{};
    const Word pattern = player.script.word();
    cl_command_queue queue = created(cl.clCreateCommandQueue, context, device, 0);
    cl_mem buffer = created(cl.clCreateBuffer, context, CL_MEM_READ_WRITE, sizeof words, nullptr);
    must(cl.clEnqueueFillBuffer(queue, buffer, &pattern, sizeof pattern, 0, sizeof words, 0,
                                nullptr, nullptr));
    must(cl.clReleaseContext(context));
    cl_event read = nullptr;
    must(cl.clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof words, words.data(), 0, nullptr,
                                &read));
    must(cl.clReleaseMemObject(buffer));
    must(cl.clReleaseCommandQueue(queue));
    must(cl.clWaitForEvents(1, &read));
    must(cl.clReleaseEvent(read));
    player.script.note_data("the buffer of a released context", words);
}

} // namespace

std::vector<StepKind> object_steps() {
    return {
        {"queue", [](Player& p) { add_queue_with(p, *p.any_queue().context, 0); }, 3},
        {"queue of any context",
         [](Player& p) { add_queue_with(p, p.world.contexts.at(p.script.below(2)), 0); }, 2},
        {"profiling queue",
         [](Player& p) { add_queue_with(p, *p.any_queue().context, CL_QUEUE_PROFILING_ENABLE); },
         2},
        {"out-of-order queue", add_out_of_order_queue, 2, false},
        {"release queue", release_queue, 1},
        {"buffer", add_device_buffer, 3},
        {"host buffer", add_host_buffer, 2},
        {"guarded buffer", add_guarded_buffer, 1, false},
        {"pinned memory", [](Player& p) { p.add_pinned_array(p.any_queue()); }, 1},
        {"sub-buffer", add_sub_buffer, 3},
        {"replace buffer", replace_buffer, 3},
        {"buffer info",
         [](Player& p) { note_buffer_info(p, p.any_buffer(*p.any_queue().context)); }, 1},
        {"kernel info", ask_about_kernel, 1},
        {"passing context", use_passing_context, 1, false},
    };
}

} // namespace layer_test
