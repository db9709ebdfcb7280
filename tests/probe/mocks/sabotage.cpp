// Preloaded to make a real driver fail part of the way through a run. SABOTAGE is `crash`, to abort
// at the first sub-buffer, or a number of work-items: launches of that size are silently dropped.
#include <CL/cl.h>

#include <cstdlib>
#include <string>

#include <dlfcn.h>

namespace {

bool asked_for(const std::string& fault) {
    const char* wanted = std::getenv("SABOTAGE");
    return wanted != nullptr && wanted == fault;
}

template <class Function> Function* real(Function*, const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names
cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* region, cl_int* status) {
    if (asked_for("crash")) {
        std::abort();
    }
    return real(clCreateSubBuffer, "clCreateSubBuffer")(buffer, flags, type, region, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint wait_count, const cl_event* waits, cl_event* event) {
    if (asked_for(std::to_string(global[0]))) {
        return CL_SUCCESS;
    }
    return real(clEnqueueNDRangeKernel, "clEnqueueNDRangeKernel")(
        queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
}
// NOLINTEND(readability-identifier-naming)
