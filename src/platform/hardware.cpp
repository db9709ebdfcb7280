#include "platform/hardware.hpp"

#include "platform/discovery.hpp"

#include <tuple>

namespace clmulti::detail {
namespace {

/// A query that an extension adds. Older headers lack their names.
template <class Value> struct ExtensionQuery {
    const char* extension;
    cl_device_info name;

    std::optional<Value> operator()(const DeviceInfo& device) const {
        Value value{};
        const bool is_given =
            has_extension(device, extension) &&
            clGetDeviceInfo(device.native, name, sizeof value, &value, nullptr) == CL_SUCCESS;
        return is_given ? std::optional(value) : std::nullopt;
    }
};

struct AmdTopology {
    static constexpr cl_uint pci_express = 1;

    cl_uint type;
    std::array<cl_uchar, 17> unused;
    cl_uchar bus;
    cl_uchar device;
    cl_uchar function;
};

constexpr ExtensionQuery<Uuid> khr_uuid{"cl_khr_device_uuid", 0x106A};
constexpr ExtensionQuery<std::array<cl_uint, 4>> khr_pci{"cl_khr_pci_bus_info", 0x410F};
constexpr ExtensionQuery<AmdTopology> amd_topology{"cl_amd_device_attribute_query", 0x4037};

std::optional<PciAddress> pci_address_of(const DeviceInfo& info) {
    if (const auto parts = khr_pci(info)) {
        const auto [domain, bus, device, function] = *parts;
        return PciAddress{domain, bus, device, function};
    }
    if (const auto place = amd_topology(info); place && place->type == AmdTopology::pci_express) {
        return PciAddress{std::nullopt, place->bus, place->device, place->function};
    }
    return std::nullopt;
}

} // namespace

Hardware hardware_of(const DeviceInfo& device) {
    const std::optional<Uuid> uuid = khr_uuid(device);
    // A driver that has no UUID for a device may give zeros.
    return {pci_address_of(device), uuid == Uuid{} ? std::nullopt : uuid};
}

std::optional<bool> is_same(const Hardware& a, const Hardware& b) {
    if (a.pci && b.pci) {
        return std::tie(a.pci->bus, a.pci->device, a.pci->function) ==
                   std::tie(b.pci->bus, b.pci->device, b.pci->function) &&
               (!a.pci->domain || !b.pci->domain || a.pci->domain == b.pci->domain);
    }
    return a.uuid && b.uuid ? std::optional(a.uuid == b.uuid) : std::nullopt;
}

} // namespace clmulti::detail
