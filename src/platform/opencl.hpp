// The library's one way into OpenCL: the C API, `cl::` handles for ownership, and checked calls.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_HPP_TARGET_OPENCL_VERSION 200
// Version 1.2 is needed, but the bindings of 2023.02 do not compile with that minimum.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110

// The bindings are inline and vary with these macros. Under their own name, the linker would mix
// this copy with that of a program that sets the macros otherwise.
#define cl clmulti_cl // NOLINT(readability-identifier-naming)
#include <CL/opencl.hpp>
#undef cl

#include <string>
#include <string_view>

namespace clmulti::detail {

namespace cl = ::clmulti_cl;

/// `Out of Resources (-5)` for -5.
std::string status_name(cl_int status);

[[noreturn]] void throw_status(cl_int status, std::string_view call);

/// Throws an Error that names `call` and the status.
inline void check(cl_int status, std::string_view call) {
    if (status != CL_SUCCESS) {
        throw_status(status, call);
    }
}

/// One checked `clGet...Info` of a `cl::` handle.
template <cl_uint Name, class Handle> auto query(const Handle& handle) {
    cl_int status = CL_SUCCESS;
    auto value = handle.template getInfo<Name>(&status);
    check(status, "querying the driver");
    return value;
}

/// Calls a `clCreate...` function, whose last parameter is its status, and owns the result.
template <class Handle, class Create, class... Args>
Handle create(std::string_view call, Create function, Args... args) {
    cl_int status = CL_SUCCESS;
    Handle handle(function(args..., &status));
    check(status, call);
    return handle;
}

/// An in-order queue.
cl::CommandQueue create_queue(const cl::Context& context, const cl::Device& device, bool profiling);

cl::Buffer create_buffer(const cl::Context& context, std::size_t bytes, cl_mem_flags flags = 0);

} // namespace clmulti::detail
