// OpenCL's C++ bindings as the probe and the benchmarks use them: failed calls throw cl::Error.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
// Devices of version 1.1 are listed, though not used. With this the bindings do not retain them.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
