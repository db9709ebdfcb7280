// OpenCL's C++ bindings as the probe and the benchmarks use them: failed calls throw cl::Error.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_HPP_TARGET_OPENCL_VERSION 200
// Version 1.2 is needed, but the bindings of 2023.02 do not compile with that minimum.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
