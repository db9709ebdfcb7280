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
        if (kernel_ != kernel.number || device_ != device.value_or(the_host) ||
            !is_same_range(given_, range)) {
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
    /// Where TouchedBefore found the last launch that `touched` did not do for.
    const Touched* found = nullptr;

private:
    std::uint64_t kernel_ = 0;
    DeviceIndex device_ = the_host;
    Range given_;
    Range settled_;
};

} // namespace clmulti::detail
