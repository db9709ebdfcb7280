// The commands that are always forwarded.
#include "layer/calls/enqueue.hpp"

namespace clmulti::detail::layer {
namespace {

/// What the types of a command's parameters do not tell.
struct Manner {
    bool only_reads = false;
    bool may_wait_for_host = false;
    /// Which parameter after the queue is its blocking flag, if it has one.
    int blocking_flag = -1;
    BlockingCall name = BlockingCall::Finish;
};

/// A list of memory objects follows its length.
template <std::size_t Index, class Arguments>
void hand_over_argument(const Enqueue& call, const Arguments& arguments, bool writes) {
    const auto argument = std::get<Index>(arguments);
    if constexpr (std::is_same_v<decltype(argument), const cl_mem>) {
        call.hand_over(argument, writes);
    } else if constexpr (std::is_same_v<decltype(argument), const cl_mem* const>) {
        for (cl_uint i = 0; argument != nullptr && i < std::get<Index - 1>(arguments); ++i) {
            call.hand_over(argument[i], writes);
        }
    }
}

template <auto Entry, Manner How> struct Forwarded;

/// For a function whose last three parameters are a wait list and an event.
template <class... Parameters, cl_int (*Table::*Entry)(cl_command_queue, Parameters...), Manner How>
struct Forwarded<Entry, How> {
    using Arguments = std::tuple<Parameters...>;
    static constexpr std::size_t own = sizeof...(Parameters) - 3;

    static cl_int call(cl_command_queue queue, Parameters... arguments) {
        return forward(queue, {arguments...}, std::make_index_sequence<own>());
    }

    template <std::size_t... Index>
    static cl_int forward(cl_command_queue queue, const Arguments& all,
                          std::index_sequence<Index...> /*own*/) {
        return with_queue(
            queue, {std::get<own>(all), std::get<own + 1>(all)}, std::get<own + 2>(all),
            [&](auto... ordering) {
                return (driver.*Entry)(queue, std::get<Index>(all)..., ordering...);
            },
            [&](Enqueue& command, const auto& in_driver) {
                (hand_over_argument<Index>(command, all, !How.only_reads), ...);
                command.context().policy.note_forced();
                if (How.may_wait_for_host) {
                    command.may_wait_for_host();
                }
                return command.forward(blocking(all), in_driver);
            });
    }

