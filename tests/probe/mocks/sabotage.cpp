// Preloaded to make a real driver fail part of the way through a run. SABOTAGE is `crash`, to abort
// at the first sub-buffer; `ordered-events`, to make events wait for the work of other queues; or
// a number of work-items: launches of that size are silently dropped.
#include <CL/cl.h>

#include <cstdlib>
#include <set>
#include <string>

#include <dlfcn.h>

namespace {

bool asked_for(const std::string& fault) {
    const char* wanted = std::getenv("SABOTAGE");
    return wanted != nullptr && wanted == fault;
}

template <class Function> Function* real(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// Those on which this thread has launched, each retained.
thread_local std::set<cl_command_queue> busy_queues;

void finish_busy_queues() {
    for (cl_command_queue queue : busy_queues) {
        real<decltype(clFinish)>("clFinish")(queue);
        real<decltype(clReleaseCommandQueue)>("clReleaseCommandQueue")(queue);
    }
    busy_queues.clear();
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names
cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* region, cl_int* status) {
    if (asked_for("crash")) {
        std::abort();
    }
    return real<decltype(clCreateSubBuffer)>("clCreateSubBuffer")(buffer, flags, type, region,
                                                                  status);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
    finish_busy_queues();
    return real<decltype(clWaitForEvents)>("clWaitForEvents")(count, events);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint wait_count, const cl_event* waits, cl_event* event) {
    if (asked_for(std::to_string(global[0]))) {
        return CL_SUCCESS;
    }
    if (wait_count > 0) {
        finish_busy_queues();
    }
    if (asked_for("ordered-events") && busy_queues.insert(queue).second) {
        real<decltype(clRetainCommandQueue)>("clRetainCommandQueue")(queue);
    }
    return real<decltype(clEnqueueNDRangeKernel)>("clEnqueueNDRangeKernel")(
        queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
}
// NOLINTEND(readability-identifier-naming)
