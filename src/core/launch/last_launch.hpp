// The quickest way through for a launch that is like its kernel's last one on this thread.
#pragma once

#include "core/launch/launch.hpp"

namespace clmulti::detail {

class LastLaunch {
public:
    /// Each thread has one for each of a few kernels.
    static LastLaunch& of(const KernelHandle& kernel) {
        constinit thread_local std::array<LastLaunch, 16> launches{};
        return launches[kernel.number % launches.size()];
    }

    /// Begins a launch: gives its range as settle_range() leaves it.
    const Range& settle(const KernelHandle& kernel, const Range& range,
                        std::optional<DeviceIndex> device) {
        if (kernel_ != kernel.number || device_ != device.value_or(the_host) || !is_given(range)) {
            kernel_ = 0;
            settled_ = given_ = range;
            settle_range(kernel, settled_, device);
            kernel_ = kernel.number;
            device_ = device.value_or(the_host);
            touched.forget();
        }
        return settled_;
    }

    /// By a launch over the range that was settled last. It has no rectangles, which Sweeps must
    /// see.
    Touched touched;

private:
    /// Range's own comparison calls memcmp(), which takes twice as long.
    bool is_given(const Range& other) const {
        const auto same = [](const Range::Sizes& a, const Range::Sizes& b) {
            return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
        };
        return same(given_.global_size(), other.global_size()) &&
               same(given_.global_offset(), other.global_offset()) &&
               given_.dimensions() == other.dimensions() &&
               given_.has_local() == other.has_local() &&
               (!other.has_local() || same(given_.local_size(), other.local_size()));
    }

    std::uint64_t kernel_ = 0;
    DeviceIndex device_ = the_host;
    Range given_;
    Range settled_;
};

} // namespace clmulti::detail
