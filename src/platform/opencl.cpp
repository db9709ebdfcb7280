#include "platform/opencl.hpp"

#include <clmulti/error.hpp>

#include "platform/opencl_library.hpp"

#include <fmt/format.h>

// Boost.Compute is used for its table of status names alone.
#include <boost/compute/exception/opencl_error.hpp>

namespace clmulti::detail {

void* (*find_opencl_function)(const char*) = find_in_opencl_library;

std::string status_name(cl_int status) {
    return fmt::format("{} ({})", boost::compute::opencl_error::to_string(status), status);
}

cl::Buffer create_buffer(const cl::Context& context, std::size_t bytes, cl_mem_flags flags) {
    return create<cl::Buffer>(fmt::format("allocating {} bytes", bytes), clCreateBuffer, context(),
                              CL_MEM_READ_WRITE | flags, bytes, nullptr);
}

void throw_status(cl_int status, std::string_view call) {
    throw Error(fmt::format("{} failed: {}", call, status_name(status)), status);
}

} // namespace clmulti::detail
