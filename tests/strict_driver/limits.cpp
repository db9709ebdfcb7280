// The limits of the driver that is posed as. Going past one that it reports is a broken rule.
#include "strict_driver/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace strict {
namespace {

/// Each parameter starts at a multiple of its size, or of a pointer's if it is larger.
std::size_t parameter_bytes_of(const KernelState& kernel) {
    std::size_t total = 0;
    for (const auto& [index, argument] : kernel.arguments) {
        const std::size_t size = argument.value.empty() ? sizeof(void*) : argument.size;
        const std::size_t alignment = std::min(size, sizeof(void*));
        total = (total + alignment - 1) / alignment * alignment + size;
    }
    return total;
}

template <class T> bool exceeds(std::size_t amount, const std::optional<T>& limit) {
    return limit && amount > *limit;
}

} // namespace

std::vector<cl_device_id> devices_of(cl_context context) {
    std::size_t bytes = 0;
    REAL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, 0, nullptr, &bytes);
    std::vector<cl_device_id> devices(bytes / sizeof(cl_device_id));
    REAL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, bytes, devices.data(), nullptr);
    return devices;
}

std::size_t Machine::largest_allocation(cl_device_id device) const {
    cl_ulong real = 0;
    cl_platform_id platform = nullptr;
    cl_device_id first = nullptr;
    REAL(clGetDeviceInfo)(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof real, &real, nullptr);
    REAL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
    const auto posed = device != first && facts.largest_allocation_of_others
                           ? facts.largest_allocation_of_others
                           : facts.largest_allocation;
    return std::min<cl_ulong>(real, posed.value_or(SIZE_MAX));
}

cl_int Machine::check_allocation(cl_context context, std::size_t bytes) {
    const auto is_too_small = [&](cl_device_id each) { return bytes > largest_allocation(each); };
    if (std::ranges::none_of(devices_of(context), is_too_small)) {
        return CL_SUCCESS;
    }
    violation("an allocation is larger than a device of its context allows");
    return CL_INVALID_BUFFER_SIZE;
}

cl_int Machine::check_room(std::size_t bytes) const {
    if (!memory_limit) {
        return CL_SUCCESS;
    }
    for (const auto& [handle, memory] : buffers) {
        bytes += memory->is_resident ? memory->extent.size : 0;
    }
    for (const auto& [address, memory] : svm) {
        bytes += memory->extent.size;
    }
    return bytes <= *memory_limit ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

cl_int Machine::make_resident(Memory& memory) const {
    Memory& whole = memory.parent ? *memory.parent : memory;
    if (whole.is_svm() || whole.is_pinned || whole.is_resident) {
        return CL_SUCCESS;
    }
    const cl_int status = check_room(whole.extent.size);
    whole.is_resident = status == CL_SUCCESS;
    return status;
}

std::size_t Machine::largest_group_of(const KernelState& kernel) const {
    const bool is_rewritten = std::ranges::any_of(kernel.parameters, [](const auto& parameter) {
        return parameter.name.starts_with("clmulti_");
    });
    return std::min(facts.largest_group.value_or(SIZE_MAX),
                    is_rewritten ? facts.largest_rewritten_group.value_or(SIZE_MAX) : SIZE_MAX);
}

cl_int Machine::check_launch(const KernelState& kernel, const LaunchShape& shape) {
    const auto refusal = [&](cl_int status, std::string_view what) {
        violation(fmt::format("{} has {}", kernel.name, what));
        return status;
    };
    if (exceeds(parameter_bytes_of(kernel), facts.parameter_bytes)) {
        return refusal(CL_OUT_OF_RESOURCES, "more bytes of parameters than the device allows");
    }
    if (exceeds(std::ranges::count_if(kernel.parameters, &KernelParameter::is_constant),
                facts.constant_parameters)) {
        return refusal(CL_OUT_OF_RESOURCES, "more constant parameters than the device allows");
    }
    if (std::reduce(shape.local.begin(), shape.local.end(), std::size_t{1}, std::multiplies()) >
        largest_group_of(kernel)) {
        return refusal(CL_INVALID_WORK_GROUP_SIZE, "a larger work-group than it allows");
    }
    const bool is_wide =
        std::ranges::any_of(shape.global, [](std::uint64_t size) { return size > UINT32_MAX; });
    if (is_wide && facts.cuts_ranges && shape.local.empty()) {
        return refusal(CL_INVALID_GLOBAL_WORK_SIZE,
                       "a range that would silently be cut to 32 bits");
    }
    // The driver itself refuses these, so nothing is lost by trying.
    return is_wide && (facts.cuts_ranges || facts.address_bits == 32U) ? CL_INVALID_GLOBAL_WORK_SIZE
                                                                       : CL_SUCCESS;
}

void Machine::check_version_2(const char* function) {
    if (facts.is_version_1_2) {
        violation(fmt::format("{} was called, which OpenCL 1.2 lacks", function));
    }
}

} // namespace strict
