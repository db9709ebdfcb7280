// The benchmarks' kernels as nvcc compiles them.
#pragma once

#include <string>

namespace clmulti::bench {

/// What cudaLaunchKernel takes for a kernel built with these OpenCL flags, or null.
const void* find_cuda_kernel(const std::string& name, const std::string& flags);

} // namespace clmulti::bench
