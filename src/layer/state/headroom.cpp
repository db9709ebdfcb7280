#include "layer/state/headroom.hpp"

#include "common/arithmetic.hpp"

#include <algorithm>
#include <future>

namespace clmulti::detail::layer {
namespace {

/// The margin grows with what is taken, so that trials stay few.
constexpr std::size_t least_margin = 64 * mib;
constexpr std::size_t largest_margin = 1024 * mib;
/// For the core's first slab, its tables and its kernels.
constexpr std::size_t bytes_of_core = 64 * mib;
/// Each slab is twice as large as the last, up to this, and may be allocated for a single shadow.
constexpr std::size_t largest_next_slab = 256 * mib;

/// A host's memory is not reserved by allocating it, so a trial would tell nothing.
bool has_own_memory(const cl::Device& device) {
    return (query<CL_DEVICE_TYPE>(device) & CL_DEVICE_TYPE_CPU) == 0;
}

/// Some drivers refuse a buffer that is too large for any one device of its context.
std::size_t largest_buffer_of(const cl::Context& context) {
    cl_ulong largest = SIZE_MAX;
    for (const cl::Device& device : query<CL_CONTEXT_DEVICES>(context)) {
        largest = std::min(largest, query<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device));
    }
    return static_cast<std::size_t>(largest);
}

/// Throws if the driver refuses.
void allocate_briefly(const cl::Context& context, const cl::Device& device, std::size_t bytes) {
    const std::size_t largest = largest_buffer_of(context);
    const auto queue = create<cl::CommandQueue>("clCreateCommandQueue", clCreateCommandQueue,
                                                context(), device(), 0U);
    std::vector<cl::Buffer> parts;
    cl_int status = CL_SUCCESS;
    for (std::size_t done = 0; done < bytes; done += largest) {
        parts.push_back(create_buffer(context, std::min(largest, bytes - done)));
    }
    for (const cl::Buffer& part : parts) {
        const cl_uchar zero = 0;
        status = status != CL_SUCCESS ? status
                                      : clEnqueueFillBuffer(queue(), part(), &zero, sizeof zero, 0,
                                                            sizeof zero, 0, nullptr, nullptr);
    }
    check(clFinish(queue()), "clFinish");
    check(status, "clEnqueueFillBuffer");
}

} // namespace

bool Headroom::is_in_doubt(std::size_t more) {
    if (taken + more <= least_proven) {
        return false;
    }
    least_proven = SIZE_MAX;
    return true;
}

bool Headroom::is_enough(std::size_t more) {
    has_been_asked_ = true;
    const std::scoped_lock lock(mutex_);
    if (const std::size_t wanted = taken + more; !has_failed_ && wanted >= proven_) {
        const std::size_t margin = std::clamp(wanted / 4, least_margin, largest_margin);
        const std::size_t next_slab = std::min(2 * peak_shadow_bytes_ + margin, largest_next_slab);
        has_failed_ = !can_allocate(unused + more + margin + next_slab + bytes_of_core);
        proven_ = has_failed_ ? 0 : wanted + margin;
    }
    for (std::size_t least = least_proven;
         proven_ < least && !least_proven.compare_exchange_weak(least, proven_);) {
    }
    return !has_failed_;
}

bool Headroom::add_shadow(std::size_t bytes) {
    const std::size_t total = shadow_bytes_ + bytes;
    if (total > peak_shadow_bytes_) {
        if (!is_enough(total - peak_shadow_bytes_)) {
            return false;
        }
        taken += total - peak_shadow_bytes_.exchange(total);
    }
    shadow_bytes_ += bytes;
    return true;
}

bool Headroom::can_allocate(std::size_t bytes) const {
    try {
        const cl::Context context(context_, true);
        for (const cl::Device& device : query<CL_CONTEXT_DEVICES>(context)) {
            if (!has_own_memory(device)) {
                continue;
            }
            // A trial must not itself fill the device.
            if (bytes > query<CL_DEVICE_GLOBAL_MEM_SIZE>(device) / 2) {
                return false;
            }
            // Some drivers cannot make a queue on a thread that is ending, as this one may be.
            std::async(std::launch::async, allocate_briefly, context, device, bytes).get();
        }
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

} // namespace clmulti::detail::layer
