#include "support/rig.hpp"

#include "common.cl.hpp"
#include "support/opencl.hpp"

#if defined(_WIN32)
#include <windows.h>
#endif

#include <algorithm>
#include <cstdlib>

namespace support {
namespace {

using clmulti::DeviceInfo;
using clmulti::DeviceKind;
using clmulti::Options;

std::optional<Options> paired_with_another(bool same_platform) {
    const DeviceInfo first = first_device();
    for (const DeviceInfo& other : clmulti::list_devices()) {
        if (other.index != first.index && (other.platform == first.platform) == same_platform) {
            return Options{.devices =
                               std::to_string(first.index) + "," + std::to_string(other.index)};
        }
    }
    return std::nullopt;
}

} // namespace

Rig::Rig(clmulti::Runtime runtime) : rt(std::move(runtime)), program(rt.build(kernels::common)) {}

bool Rig::prepare() const {
    return std::ranges::all_of(
        std::array{add, fold, offset_copy, group_sum, add_in_plane, add_from_list},
        &clmulti::Kernel::prepare);
}

Values stencil_of(std::span<const std::uint32_t> x, std::size_t width) {
    Values y(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
        y[i] = 3 * x[i] + (i >= width ? x[i - width] : 0) +
               (i + 2 * width < x.size() ? x[i + 2 * width] : 0);
    }
    return y;
}

Values ramp(std::size_t count, std::uint32_t first, std::uint32_t step) {
    Values values(count);
    for (std::uint32_t& value : values) {
        value = first;
        first += step;
    }
    return values;
}

DeviceInfo first_device() {
    const char* selection = std::getenv("CLMULTI_DEVICES");
    return clmulti::select_devices(selection == nullptr ? "" : selection).front();
}

Options one_device() { return {.devices = std::to_string(first_device().index)}; }

bool has_halves(const DeviceInfo& device) {
    cl_uint most_parts = 0;
    std::array<cl_device_partition_property, 8> ways{};
    clGetDeviceInfo(device.native, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof most_parts,
                    &most_parts, nullptr);
    clGetDeviceInfo(device.native, CL_DEVICE_PARTITION_PROPERTIES, sizeof ways, ways.data(),
                    nullptr);
    return device.compute_units >= 2 && most_parts >= 2 &&
           std::ranges::count(ways, CL_DEVICE_PARTITION_BY_COUNTS) > 0;
}

Options several_devices() {
    if (auto twins = paired_with_another(true)) {
        return *twins;
    }
    Options options = one_device();
    options.sub_devices = has_halves(first_device()) ? "2" : "x2";
    return options;
}

std::optional<Options> two_vendors() { return paired_with_another(false); }

bool is_under_wine() {
#if defined(_WIN32)
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != nullptr;
#else
    return false;
#endif
}

bool on_simulator() {
    static const bool simulated = first_device().kind == DeviceKind::Simulator;
    return simulated;
}

std::size_t scaled(std::size_t full, std::size_t small) { return on_simulator() ? small : full; }

} // namespace support
