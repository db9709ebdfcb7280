// OpenCL's C interface, for tests that call the driver themselves.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <clmulti/error.hpp>

#include <memory>
#include <string>

namespace support {

inline void check_status(cl_int status) {
    if (status != CL_SUCCESS) {
        throw clmulti::Error("a test's own OpenCL call failed: " + std::to_string(status), status);
    }
}

/// Calls a `clCreate...` function, whose last parameter is its status, and owns the result.
template <class Object, class Create, class... Args>
std::shared_ptr<Object> make(cl_int (*release)(Object*), Create create, Args... args) {
    cl_int status = CL_SUCCESS;
    Object* handle = create(args..., &status);
    check_status(status);
    return {handle, release};
}

inline std::shared_ptr<_cl_context> make_context(cl_device_id device) {
    return make(clReleaseContext, clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
}

inline std::shared_ptr<_cl_command_queue> make_queue(cl_context context, cl_device_id device) {
    return make(clReleaseCommandQueue, clCreateCommandQueue, context, device, 0U);
}

inline std::shared_ptr<_cl_mem> make_buffer(cl_context context, std::size_t bytes) {
    return make(clReleaseMemObject, clCreateBuffer, context, CL_MEM_READ_WRITE, bytes, nullptr);
}

} // namespace support
