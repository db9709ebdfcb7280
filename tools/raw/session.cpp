#include "raw/session.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace clmulti::raw {

Session open(const DeviceInfo& device) {
    const cl::Device handle(device.native, true);
    const cl::Platform platform(handle.getInfo<CL_DEVICE_PLATFORM>());
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform()), 0};
    return {handle, cl::Context(handle, properties.data())};
}

cl::Program build(const Session& session, std::string_view source, const std::string& flags) {
    cl::Program program(session.context, std::string(source));
    try {
        program.build(std::vector{session.device}, flags.c_str());
    } catch (const cl::Error& error) {
        throw std::runtime_error(fmt::format(
            "{}\n{}", describe(error), program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(session.device)));
    }
    return program;
}

std::string describe(const std::exception& error) {
    const auto* failed_call = dynamic_cast<const cl::Error*>(&error);
    return failed_call == nullptr
               ? error.what()
               : fmt::format("{} failed with status {}", error.what(), failed_call->err());
}

} // namespace clmulti::raw
