#include "platform/topology.hpp"

#include <clmulti/error.hpp>

#include "platform/discovery.hpp"
#include "platform/host.hpp"

#include <boost/algorithm/string/split.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <numeric>

namespace clmulti::detail {
namespace {

/// What is left for rows by value beside a rewritten kernel's other parameters.
std::size_t room_for_rows(std::size_t max_parameter_bytes) {
    constexpr std::size_t others = 384;
    constexpr std::size_t unit = 64;
    return (max_parameter_bytes - std::min(max_parameter_bytes, others)) / unit * unit;
}

OpenDevice open_device(const cl::Device& device, std::size_t index, Svm svm) {
    OpenDevice open;
    open.info = describe_device(device);
    open.info.index = index;
    open.info.has_svm &= svm == Svm::WherePresent;
    open.quirks = quirks_of(open.info);
    open.device = device;
    const auto sizes = query<CL_DEVICE_MAX_WORK_ITEM_SIZES>(device);
    std::copy_n(sizes.begin(), open.max_local.size(), open.max_local.begin());
    open.local_memory_bytes = saturated_size(query<CL_DEVICE_LOCAL_MEM_SIZE>(device));
    open.max_parameter_bytes = query<CL_DEVICE_MAX_PARAMETER_SIZE>(device);
    open.quirks.inline_row_bytes =
        std::min(open.quirks.inline_row_bytes, room_for_rows(open.max_parameter_bytes));
    open.max_constant_bytes = saturated_size(query<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(device));
    open.clock_mhz = query<CL_DEVICE_MAX_CLOCK_FREQUENCY>(device);
    return open;
}

/// One of the numbers in the option `text`.
std::size_t number_in(std::string_view term, std::string_view text) {
    constexpr int most_parts = 1024;
    int number = 0;
    if (!boost::conversion::try_lexical_convert(term, number) || number < 1 ||
        number > most_parts) {
        throw Error(fmt::format("sub_devices: expected a count such as 4, a ratio such as 3:1 or a "
                                "repeat such as x2, given '{}'",
                                text));
    }
    return static_cast<std::size_t>(number);
}

/// The relative sizes that `4` or `3:1` asks for.
std::vector<std::size_t> weights_in(std::string_view text) {
    std::vector<std::string> terms;
    boost::split(terms, text, [](char c) { return c == ':'; });
    std::vector<std::size_t> weights(terms.size());
    std::ranges::transform(terms, weights.begin(),
                           [&](const std::string& term) { return number_in(term, text); });
    return weights.size() == 1 ? std::vector<std::size_t>(weights.front(), 1) : weights;
}

std::vector<cl::Device> divide(const DeviceInfo& whole, std::string_view text) {
    cl::Device device(whole.native, true);
    if (text.starts_with('x')) {
        return {number_in(text.substr(1), text), device};
    }
    const std::vector<std::size_t> weights = weights_in(text.empty() ? "1" : text);
    if (weights.size() == 1) {
        return {device};
    }
    const std::size_t unit = whole.compute_units / std::reduce(weights.begin(), weights.end());
    std::vector<cl_device_partition_property> counts{CL_DEVICE_PARTITION_BY_COUNTS};
    for (const std::size_t weight : weights) {
        counts.push_back(static_cast<cl_device_partition_property>(weight * unit));
    }
    counts.insert(counts.end(), {CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0});
    std::vector<cl::Device> parts;
    check(unit == 0 ? CL_INVALID_DEVICE_PARTITION_COUNT
                    : device.createSubDevices(counts.data(), &parts),
          fmt::format("sub_devices: dividing {}, which has {} compute units, as '{}'", whole.name,
                      whole.compute_units, text));
    return parts;
}

void share_context(const std::vector<OpenDevice*>& members) {
    std::vector<cl_device_id> ids;
    ids.reserve(members.size());
    for (const OpenDevice* member : members) {
        if (std::ranges::count(ids, member->device()) == 0) {
            ids.push_back(member->device());
        }
    }
    const cl::Platform platform(query<CL_DEVICE_PLATFORM>(members.front()->device));
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform()), 0};
    const auto context =
        create<cl::Context>("clCreateContext", clCreateContext, properties.data(),
                            static_cast<cl_uint>(ids.size()), ids.data(), nullptr, nullptr);
    for (OpenDevice* member : members) {
        member->context = context;
    }
}

