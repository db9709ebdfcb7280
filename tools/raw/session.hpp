// One device opened with plain OpenCL, and the programs built for it.
#pragma once

#include <clmulti/device_info.hpp>

#include "raw/opencl.hpp"

#include <exception>
#include <string>
#include <string_view>

namespace clmulti::raw {

// NOLINTNEXTLINE(bugprone-exception-escape): the bindings throw when releasing a handle fails
struct Session {
    cl::Device device;
    cl::Context context;
};

/// A new context that holds this device alone.
Session open(const DeviceInfo& device);

/// Throws std::runtime_error with the build log when the source does not compile.
cl::Program build(const Session& session, std::string_view source, const std::string& flags = {});

/// Sets a kernel's arguments from the first on.
template <class... Args> void set_arguments(cl::Kernel& kernel, const Args&... args) {
    cl_uint index = 0;
    (kernel.setArg(index++, args), ...);
}

/// The exception's message; for a cl::Error, which names only the call, with its status.
std::string describe(const std::exception& error);

} // namespace clmulti::raw
