#include "probe/measure/together.hpp"

#include "probe/measure/activity.hpp"
#include "probe/measure/bandwidth.hpp"
#include "probe/measure/transfers.hpp"

namespace clmulti::probe {
namespace {

struct Member {
    DeviceInfo device;
    Spinner spinner;
};

using Members = std::vector<Member>;

cl_platform_id platform_of(const DeviceInfo& device) {
    return cl::Platform(cl::Device(device.native, true).getInfo<CL_DEVICE_PLATFORM>())();
}

Members in_one_context(const Members& apart) {
    std::vector<cl::Device> handles;
    for (const Member& member : apart) {
        handles.push_back(member.spinner.session().device);
    }
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(platform_of(apart.front().device)), 0};
    const cl::Context context(handles, properties.data());
    Members members;
    for (std::size_t i = 0; i < apart.size(); ++i) {
        members.push_back({apart[i].device, Spinner({handles[i], context}, apart[i].device.kind)});
    }
    return members;
}

DeviceGroup run_group(Members& members, bool one_context) {
    DeviceGroup group;
    group.one_context = one_context;
    double kernel_ms = 0;
    std::vector<Activity> kernels;
    for (Member& member : members) {
        group.devices.push_back(member.device.index);
        kernel_ms = std::max(kernel_ms, member.spinner.kernel_ms());
        kernels.push_back({member.spinner.queue(), [&] { member.spinner.enqueue_own(kernel_ms); }});
    }
    group.overlap = overlap_of(kernels);
    return group;
}

Link measure_link(const Member& from, const Member& to, bool one_context) {
    const std::size_t bytes = std::min(transfer_bytes(from.device), transfer_bytes(to.device));
    const cl::CommandQueue& sender = from.spinner.queue();
    const cl::CommandQueue& receiver = to.spinner.queue();
    const cl::Buffer source(from.spinner.session().context, CL_MEM_READ_WRITE, bytes);
    const cl::Buffer target(to.spinner.session().context, CL_MEM_READ_WRITE, bytes);
    // Pinned for the device that comes first, which is the GPU where one of them is.
    const PinnedMemory staging((from.device.index < to.device.index ? from : to).spinner, bytes);
    void* host = staging.words().data();
    write_pattern(staging.words());

    const auto copy = [&] {
        if (one_context) {
            receiver.enqueueCopyBuffer(source, target, 0, 0, bytes);
        } else {
            sender.enqueueReadBuffer(source, CL_TRUE, 0, bytes, host);
            receiver.enqueueWriteBuffer(target, CL_FALSE, 0, bytes, host);
        }
        receiver.finish();
    };
    const auto fresh_copy = [&] {
        // Written anew, or the driver would keep the last round's copy on the receiver.
        sender.enqueueWriteBuffer(source, CL_FALSE, 0, bytes, host);
        sender.finish();
        return time_ms(copy);
    };
    const double ms = median(sample(fresh_copy, {.most = 5, .budget_ms = 50}));
    std::ranges::fill(staging.words(), 0);
    receiver.enqueueReadBuffer(target, CL_TRUE, 0, bytes, host);
    check_pattern(staging.words());
    return {from.device.index, to.device.index, one_context, gigabytes_per_second(bytes, ms)};
}

void add_links(const Members& members, bool one_context, std::vector<Link>& links) {
    for (const Member& from : members) {
        for (const Member& to : members) {
            if (&from != &to) {
                links.push_back(measure_link(from, to, one_context));
            }
        }
    }
}

} // namespace

void measure_together(const std::vector<DeviceInfo>& devices, Together& result,
                      const std::function<void(const std::string&)>& announce) {
    announce("running the devices in a context each");
    Members all;
    for (const DeviceInfo& device : devices) {
        all.push_back({device, Spinner(raw::open(device), device.kind)});
    }
    result.groups.push_back(run_group(all, false));
    announce("copying between devices through the host");
    add_links(all, false, result.links);

    // A context cannot span platforms.
    for (auto first = all.begin(); first != all.end();) {
        const auto last = std::find_if(first, all.end(), [&](const Member& member) {
            return platform_of(member.device) != platform_of(first->device);
        });
        Members apart(first, last);
        first = last;
        if (apart.size() < 2) {
            continue;
        }
        announce("running the devices of a platform in one context");
        if (apart.size() < all.size()) {
            result.groups.push_back(run_group(apart, false));
        }
        Members shared = in_one_context(apart);
        result.groups.push_back(run_group(shared, true));
        announce("copying between devices in one context");
        add_links(shared, true, result.links);
        announce("timing kernels on memory of each kind of context");
        for (std::size_t i = 0; i < apart.size(); ++i) {
            result.bandwidths.push_back(
                measure_bandwidth(apart[i].spinner, apart[i].device, false));
            result.bandwidths.push_back(
                measure_bandwidth(shared[i].spinner, shared[i].device, true));
        }
    }
}

} // namespace clmulti::probe
