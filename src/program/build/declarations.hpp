// Kernels' parameters as the driver declares them.
#pragma once

#include "common/signature.hpp"
#include "platform/opencl.hpp"

#include <string_view>

namespace clmulti::detail {

class ProgramCode;

/// Names, kinds and `const`, with sizes for the built-in types. The program was built from `code`
/// with -cl-kernel-arg-info. What the driver will not say is read from that, unless it is null.
std::vector<Signature> read_declarations(const cl::Program& program, const cl::Device& device,
                                         const ProgramCode* code = nullptr);

/// As the source spells them. The program needs no argument information.
std::vector<std::string> kernels_without_parameters(const cl::Program& program,
                                                    std::string_view source);

/// Whether read_declarations() could not tell the type from its name.
bool has_named_type(const Parameter& parameter);

/// The type of a value, or of what a pointer points to, as OpenCL C.
std::string value_type_of(const Parameter& parameter);

cl::Kernel create_kernel(const cl::Program& program, const std::string& name);

/// CL_KERNEL_COMPILE_WORK_GROUP_SIZE: zeros for a kernel that requires none.
Range::Sizes required_group_size(const cl::Kernel& kernel, const cl::Device& device);

} // namespace clmulti::detail
