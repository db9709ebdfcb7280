// A runtime's devices, with their contexts.
#pragma once

#include <clmulti/device_info.hpp>
#include <clmulti/range.hpp>

#include "common/device_index.hpp"
#include "platform/opencl.hpp"
#include "platform/quirks.hpp"

#include <optional>
#include <string_view>

namespace clmulti::detail {

struct OpenDevice {
    DeviceInfo info;
    Quirks quirks;
    cl::Device device;
    /// Devices that share a context hold equal handles.
    cl::Context context;
    Range::Sizes max_local{};
    std::size_t local_memory_bytes = 0;
    /// The least among the devices of its context, each of which must be able to hold any buffer.
    std::size_t max_allocation_bytes = 0;
    std::size_t max_parameter_bytes = 0;
    std::size_t max_constant_bytes = 0;
    std::size_t clock_mhz = 0;
    /// The device has SVM, but its context would not keep that in the device's own memory. So
    /// `info.has_svm` has been cleared.
    bool forgoes_svm = false;
};

/// An in-order queue.
cl::CommandQueue create_queue(const OpenDevice& open, bool profiling);

using Topology = PerDevice<OpenDevice>;

inline bool any_single_threaded(const Topology& topology) {
    return std::ranges::any_of(topology,
                               [](const auto& each) { return each.quirks.single_threaded; });
}

/// The first device of the context. Throws, naming `call`, when there is none.
DeviceIndex device_in(const Topology& topology, cl_context context, std::string_view call);

struct TopologyRequest {
    std::string_view selection{};
    /// As Options::sub_devices; empty leaves devices whole.
    std::string_view sub_devices{};
    /// Unset, devices share a context wherever that keeps data in each one's own memory.
    std::optional<bool> context_per_device{};
};

/// With `Unused`, the devices are opened as if they had no shared virtual memory.
enum class Svm : std::uint8_t { WherePresent, Unused };

/// Selects devices and makes one context for each platform, or for each device.
Topology open_devices(const TopologyRequest& request, Svm svm = Svm::WherePresent);

/// Finding a device's DeviceInfo::index starts every platform. Without it, each index is 0.
enum class Numbering : std::uint8_t { AsListed, None };

/// The devices of a user's context.
Topology open_devices(cl_context context, Numbering numbering, Svm svm);

} // namespace clmulti::detail
