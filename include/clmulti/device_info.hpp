// The devices of this machine, without starting a Runtime.
#pragma once

#include <clmulti/export.hpp>
#include <clmulti/native.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clmulti {

enum class DeviceKind : std::uint8_t { Gpu, Accelerator, Cpu, Simulator };

struct DeviceInfo {
    /// The position in list_devices(). Sub-devices have their parent's.
    std::size_t index = 0;
    std::string name;
    std::string vendor;
    std::string platform;
    /// The OpenCL version that the device reports.
    std::string version;
    std::string driver_version;
    DeviceKind kind = DeviceKind::Cpu;
    std::size_t compute_units = 0;
    std::size_t memory_bytes = 0;
    /// Coarse-grained shared virtual memory, which batching needs.
    bool has_svm = false;
    std::vector<std::string> extensions;
    _cl_device_id* native = nullptr;
};

/// Every device of every platform, ordered by kind and platform name so that indices do not depend
/// on the loader. Throws, with advice on what to install, when there is none.
CLMULTI_API std::vector<DeviceInfo> list_devices();

/// The devices that Options::devices = `selection` gives. An empty selection is the default choice.
CLMULTI_API std::vector<DeviceInfo> select_devices(std::string_view selection);

/// The devices of a Runtime whose options name none: those of CLMULTI_DEVICES, or the default
/// choice.
CLMULTI_API std::vector<DeviceInfo> select_devices();

} // namespace clmulti