bool needs_own_context(const OpenDevice& open) {
    return open.info.has_svm && open.quirks.spreads_shared_svm;
}

/// Devices with equal keys share a context.
auto context_key(const OpenDevice& open, std::optional<bool> context_per_device) {
    const void* owner = cl::Platform(query<CL_DEVICE_PLATFORM>(open.device))();
    if (context_per_device.value_or(false)) {
        owner = &open;
    } else if (!context_per_device && needs_own_context(open)) {
        owner = open.device();
    }
    return std::pair(owner, open.quirks.shares_only_with_twins ? open.info.name : "");
}

/// Sets what depends on the other devices of each device's context.
Topology fitted_to_contexts(Topology topology) {
    for (OpenDevice& open : topology) {
        const std::vector<cl::Device> members = query<CL_CONTEXT_DEVICES>(open.context);
        open.max_allocation_bytes = SIZE_MAX;
        for (const cl::Device& member : members) {
            open.max_allocation_bytes =
                std::min(open.max_allocation_bytes,
                         saturated_size(query<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(member)));
        }
        open.forgoes_svm = needs_own_context(open) && members.size() > 1;
        open.info.has_svm &= !open.forgoes_svm;
    }
    return topology;
}

} // namespace

cl::CommandQueue create_queue(const OpenDevice& open, bool profiling) {
    const auto make = [&] {
        const cl_command_queue_properties properties = profiling ? CL_QUEUE_PROFILING_ENABLE : 0;
        return create<cl::CommandQueue>("clCreateCommandQueue", clCreateCommandQueue,
                                        open.context(), open.device(), properties);
    };
    // Nothing tells whether this thread is ending, but a new one is not.
    return open.quirks.queues_need_thread_locals ? std::async(std::launch::async, make).get()
                                                 : make();
}

DeviceIndex device_in(const Topology& topology, cl_context context, std::string_view call) {
    const auto found =
        std::ranges::find(topology, context, [](const OpenDevice& open) { return open.context(); });
    if (found == topology.end()) {
        throw Error(fmt::format("{}: expected a context of this Runtime, given another. Make the "
                                "Runtime on your context, or use Device::native_context()",
                                call));
    }
    return device_at(static_cast<std::size_t>(found - topology.begin()));
}

Topology open_devices(const TopologyRequest& request, Svm svm) {
    Topology topology;
    for (const DeviceInfo& whole : select_devices(request.selection)) {
        const std::vector<cl::Device> parts = divide(whole, request.sub_devices);
        for (const cl::Device& part : parts) {
            topology.push_back(open_device(part, whole.index, svm));
            topology.back().info.memory_bytes /= parts.size();
        }
    }
    std::map<std::pair<const void*, std::string>, std::vector<OpenDevice*>> groups;
    for (OpenDevice& open : topology) {
        groups[context_key(open, request.context_per_device)].push_back(&open);
    }
    for (const auto& [key, members] : groups) {
        share_context(members);
    }
    return fitted_to_contexts(std::move(topology));
}

Topology open_devices(cl_context context, Numbering numbering, Svm svm) {
    if (context == nullptr) {
        throw Error("Runtime: expected an OpenCL context, given a null one");
    }
    const cl::Context shared(context, true);
    const auto all = numbering == Numbering::AsListed ? list_devices() : std::vector<DeviceInfo>();
    Topology topology;
    for (const cl::Device& device : query<CL_CONTEXT_DEVICES>(shared)) {
        const auto listed = std::ranges::find(all, device(), &DeviceInfo::native);
        topology.push_back(open_device(device, listed == all.end() ? 0 : listed->index, svm));
        topology.back().context = shared;
    }
    return fitted_to_contexts(std::move(topology));
}

} // namespace clmulti::detail
