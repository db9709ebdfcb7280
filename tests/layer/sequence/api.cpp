#include "layer/sequence/api.hpp"

#include "layer/layer_file.hpp"

#include <CL/cl_layer.h>
#include <fmt/core.h>

// clang-format off
#define CORE_FUNCTIONS(F) \
    F(clGetPlatformIDs) F(clGetPlatformInfo) F(clGetDeviceIDs) F(clGetDeviceInfo) \
    F(clCreateContext) F(clCreateContextFromType) F(clRetainContext) F(clReleaseContext) \
    F(clGetContextInfo) F(clCreateCommandQueue) F(clRetainCommandQueue) F(clReleaseCommandQueue) \
    F(clGetCommandQueueInfo) F(clCreateBuffer) F(clCreateImage2D) F(clCreateImage3D) \
    F(clRetainMemObject) F(clReleaseMemObject) F(clGetSupportedImageFormats) \
    F(clGetMemObjectInfo) F(clGetImageInfo) F(clCreateSampler) F(clRetainSampler) \
    F(clReleaseSampler) F(clGetSamplerInfo) F(clCreateProgramWithSource) \
    F(clCreateProgramWithBinary) F(clRetainProgram) F(clReleaseProgram) F(clBuildProgram) \
    F(clUnloadCompiler) F(clGetProgramInfo) F(clGetProgramBuildInfo) F(clCreateKernel) \
    F(clCreateKernelsInProgram) F(clRetainKernel) F(clReleaseKernel) F(clSetKernelArg) \
    F(clGetKernelInfo) F(clGetKernelWorkGroupInfo) F(clWaitForEvents) F(clGetEventInfo) \
    F(clRetainEvent) F(clReleaseEvent) F(clGetEventProfilingInfo) F(clFlush) F(clFinish) \
    F(clEnqueueReadBuffer) F(clEnqueueWriteBuffer) F(clEnqueueCopyBuffer) F(clEnqueueReadImage) \
    F(clEnqueueWriteImage) F(clEnqueueCopyImage) F(clEnqueueCopyImageToBuffer) \
    F(clEnqueueCopyBufferToImage) F(clEnqueueMapBuffer) F(clEnqueueMapImage) \
    F(clEnqueueUnmapMemObject) F(clEnqueueNDRangeKernel) F(clEnqueueTask) \
    F(clEnqueueNativeKernel) F(clEnqueueMarker) F(clEnqueueWaitForEvents) F(clEnqueueBarrier) \
    F(clGetExtensionFunctionAddress) F(clSetEventCallback) F(clCreateSubBuffer) \
    F(clSetMemObjectDestructorCallback) F(clCreateUserEvent) F(clSetUserEventStatus) \
    F(clEnqueueReadBufferRect) F(clEnqueueWriteBufferRect) F(clEnqueueCopyBufferRect) \
    F(clCreateSubDevices) F(clRetainDevice) F(clReleaseDevice) F(clCreateImage) \
    F(clCreateProgramWithBuiltInKernels) F(clCompileProgram) F(clLinkProgram) \
    F(clUnloadPlatformCompiler) F(clGetKernelArgInfo) F(clEnqueueFillBuffer) \
    F(clEnqueueFillImage) F(clEnqueueMigrateMemObjects) F(clEnqueueMarkerWithWaitList) \
    F(clEnqueueBarrierWithWaitList) F(clGetExtensionFunctionAddressForPlatform) \
    F(clCreateCommandQueueWithProperties) F(clCreatePipe) F(clGetPipeInfo) F(clSVMAlloc) \
    F(clSVMFree) F(clEnqueueSVMFree) F(clEnqueueSVMMemcpy) F(clEnqueueSVMMemFill) \
    F(clEnqueueSVMMap) F(clEnqueueSVMUnmap) F(clCreateSamplerWithProperties) \
    F(clSetKernelArgSVMPointer) F(clSetKernelExecInfo) F(clCloneKernel) F(clCreateProgramWithIL) \
    F(clEnqueueSVMMigrateMem) F(clGetDeviceAndHostTimer) F(clGetHostTimer) \
    F(clGetKernelSubGroupInfo) F(clSetDefaultDeviceCommandQueue) \
    F(clSetProgramSpecializationConstant) F(clCreateBufferWithProperties) \
    F(clCreateImageWithProperties) F(clSetContextDestructorCallback)
// clang-format on

namespace layer_test {

const Api& driver_alone() {
    static const Api table = [] {
        Api functions{};
#define LIST(name) functions.name = &(name);
        CORE_FUNCTIONS(LIST)
        return functions;
    }();
    return table;
}

const Api& through_layer() {
    // This is what a loader does: the layer gets the table below it, and returns its own, whose
    // gaps stand for the functions below.
    static const Api table = [] {
        const auto initialise = reinterpret_cast<pfn_clInitLayer>(function_of_layer("clInitLayer"));
        cl_uint count = 0;
        const Api* own = nullptr;
        must(initialise(sizeof(Api) / sizeof(void*), &driver_alone(), &count, &own));
        Api functions = driver_alone();
#define OVERRIDE(name) functions.name = own->name != nullptr ? own->name : functions.name;
        CORE_FUNCTIONS(OVERRIDE)
        return functions;
    }();
    return table;
}

void must(cl_int status, int line, const char* file) {
    if (status != CL_SUCCESS) {
        throw std::runtime_error(fmt::format("status {} at {}:{}", status, file, line));
    }
}

} // namespace layer_test
