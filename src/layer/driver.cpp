#include "layer/driver.hpp"

#include "layer/postponed_releases.hpp"

#include <boost/callable_traits/args.hpp>
#include <boost/callable_traits/return_type.hpp>
#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <map>

namespace clmulti::detail::layer {

cl_icd_dispatch driver{};

namespace {

void* find_in_table(const char* name) {
#define CLMULTI_NAMED(function)                                                                    \
    { #function, reinterpret_cast < void*>(driver.function) }
    const std::map<std::string_view, void*> later{CLMULTI_NAMED(clSVMAlloc),
                                                  CLMULTI_NAMED(clSVMFree),
                                                  CLMULTI_NAMED(clEnqueueSVMMemcpy),
                                                  CLMULTI_NAMED(clEnqueueSVMMemFill),
                                                  CLMULTI_NAMED(clSetKernelArgSVMPointer),
                                                  CLMULTI_NAMED(clSetKernelExecInfo)};
#undef CLMULTI_NAMED
    const auto found = later.find(name);
    return found == later.end() ? nullptr : found->second;
}

/// A program may unload its loader, and load it again elsewhere, while the layer lives on.
void keep_loaded(const void* function) {
    if (Dl_info place{}; function != nullptr && dladdr(function, &place) != 0) {
        dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

} // namespace

void connect_driver(const cl_icd_dispatch& table, std::size_t entries) {
    std::memcpy(&driver, &table, std::min(entries * sizeof(void*), sizeof driver));
    std::ranges::for_each(
        std::bit_cast<std::array<const void*, sizeof driver / sizeof(void*)>>(driver), keep_loaded);
    find_opencl_function = find_in_table;
}

} // namespace clmulti::detail::layer

// The linker names any function that the core calls and this list lacks.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CLMULTI_PARAMETER(z, n, function)                                                          \
    std::tuple_element_t<n, boost::callable_traits::args_t<decltype(cl_icd_dispatch::function)>>   \
    BOOST_PP_CAT(p, n)
#define CLMULTI_THROUGH_TABLE(function, parameters)                                                \
    extern "C" boost::callable_traits::return_type_t<decltype(cl_icd_dispatch::function)>          \
    function(BOOST_PP_ENUM(parameters, CLMULTI_PARAMETER, function)) {                             \
        return clmulti::detail::layer::driver.function(BOOST_PP_ENUM_PARAMS(parameters, p));       \
    }
#define CLMULTI_RELEASE(function, Handle)                                                          \
    extern "C" cl_int function(Handle handle) {                                                    \
        using namespace clmulti::detail::layer;                                                    \
        release_when_allowed([handle] { driver.function(handle); });                               \
        return CL_SUCCESS;                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

CLMULTI_THROUGH_TABLE(clBuildProgram, 6)
CLMULTI_THROUGH_TABLE(clCreateBuffer, 5)
CLMULTI_THROUGH_TABLE(clCreateCommandQueue, 4)
CLMULTI_THROUGH_TABLE(clCreateContext, 6)
CLMULTI_THROUGH_TABLE(clCreateKernel, 3)
CLMULTI_THROUGH_TABLE(clCreateKernelsInProgram, 4)
CLMULTI_THROUGH_TABLE(clCreateProgramWithBinary, 7)
CLMULTI_THROUGH_TABLE(clCreateProgramWithSource, 5)
CLMULTI_THROUGH_TABLE(clCreateSubBuffer, 5)
CLMULTI_THROUGH_TABLE(clCreateSubDevices, 5)
CLMULTI_THROUGH_TABLE(clCreateUserEvent, 2)
CLMULTI_THROUGH_TABLE(clEnqueueBarrierWithWaitList, 4)
CLMULTI_THROUGH_TABLE(clEnqueueCopyBuffer, 9)
CLMULTI_THROUGH_TABLE(clEnqueueFillBuffer, 9)
CLMULTI_THROUGH_TABLE(clEnqueueMapBuffer, 10)
CLMULTI_THROUGH_TABLE(clEnqueueMarkerWithWaitList, 4)
CLMULTI_THROUGH_TABLE(clEnqueueNDRangeKernel, 9)
CLMULTI_THROUGH_TABLE(clEnqueueReadBuffer, 9)
CLMULTI_THROUGH_TABLE(clEnqueueUnmapMemObject, 6)
CLMULTI_THROUGH_TABLE(clEnqueueWriteBuffer, 9)
CLMULTI_THROUGH_TABLE(clFinish, 1)
CLMULTI_THROUGH_TABLE(clFlush, 1)
CLMULTI_THROUGH_TABLE(clGetCommandQueueInfo, 5)
CLMULTI_THROUGH_TABLE(clGetContextInfo, 5)
CLMULTI_THROUGH_TABLE(clGetDeviceIDs, 5)
CLMULTI_THROUGH_TABLE(clGetDeviceInfo, 5)
CLMULTI_THROUGH_TABLE(clGetEventInfo, 5)
CLMULTI_THROUGH_TABLE(clGetEventProfilingInfo, 5)
CLMULTI_THROUGH_TABLE(clGetImageInfo, 5)
CLMULTI_THROUGH_TABLE(clGetKernelArgInfo, 6)
CLMULTI_THROUGH_TABLE(clGetKernelInfo, 5)
CLMULTI_THROUGH_TABLE(clGetKernelWorkGroupInfo, 6)
CLMULTI_THROUGH_TABLE(clGetMemObjectInfo, 5)
CLMULTI_THROUGH_TABLE(clGetPlatformIDs, 3)
CLMULTI_THROUGH_TABLE(clGetPlatformInfo, 5)
CLMULTI_THROUGH_TABLE(clGetProgramBuildInfo, 6)
CLMULTI_THROUGH_TABLE(clGetProgramInfo, 5)
CLMULTI_THROUGH_TABLE(clReleaseDevice, 1)
CLMULTI_THROUGH_TABLE(clReleaseEvent, 1)
CLMULTI_THROUGH_TABLE(clRetainCommandQueue, 1)
CLMULTI_THROUGH_TABLE(clRetainContext, 1)
CLMULTI_THROUGH_TABLE(clRetainDevice, 1)
CLMULTI_THROUGH_TABLE(clRetainEvent, 1)
CLMULTI_THROUGH_TABLE(clRetainKernel, 1)
CLMULTI_THROUGH_TABLE(clRetainMemObject, 1)
CLMULTI_THROUGH_TABLE(clRetainProgram, 1)
CLMULTI_THROUGH_TABLE(clRetainSampler, 1)
CLMULTI_THROUGH_TABLE(clSetEventCallback, 4)
CLMULTI_THROUGH_TABLE(clSetKernelArg, 4)
CLMULTI_THROUGH_TABLE(clSetUserEventStatus, 2)
CLMULTI_THROUGH_TABLE(clWaitForEvents, 2)

CLMULTI_RELEASE(clReleaseCommandQueue, cl_command_queue)
CLMULTI_RELEASE(clReleaseContext, cl_context)
CLMULTI_RELEASE(clReleaseKernel, cl_kernel)
CLMULTI_RELEASE(clReleaseMemObject, cl_mem)
CLMULTI_RELEASE(clReleaseProgram, cl_program)
CLMULTI_RELEASE(clReleaseSampler, cl_sampler)
