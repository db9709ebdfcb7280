// The library's one way into OpenCL: the C API, `cl::` handles for ownership, and checked calls.
#pragma once

// Only OpenCL 1.2 is declared, because some systems have no more. What the library uses of later
// versions is at the end of this file.
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#define CL_HPP_TARGET_OPENCL_VERSION 120
// Devices of version 1.1 are listed, though not used. With this the bindings do not retain them.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110

// The bindings are inline and vary with these macros. Under their own name, the linker would mix
// this copy with that of a program that sets the macros otherwise.
#define cl clmulti_cl // NOLINT(readability-identifier-naming)
#include <CL/opencl.hpp>
#undef cl

#include <atomic>
#include <string>
#include <string_view>

#ifndef CL_VERSION_2_0
#define CL_DEVICE_SVM_CAPABILITIES 0x1053
#define CL_DEVICE_SVM_COARSE_GRAIN_BUFFER (1 << 0)
#define CL_KERNEL_ARG_TYPE_PIPE (1 << 3)
#define CL_KERNEL_EXEC_INFO_SVM_PTRS 0x11B6
#endif

/// Tells `query` the type of the answer.
template <>
struct clmulti_cl::detail::param_traits<clmulti_cl::detail::cl_device_info,
                                        CL_DEVICE_SVM_CAPABILITIES> {
    using param_type = cl_bitfield; // NOLINT(readability-identifier-naming)
};

namespace clmulti::detail {

namespace cl = ::clmulti_cl;

/// `Out of Resources (-5)` for -5.
std::string status_name(cl_int status);

[[noreturn]] void throw_status(cl_int status, std::string_view call);

/// Throws an Error that names `call` and the status.
inline void check(cl_int status, std::string_view call) {
    if (status != CL_SUCCESS) {
        throw_status(status, call);
    }
}

/// One checked `clGet...Info` of a `cl::` handle.
template <cl_uint Name, class Handle> auto query(const Handle& handle) {
    cl_int status = CL_SUCCESS;
    auto value = handle.template getInfo<Name>(&status);
    check(status, "querying the driver");
    return value;
}

/// Calls a `clCreate...` function, whose last parameter is its status, and owns the result.
template <class Handle, class Create, class... Args>
Handle create(std::string_view call, Create function, Args... args) {
    cl_int status = CL_SUCCESS;
    Handle handle(function(args..., &status));
    check(status, call);
    return handle;
}

cl::Buffer create_buffer(const cl::Context& context, std::size_t bytes, cl_mem_flags flags = 0);

/// Gives the address of the OpenCL function of a name, or null. It asks the system's OpenCL
/// library. Code that reaches the driver in another way replaces it before it looks for devices.
extern void* (*find_opencl_function)(const char* name);

/// A function that came after OpenCL 1.2. It is found when it is first used, so that programs link
/// and start where the system's OpenCL library lacks it.
template <class Result, class... Parameters> class LaterFunction {
public:
    explicit constexpr LaterFunction(const char* name) : name_(name) {}

    bool exists() const { return address() != nullptr; }

    /// Throws if it does not exist.
    Result operator()(Parameters... arguments) const {
        void* const function = address();
        if (function == nullptr) {
            throw_status(CL_INVALID_OPERATION, name_);
        }
        return reinterpret_cast<Result(CL_API_CALL*)(Parameters...)>(function)(arguments...);
    }

private:
    void* address() const {
        void* found = address_.load(std::memory_order_relaxed);
        if (found == nullptr) {
            found = find_opencl_function(name_);
            address_.store(found, std::memory_order_relaxed);
        }
        return found;
    }

    const char* name_;
    mutable std::atomic<void*> address_ = nullptr;
};

// Shared virtual memory (SVM), of OpenCL 2.0. Each is called like the function of its name.
// NOLINTBEGIN(readability-identifier-naming)
inline const LaterFunction<void*, cl_context, cl_bitfield, std::size_t, cl_uint> clSVMAlloc{
    "clSVMAlloc"};
inline const LaterFunction<void, cl_context, void*> clSVMFree{"clSVMFree"};
inline const LaterFunction<cl_int, cl_command_queue, cl_bool, void*, const void*, std::size_t,
                           cl_uint, const cl_event*, cl_event*>
    clEnqueueSVMMemcpy{"clEnqueueSVMMemcpy"};
inline const LaterFunction<cl_int, cl_command_queue, void*, const void*, std::size_t, std::size_t,
                           cl_uint, const cl_event*, cl_event*>
    clEnqueueSVMMemFill{"clEnqueueSVMMemFill"};
inline const LaterFunction<cl_int, cl_kernel, cl_uint, const void*> clSetKernelArgSVMPointer{
    "clSetKernelArgSVMPointer"};
inline const LaterFunction<cl_int, cl_kernel, cl_uint, std::size_t, const void*>
    clSetKernelExecInfo{"clSetKernelExecInfo"};
// NOLINTEND(readability-identifier-naming)

/// Whether the functions above exist. Without them no device's SVM can be used.
inline bool has_svm_functions() { return clSVMAlloc.exists(); }

} // namespace clmulti::detail
