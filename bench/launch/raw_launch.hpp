// One launch of a description through OpenCL's C interface, with nothing added.
#pragma once

#include "launch/description.hpp"
#include "raw/opencl.hpp"

namespace clmulti::bench {

inline std::vector<cl::Kernel> kernels_of(const cl::Program& program,
                                          const Description& description) {
    std::vector<cl::Kernel> kernels;
    kernels.reserve(description.kernels.size());
    for (const std::string& name : description.kernels) {
        kernels.emplace_back(program, name.c_str());
    }
    return kernels;
}

/// `memory` has an entry for each buffer of the description. Returns the first error, or success.
inline cl_int enqueue_launch(cl_command_queue queue, cl_kernel kernel, const Launch& launch,
                             const std::vector<cl_mem>& memory,
                             std::span<const cl_event> waits = {}, cl_event* done = nullptr) {
    cl_uint index = 0;
    for (const Operand& operand : launch.operands) {
        const ArgumentBytes bytes = bytes_of(operand, memory);
        if (const cl_int status = clSetKernelArg(kernel, index++, bytes.size, bytes.value)) {
            return status;
        }
    }
    const Range& range = launch.range;
    return clEnqueueNDRangeKernel(
        queue, kernel, range.dimensions(), nullptr, range.global_size().data(),
        range.has_local() ? range.local_size().data() : nullptr, static_cast<cl_uint>(waits.size()),
        waits.empty() ? nullptr : waits.data(), done);
}

} // namespace clmulti::bench
