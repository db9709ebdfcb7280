// OpenCL's functions as a table, so that one process can call them with and without the layer.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

namespace layer_test {

using Api = cl_icd_dispatch;

/// The strict driver while one exists, and otherwise the real one.
const Api& driver_alone();

/// The layer, on top of driver_alone().
const Api& through_layer();

/// For calls that must succeed. Throws std::runtime_error, naming the line of the call.
void must(cl_int status, int line = __builtin_LINE(), const char* file = __builtin_FILE());

/// Calls a function whose last parameter is its status, which must be success.
template <class Create, class... Args> auto created(Create create, Args... args) {
    cl_int status = CL_INVALID_VALUE;
    const auto handle = create(args..., &status);
    must(status);
    return handle;
}

/// The answer of a `clGet...Info` function, which must succeed.
template <class Value, class Ask, class Handle> Value info(Ask ask, Handle handle, cl_uint what) {
    Value value[1]{};
    must(ask(handle, what, sizeof(value), value, nullptr));
    return value[0];
}

} // namespace layer_test
