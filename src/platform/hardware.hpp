// What tells one GPU from another, whichever driver lists it.
#pragma once

#include <clmulti/device_info.hpp>

#include <array>
#include <optional>

namespace clmulti::detail {

struct PciAddress {
    /// AMD's driver does not give it.
    std::optional<std::uint32_t> domain;
    std::uint32_t bus = 0;
    std::uint32_t device = 0;
    std::uint32_t function = 0;
};

using Uuid = std::array<unsigned char, 16>;

/// Each part is missing if the driver does not give it.
struct Hardware {
    std::optional<PciAddress> pci{};
    std::optional<Uuid> uuid{};
};

Hardware hardware_of(const DeviceInfo& device);

/// Nothing if they have no part in common. The PCI address comes first, because two drivers may
/// make up different UUIDs for one GPU.
std::optional<bool> is_same(const Hardware& a, const Hardware& b);

} // namespace clmulti::detail
