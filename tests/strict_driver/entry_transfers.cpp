// OpenCL's entry points that copy, fill and map memory.
#include "strict_driver/submit.hpp"

namespace strict {
namespace {

void* stage(Command& command, void* destination, std::size_t size) {
    command.destination = destination;
    command.staged.resize(size);
    return command.staged.data();
}

std::vector<std::byte> copy_of(const void* pattern, std::size_t size) {
    const auto* bytes = static_cast<const std::byte*>(pattern);
    return {bytes, bytes + size};
}

} // namespace
} // namespace strict

using namespace strict;

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem from, cl_bool blocking, size_t offset,
                           size_t size, void* to, cl_uint count, const cl_event* waits,
                           cl_event* event) {
    ENTER(clEnqueueReadBuffer, queue, from, blocking, offset, size, to, count, waits, event);
    return submit(call, {queue, count, waits, event, blocking},
                  {call.machine.access_to(from, false), call.machine.access_to(to, size, true)},
                  [=](Command& command) {
                      void* target = command.accesses[1].memory ? to : stage(command, to, size);
                      return REAL(clEnqueueReadBuffer)(queue, from, CL_FALSE, offset, size, target,
                                                       0, nullptr, nullptr);
                  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem to, cl_bool blocking, size_t offset,
                            size_t size, const void* from, cl_uint count, const cl_event* waits,
                            cl_event* event) {
    ENTER(clEnqueueWriteBuffer, queue, to, blocking, offset, size, from, count, waits, event);
    return submit(call, {queue, count, waits, event, blocking},
                  {call.machine.access_to(from, size, false), call.machine.access_to(to, true)},
                  [=](Command& command) {
                      command.accesses[1].memory->last_upload_bytes = offset + size;
                      return REAL(clEnqueueWriteBuffer)(queue, to, CL_FALSE, offset, size, from, 0,
                                                        nullptr, nullptr);
                  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint count, const cl_event* waits,
                           cl_event* event) {
    ENTER(clEnqueueCopyBuffer, queue, from, to, from_offset, to_offset, size, count, waits, event);
    return submit(call, {queue, count, waits, event},
                  {call.machine.access_to(from, false), call.machine.access_to(to, true)},
                  [=](Command&) {
                      return REAL(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset,
                                                       size, 0, nullptr, nullptr);
                  });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void* pattern, size_t period,
                           size_t offset, size_t size, cl_uint count, const cl_event* waits,
                           cl_event* event) {
    ENTER(clEnqueueFillBuffer, queue, to, pattern, period, offset, size, count, waits, event);
    return submit(call, {queue, count, waits, event}, {call.machine.access_to(to, true)},
                  [=, bytes = copy_of(pattern, period)](Command&) {
                      return REAL(clEnqueueFillBuffer)(queue, to, bytes.data(), period, offset,
                                                       size, 0, nullptr, nullptr);
                  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* to, const void* from,
                          size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
    ENTER(clEnqueueSVMMemcpy, queue, blocking, to, from, size, count, waits, event);
    return submit(
        call, {queue, count, waits, event, blocking},
        {call.machine.access_to(from, size, false), call.machine.access_to(to, size, true)},
        [=](Command& command) {
            void* target = command.accesses[1].memory ? to : stage(command, to, size);
            return REAL(clEnqueueSVMMemcpy)(queue, CL_FALSE, target, from, size, 0, nullptr,
                                            nullptr);
        });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* to, const void* pattern, size_t period,
                           size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
    ENTER(clEnqueueSVMMemFill, queue, to, pattern, period, size, count, waits, event);
    return submit(call, {queue, count, waits, event}, {call.machine.access_to(to, size, true)},
                  [=, bytes = copy_of(pattern, period)](Command&) {
                      return REAL(clEnqueueSVMMemFill)(queue, to, bytes.data(), period, size, 0,
                                                       nullptr, nullptr);
                  });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                       size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
    ENTER(clEnqueueSVMMap, queue, blocking, flags, pointer, size, count, waits, event);
    return submit(call, {queue, count, waits, event, blocking},
                  {call.machine.access_to(pointer, size, flags != CL_MAP_READ)}, [=](Command&) {
                      return REAL(clEnqueueSVMMap)(queue, CL_FALSE, flags, pointer, size, 0,
                                                   nullptr, nullptr);
                  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint count,
                         const cl_event* waits, cl_event* event) {
    ENTER(clEnqueueSVMUnmap, queue, pointer, count, waits, event);
    return submit(
        call, {queue, count, waits, event}, {call.machine.access_to(pointer, 1, false)},
        [=](Command&) { return REAL(clEnqueueSVMUnmap)(queue, pointer, 0, nullptr, nullptr); });
}

/// Always blocks, since only the real driver can give the address.
void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                         const cl_event* waits, cl_event* event, cl_int* status) {
    ENTER(clEnqueueMapBuffer, queue, buffer, blocking, flags, offset, size, count, waits, event,
          status);
    const Access access = call.machine.access_to(buffer, flags != CL_MAP_READ);
    void* host = nullptr;
    const cl_int result =
        submit(call, {queue, count, waits, event, CL_TRUE}, {access}, [&](Command&) {
            cl_int mapped = CL_SUCCESS;
            host = REAL(clEnqueueMapBuffer)(queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr,
                                            nullptr, &mapped);
            access.memory->mapped = Extent{address_of(host), size};
            return mapped;
        });
    if (status != nullptr) {
        *status = result;
    }
    return host;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* host, cl_uint count,
                               const cl_event* waits, cl_event* event) {
    ENTER(clEnqueueUnmapMemObject, queue, buffer, host, count, waits, event);
    const Access access = call.machine.access_to(buffer, false);
    const Extent addresses = std::exchange(access.memory->mapped, {}).value_or(Extent{});
    return submit(
        call, {queue, count, waits, event}, {access, {nullptr, addresses, true}}, [=](Command&) {
            return REAL(clEnqueueUnmapMemObject)(queue, buffer, host, 0, nullptr, nullptr);
        });
}

// NOLINTEND(readability-identifier-naming)
