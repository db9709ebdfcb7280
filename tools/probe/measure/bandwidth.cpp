#include "probe/measure/bandwidth.hpp"

#include "platform/opencl_library.hpp"
#include "probe/measure/timing.hpp"
#include "probe/measure/transfers.hpp"
#include "sweep.cl.hpp"

#include <bit>
#include <memory>

namespace clmulti::probe {
namespace {

/// A function of OpenCL 2.0, which the system's library has wherever a device has SVM.
template <class Result, class... Arguments>
Result call_by_name(const char* name, Arguments... arguments) {
    using Function = Result(CL_API_CALL*)(Arguments...);
    return reinterpret_cast<Function>(detail::find_in_opencl_library(name))(arguments...);
}

/// The kernel's first argument has been set to `bytes` of memory.
double sweep_gbps(const Spinner& spinner, cl::Kernel& kernel, std::size_t bytes) {
    const cl::Buffer is_wrong = spinner.zeros(sizeof(cl_uint), CL_MEM_READ_WRITE);
    kernel.setArg(2, is_wrong);
    cl_uint pass = 0;
    const auto sweep = [&] {
        kernel.setArg(1, pass++);
        spinner.queue().enqueueNDRangeKernel(kernel, cl::NullRange, bytes / sizeof(cl_uint4));
        spinner.queue().finish();
    };
    // The round that warms up is the pass that only writes.
    const double ms = median(sample([&] { return time_ms(sweep); }, {.budget_ms = 30}));
    cl_uint found_wrong = 0;
    spinner.queue().enqueueReadBuffer(is_wrong, CL_TRUE, 0, sizeof found_wrong, &found_wrong);
    if (found_wrong != 0) {
        throw std::runtime_error("a kernel did not find what the one before it wrote");
    }
    return gigabytes_per_second(2 * bytes, ms);
}

double svm_gbps(const Spinner& spinner, cl::Kernel kernel, std::size_t bytes) {
    cl_context context = spinner.session().context();
    const auto free = [&](void* memory) {
        clFinish(spinner.queue()());
        call_by_name<void>("clSVMFree", context, memory);
    };
    const std::unique_ptr<void, decltype(free)> memory(
        call_by_name<void*>("clSVMAlloc", context, cl_bitfield{CL_MEM_READ_WRITE}, bytes,
                            cl_uint{0}),
        free);
    if (!memory) {
        throw cl::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc");
    }
    const char* const setter = "clSetKernelArgSVMPointer";
    if (const auto status = call_by_name<cl_int>(setter, kernel(), cl_uint{0},
                                                 static_cast<const void*>(memory.get()))) {
        throw cl::Error(status, setter);
    }
    return sweep_gbps(spinner, kernel, bytes);
}

double buffer_gbps(const Spinner& spinner, cl::Kernel kernel, std::size_t bytes) {
    const cl::Buffer buffer(spinner.session().context, CL_MEM_READ_WRITE, bytes);
    kernel.setArg(0, buffer);
    return sweep_gbps(spinner, kernel, bytes);
}

/// An allocation must suit every device of its context.
std::size_t sweep_bytes(const cl::Context& context, const DeviceInfo& device) {
    // More than a GPU's cache holds.
    cl_ulong bytes = transfer_bytes(device) * (device.kind == DeviceKind::Gpu ? 4 : 1);
    for (const cl::Device& each : context.getInfo<CL_CONTEXT_DEVICES>()) {
        bytes = std::min(bytes, std::bit_floor(each.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()));
    }
    return static_cast<std::size_t>(bytes);
}

} // namespace

Bandwidth measure_bandwidth(const Spinner& spinner, const DeviceInfo& device, bool one_context) {
    const std::size_t bytes = sweep_bytes(spinner.session().context, device);
    const cl::Program program = raw::build(spinner.session(), kernels::sweep);
    // A kernel object each, as on NVIDIA a parameter that was given SVM rejects a cl_mem.
    Bandwidth result{
        device.index, one_context, buffer_gbps(spinner, {program, "sweep"}, bytes), {}};
    if (device.has_svm) {
        result.svm_gbps = svm_gbps(spinner, {program, "sweep"}, bytes);
    }
    return result;
}

} // namespace clmulti::probe
