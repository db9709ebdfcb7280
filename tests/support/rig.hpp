// A runtime with the common kernels, and the devices that tests can have.
#pragma once

#include <clmulti/clmulti.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace support {

using Values = std::vector<std::uint32_t>;
using Words = clmulti::Buffer<std::uint32_t>;

/// Has a member for each kernel of common.cl.
struct Rig {
    explicit Rig(const clmulti::Options& options = {}) : Rig(clmulti::Runtime(options)) {}
    explicit Rig(clmulti::Runtime runtime);

    Words zeros(std::size_t count) const { return rt.buffer<std::uint32_t>(count); }
    /// Waits for the batched forms; false when a kernel has none.
    bool prepare() const;

    clmulti::Runtime rt;
    clmulti::Program program;
    clmulti::Kernel add = program.kernel("add");
    clmulti::Kernel fold = program.kernel("fold");
    clmulti::Kernel offset_copy = program.kernel("offset_copy");
    clmulti::Kernel slow_copy = program.kernel("slow_copy");
    clmulti::Kernel group_sum = program.kernel("group_sum");
    clmulti::Kernel stencil = program.kernel("stencil");
    clmulti::Kernel summarise = program.kernel("summarise");
    clmulti::Kernel add_in_plane = program.kernel("add_in_plane");
    clmulti::Kernel add_from_list = program.kernel("add_from_list");
    clmulti::Kernel add_extent = program.kernel("add_extent");
    clmulti::Kernel fold_by_macro = program.kernel("fold_by_macro");
};

/// What the `stencil` kernel computes.
Values stencil_of(std::span<const std::uint32_t> x, std::size_t width);

/// `first`, `first + step`, and so on.
Values ramp(std::size_t count, std::uint32_t first = 0, std::uint32_t step = 1);

/// The first of the devices that the environment selects.
clmulti::DeviceInfo first_device();
clmulti::Options one_device();
/// Whether the driver can divide it in two. Not every CPU's can.
bool has_halves(const clmulti::DeviceInfo& device);
/// The first device and at least one more: a twin, else its own halves, else itself again.
clmulti::Options several_devices();
/// That device and one of another platform.
std::optional<clmulti::Options> two_vendors();

/// Whether this is a Windows program that Wine runs, with a driver of Linux behind it.
bool is_under_wine();

/// Whether the first device is a simulator, such as Oclgrind.
bool on_simulator();
/// `full`, or `small` on a simulator.
std::size_t scaled(std::size_t full, std::size_t small);

} // namespace support
