#include "probe/measure/transfers.hpp"

#include "probe/measure/activity.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace clmulti::probe {
namespace {

constexpr double longest_companion_ms = 100;

Activity repeated(const Activity& activity, int times) {
    return {activity.queue, [activity = activity, times] {
                for (int i = 0; i < times; ++i) {
                    activity.enqueue();
                }
            }};
}

/// Without its own flag, Intel's driver takes such a buffer from a discrete card's memory.
cl_mem_flags pinning_flags(const cl::Device& device) {
    constexpr cl_mem_flags force_host_memory = 1U << 20U;
    const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
    const bool has_flag = extensions.find("cl_intel_mem_force_host_memory") != std::string::npos;
    return CL_MEM_ALLOC_HOST_PTR | (has_flag ? force_host_memory : 0);
}

} // namespace

PinnedMemory::PinnedMemory(const Spinner& spinner, std::size_t bytes)
    : queue_(spinner.queue()),
      buffer_(spinner.session().context,
              CL_MEM_READ_WRITE | pinning_flags(spinner.session().device), bytes),
      words_(static_cast<cl_uint*>(
                 queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)),
             bytes / sizeof(cl_uint)) {}

PinnedMemory::~PinnedMemory() {
    clEnqueueUnmapMemObject(queue_(), buffer_(), words_.data(), 0, nullptr, nullptr);
    clFinish(queue_());
}

std::size_t transfer_bytes(const DeviceInfo& device) {
    const std::size_t wanted = std::size_t{device.kind == DeviceKind::Gpu ? 64U : 16U} << 20;
    return std::min(wanted, std::bit_floor(device.memory_bytes / 16));
}

void write_pattern(std::span<cl_uint> words) { std::iota(words.begin(), words.end(), 1U); }

void check_pattern(std::span<const cl_uint> words) {
    cl_uint expected = 0;
    if (!std::ranges::all_of(words, [&](cl_uint word) { return word == ++expected; })) {
        throw std::runtime_error("a copy changed the data");
    }
}

Transfers measure_transfers(Spinner& spinner, const DeviceInfo& device) {
    const std::size_t bytes = transfer_bytes(device);
    const raw::Queues queues(spinner.session(), 2);
    const cl::Buffer near_buffer(spinner.session().context, CL_MEM_READ_WRITE, bytes);
    const cl::Buffer far_buffer(spinner.session().context, CL_MEM_READ_WRITE, bytes);
    const auto upload = [&](const cl::Buffer& to, std::span<cl_uint> from) {
        return Activity{queues[0], [&queues, &to, from, bytes] {
                            queues[0].enqueueWriteBuffer(to, CL_FALSE, 0, bytes, from.data());
                        }};
    };
    const auto download = [&](const cl::Buffer& from, std::span<cl_uint> to) {
        return Activity{queues[1], [&queues, &from, to, bytes] {
                            queues[1].enqueueReadBuffer(from, CL_FALSE, 0, bytes, to.data());
                        }};
    };
    const auto round_trip_ms = [&](const cl::Buffer& buffer, std::span<cl_uint> host) {
        write_pattern(host);
        const double up = median(sample(timed({upload(buffer, host)}), {.budget_ms = 100}));
        std::ranges::fill(host, 0);
        const double down = median(sample(timed({download(buffer, host)}), {.budget_ms = 100}));
        check_pattern(host);
        return std::pair(up, down);
    };

    std::vector<cl_uint> pageable(bytes / sizeof(cl_uint));
    const PinnedMemory outgoing(spinner, bytes);
    const PinnedMemory incoming(spinner, bytes);
    const auto [pageable_up, pageable_down] = round_trip_ms(far_buffer, pageable);
    const auto [pinned_up, pinned_down] = round_trip_ms(near_buffer, outgoing.words());

    const double length = std::max({spinner.kernel_ms(), pinned_up, pinned_down});
    const auto times = [&](double ms) { return static_cast<int>(std::lround(length / ms)); };
    const Activity uploads = repeated(upload(near_buffer, outgoing.words()), times(pinned_up));
    const Activity downloads = repeated(download(far_buffer, incoming.words()), times(pinned_down));
    const double kernel_ms = std::min(times(pinned_up) * pinned_up, longest_companion_ms);
    const Activity kernel{spinner.queue(), [&] { spinner.enqueue_own(kernel_ms); }};

    const Transfers result{bytes,
                           gigabytes_per_second(bytes, pageable_up),
                           gigabytes_per_second(bytes, pageable_down),
                           gigabytes_per_second(bytes, pinned_up),
                           gigabytes_per_second(bytes, pinned_down),
                           overlap_of({kernel, uploads}),
                           overlap_of({uploads, downloads})};
    check_pattern(incoming.words());
    return result;
}

} // namespace clmulti::probe
