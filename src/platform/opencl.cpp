#include "platform/opencl.hpp"

#include <clmulti/error.hpp>

#include <fmt/format.h>

// Boost.Compute is used for its table of status names alone.
#include <boost/compute/exception/opencl_error.hpp>

namespace clmulti::detail {

std::string status_name(cl_int status) {
    return fmt::format("{} ({})", boost::compute::opencl_error::to_string(status), status);
}

void throw_status(cl_int status, std::string_view call) {
    throw Error(fmt::format("{} failed: {}", call, status_name(status)), status);
}

} // namespace clmulti::detail