    static std::optional<BlockingCall> blocking(const Arguments& all) {
        if constexpr (How.blocking_flag >= 0) {
            if (std::get<std::size_t{How.blocking_flag}>(all) != CL_FALSE) {
                constexpr BlockingCall name = How.name; // Clang 14 crashes without the copy.
                return name;
            }
        }
        return std::nullopt;
    }
};

template <auto Entry, Manner How = Manner{}> void always_forward() {
    intercept<Entry, Forwarded<Entry, How>::call>();
}

/// `function(count, list, event, status)` maps `bytes` of `memory`.
template <class Function>
void* map(cl_command_queue queue, cl_mem memory, std::size_t bytes,
          std::optional<BlockingCall> blocking, WaitList waits, cl_event* event, cl_int* outcome,
          const Function& function) {
    void* pointer = nullptr;
    const cl_int status = with_queue(
        queue, waits, event,
        [&](auto... ordering) {
            cl_int result = CL_SUCCESS;
            pointer = function(ordering..., &result);
            return result;
        },
        [&](Enqueue& call, const auto& in_driver) {
            // What the host writes counts once it is unmapped.
            call.hand_over(memory, false);
            call.context().policy.note_forced();
            const cl_int result = call.forward(blocking, in_driver);
            if (Buffer* buffer = result == CL_SUCCESS ? call.buffer(memory) : nullptr) {
                buffer->count_mapping(1);
                call.context().mapped.add(pointer, bytes);
            }
            return result;
        });
    if (outcome != nullptr) {
        *outcome = status;
    }
    return pointer;
}

std::optional<BlockingCall> named_if(cl_bool blocks, BlockingCall name) {
    return blocks != CL_FALSE ? std::optional(name) : std::nullopt;
}

void* map_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags,
                 std::size_t offset, std::size_t size, cl_uint count, const cl_event* list,
                 cl_event* event, cl_int* status) {
    return map(queue, memory, size, named_if(blocks, BlockingCall::MapBuffer), {count, list}, event,
               status, [&](auto... rest) {
                   return driver.clEnqueueMapBuffer(queue, memory, blocks, flags, offset, size,
                                                    rest...);
               });
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
                const std::size_t* origin, const std::size_t* region, std::size_t* row_pitch,
                std::size_t* slice_pitch, cl_uint count, const cl_event* list, cl_event* event,
                cl_int* status) {
    return map(queue, image, 0, named_if(blocks, BlockingCall::MapImage), {count, list}, event,
               status, [&](auto... rest) {
                   return driver.clEnqueueMapImage(queue, image, blocks, flags, origin, region,
                                                   row_pitch, slice_pitch, rest...);
               });
}

cl_int unmap(cl_command_queue queue, cl_mem memory, void* pointer, cl_uint count,
             const cl_event* list, cl_event* event) {
    return with_queue(
        queue, {count, list}, event,
        [&](auto... ordering) {
            return driver.clEnqueueUnmapMemObject(queue, memory, pointer, ordering...);
        },
        [&](Enqueue& call, const auto& in_driver) {
            call.hand_over(memory, true);
            const cl_int status = call.forward({}, in_driver);
            if (Buffer* buffer = status == CL_SUCCESS ? call.buffer(memory) : nullptr) {
                buffer->count_mapping(-1);
                call.context().mapped.remove(pointer);
            }
            return status;
        });
}

} // namespace

void intercept_other_commands() {
    using enum BlockingCall;
    intercept<&Table::clEnqueueMapBuffer, map_buffer>();
    intercept<&Table::clEnqueueMapImage, map_image>();
    intercept<&Table::clEnqueueUnmapMemObject, unmap>();

    always_forward<&Table::clEnqueueReadBufferRect,
                   Manner{.only_reads = true, .blocking_flag = 1, .name = ReadBufferRect}>();
    always_forward<&Table::clEnqueueWriteBufferRect>();
    always_forward<&Table::clEnqueueCopyBufferRect>();
    always_forward<&Table::clEnqueueMigrateMemObjects>();

    always_forward<&Table::clEnqueueReadImage, Manner{.blocking_flag = 1, .name = ReadImage}>();
    always_forward<&Table::clEnqueueWriteImage>();
    always_forward<&Table::clEnqueueFillImage>();
    always_forward<&Table::clEnqueueCopyImage>();
    always_forward<&Table::clEnqueueCopyImageToBuffer>();
    always_forward<&Table::clEnqueueCopyBufferToImage, Manner{.only_reads = true}>();

    always_forward<&Table::clEnqueueSVMMemcpy, Manner{.blocking_flag = 0, .name = SvmMemcpy}>();
    always_forward<&Table::clEnqueueSVMMap, Manner{.blocking_flag = 0, .name = SvmMap}>();
    always_forward<&Table::clEnqueueSVMUnmap>();
    always_forward<&Table::clEnqueueSVMMemFill>();
    always_forward<&Table::clEnqueueSVMMigrateMem>();

    // These run the program's own code, or wait for another interface's.
    constexpr Manner open_ended{.may_wait_for_host = true};
    always_forward<&Table::clEnqueueNativeKernel, open_ended>();
    always_forward<&Table::clEnqueueSVMFree, open_ended>();
    always_forward<&Table::clEnqueueAcquireGLObjects, open_ended>();
    always_forward<&Table::clEnqueueReleaseGLObjects, open_ended>();
    always_forward<&Table::clEnqueueAcquireEGLObjectsKHR, open_ended>();
    always_forward<&Table::clEnqueueReleaseEGLObjectsKHR, open_ended>();
}

} // namespace clmulti::detail::layer
