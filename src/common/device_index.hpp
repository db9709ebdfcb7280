// The position of a device among a runtime's devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace clmulti::detail {

enum class DeviceIndex : std::uint16_t {};

/// Stands for the host where data or work may be on either.
inline constexpr DeviceIndex the_host{0xffff};

constexpr std::size_t to_size(DeviceIndex device) { return static_cast<std::size_t>(device); }
constexpr DeviceIndex device_at(std::size_t position) { return static_cast<DeviceIndex>(position); }

/// One value for each device.
template <class T> class PerDevice : public std::vector<T> {
public:
    using std::vector<T>::vector;
    T& operator[](DeviceIndex device) { return this->data()[to_size(device)]; }
    const T& operator[](DeviceIndex device) const { return this->data()[to_size(device)]; }
};

} // namespace clmulti::detail
