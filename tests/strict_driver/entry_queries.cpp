// OpenCL's entry points that describe platforms, devices and kernels, as the pose has them.
#include "strict_driver/machine.hpp"

#include <CL/cl_ext.h>

#include <algorithm>

namespace strict {
namespace {

/// Where the answer to a `clGet...Info` call goes.
struct Reply {
    std::size_t room;
    void* to;
    std::size_t* size;

    template <class T> cl_int operator()(const T& value) const {
        return answer(value, room, to, size);
    }
    cl_int text(std::string_view value) const {
        const std::string terminated(value);
        return answer(std::span<const std::byte>(
                          std::as_bytes(std::span(terminated.c_str(), value.size() + 1))),
                      room, to, size);
    }
    template <class As, class T> std::optional<cl_int> if_set(const std::optional<T>& value) const {
        return value ? std::optional((*this)(As{*value})) : std::nullopt;
    }
};

std::string real_extensions(cl_device_id device) {
    std::size_t bytes = 0;
    REAL(clGetDeviceInfo)(device, CL_DEVICE_EXTENSIONS, 0, nullptr, &bytes);
    std::string text(bytes, '\0');
    REAL(clGetDeviceInfo)(device, CL_DEVICE_EXTENSIONS, bytes, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
}

std::optional<cl_int> posed_limit(const Facts& facts, cl_device_info what, const Reply& reply) {
    switch (what) {
    case CL_DEVICE_ADDRESS_BITS:
        return reply.if_set<cl_uint>(facts.address_bits);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
        return reply.if_set<std::size_t>(facts.parameter_bytes);
    case CL_DEVICE_MAX_CONSTANT_ARGS:
        return reply.if_set<cl_uint>(facts.constant_parameters);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return reply.if_set<cl_ulong>(facts.local_memory_bytes);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return reply.if_set<std::size_t>(facts.largest_group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        if (const auto most = facts.largest_group) {
            return reply(std::array{*most, *most, *most});
        }
        return std::nullopt;
    default:
        return std::nullopt;
    }
}

std::optional<cl_int> posed_card(Cards cards, cl_device_id device, cl_device_info what,
                                 const Reply& reply) {
    std::array<cl_platform_id, 16> all{};
    cl_platform_id own = nullptr;
    REAL(clGetPlatformIDs)(all.size(), all.data(), nullptr);
    REAL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &own, nullptr);
    const auto number = static_cast<cl_uchar>(
        1 + (cards == Cards::OneForAll ? 0 : std::ranges::find(all, own) - all.begin()));
    // AMD's answer starts with 1 for PCI Express, and ends with the bus, device and function.
    std::array<cl_uchar, 24> place{1};
    place[21] = number;
    switch (what) {
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return reply(cl_device_pci_bus_info_khr{0, number, 0, 0});
    case CL_DEVICE_TOPOLOGY_AMD:
        return reply(place);
    case CL_DEVICE_UUID_KHR:
        return reply(std::array<cl_uchar, CL_UUID_SIZE_KHR>{number});
    default:
        return std::nullopt;
    }
}

/// Nothing where the real driver's answer stands.
std::optional<cl_int> posed_answer(const Machine& machine, cl_device_id device, cl_device_info what,
                                   const Reply& reply) {
    const Facts& facts = machine.facts;
    if (what == CL_DEVICE_TYPE && facts.is_gpu) {
        return reply(cl_device_type{CL_DEVICE_TYPE_GPU});
    }
    if (what == CL_DEVICE_PARTITION_MAX_SUB_DEVICES && facts.is_gpu) {
        return reply(cl_uint{0});
    }
    if (what == CL_DEVICE_NAME && !facts.device_name.empty()) {
        return reply.text(facts.device_name);
    }
    if (what == CL_DEVICE_VERSION && facts.is_version_1_2) {
        return reply.text("OpenCL 1.2 ");
    }
    if (what == CL_DEVICE_EXTENSIONS && !facts.more_extensions.empty()) {
        return reply.text(real_extensions(device) + " " + std::string(facts.more_extensions));
    }
    if (what == CL_DEVICE_SVM_CAPABILITIES && !facts.has_svm) {
        return facts.is_version_1_2 ? CL_INVALID_VALUE : reply(cl_device_svm_capabilities{0});
    }
    if (what == CL_DEVICE_IMAGE_SUPPORT) {
        return reply(cl_bool{CL_FALSE});
    }
    if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE) {
        return reply(cl_ulong{machine.largest_allocation(device)});
    }
    const auto card =
        facts.cards == Cards::Unsaid ? std::nullopt : posed_card(facts.cards, device, what, reply);
    return card ? card : posed_limit(facts, what, reply);
}

} // namespace
} // namespace strict

using namespace strict;

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* to,
                         size_t* size) {
    ENTER(clGetPlatformInfo, platform, what, room, to, size);
    const Facts& facts = call.machine.facts;
    if (what == CL_PLATFORM_NAME && !facts.platform.empty()) {
        return Reply{room, to, size}.text(facts.platform);
    }
    if (what == CL_PLATFORM_VERSION && facts.is_version_1_2) {
        return Reply{room, to, size}.text("OpenCL 1.2 ");
    }
    return REAL(clGetPlatformInfo)(platform, what, room, to, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* to,
                       size_t* size) {
    ENTER(clGetDeviceInfo, device, what, room, to, size);
    const auto posed = posed_answer(call.machine, device, what, {room, to, size});
    return posed ? *posed : REAL(clGetDeviceInfo)(device, what, room, to, size);
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property* properties,
                          cl_uint room, cl_device_id* parts, cl_uint* count) {
    ENTER(clCreateSubDevices, device, properties, room, parts, count);
    return call.machine.facts.is_gpu
               ? CL_INVALID_VALUE
               : REAL(clCreateSubDevices)(device, properties, room, parts, count);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info what, size_t room,
                          void* to, size_t* size) {
    ENTER(clGetKernelArgInfo, kernel, index, what, room, to, size);
    return call.machine.facts.has_argument_info
               ? REAL(clGetKernelArgInfo)(kernel, index, what, room, to, size)
               : CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info what, size_t room, void* to,
                                size_t* size) {
    ENTER(clGetKernelWorkGroupInfo, kernel, device, what, room, to, size);
    const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, what, room, to, size);
    const auto known = call.machine.kernels.find(kernel);
    if (status == CL_SUCCESS && what == CL_KERNEL_WORK_GROUP_SIZE && to != nullptr &&
        known != call.machine.kernels.end()) {
        auto& most = *static_cast<size_t*>(to);
        most = std::min(most, call.machine.largest_group_of(known->second));
    }
    return status;
}

// NOLINTEND(readability-identifier-naming)
