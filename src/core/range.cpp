// The checks on a launch's range, and the choice of a local size.
#include "common/arithmetic.hpp"
#include "common/table.hpp"
#include "core/launch/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace clmulti::detail {
namespace {

using Limits = KernelHandle::Limits;

/// Small enough that sums of sizes cannot wrap. With 64 bits it is more than a device runs in a
/// day.
constexpr int work_item_bits = sizeof(std::size_t) == 8 ? 56 : 31;
constexpr std::size_t most_work_items = std::size_t{1} << work_item_bits;

std::string spelled(const Range::Sizes& sizes, const Range& range) {
    return fmt::to_string(fmt::join(sizes.begin(), sizes.begin() + range.dimensions(), " x "));
}

[[gnu::noinline]] void check_extent(const KernelHandle& kernel, const Range& range) {
    double items = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t size = range.global_size()[axis];
        const std::size_t offset = range.global_offset()[axis];
        items *= static_cast<double>(size);
        if (size > most_work_items || items > static_cast<double>(most_work_items) ||
            offset > SIZE_MAX - size) {
            refuse_launch(
                kernel,
                fmt::format("a range of at most 2^{} work-items whose ids do not overflow",
                            work_item_bits),
                fmt::format("{} at offset {}", spelled(range.global_size(), range),
                            spelled(range.global_offset(), range)));
        }
        if (axis >= range.dimensions() && offset != 0) {
            refuse_launch(
                kernel,
                fmt::format("an offset in {} dimensions, like the range", range.dimensions()),
                fmt::format("one in {}", axis + 1));
        }
    }
}

[[gnu::noinline]] void check_local(const KernelHandle& kernel, const Range& range,
                                   const Limits& limits) {
    const Range::Sizes& local = range.local_size();
    const auto given = [&] { return fmt::format("the local size {}", fmt::join(local, " x ")); };
    if (const auto& required = kernel.signature().required_local; required && local != *required) {
        refuse_launch(kernel,
                      fmt::format("its reqd_work_group_size, {}", fmt::join(*required, " x ")),
                      given());
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (local[axis] == 0 || local[axis] > limits.local[axis]) {
            refuse_launch(kernel,
                          fmt::format("local sizes from 1 to {}", fmt::join(limits.local, " x ")),
                          given());
        }
        if (local[axis] != 1 && range.global_size()[axis] % local[axis] != 0) {
            refuse_launch(kernel,
                          fmt::format("a local size that divides the global size {}",
                                      spelled(range.global_size(), range)),
                          given() + (axis < range.dimensions()
                                         ? "; round_up(), called after local(), pads the range"
                                         : ", which has more dimensions"));
        }
    }
    if (volume_of(local) > limits.group_size) {
        refuse_launch(kernel, fmt::format("at most {} work-items in a group", limits.group_size),
                      given());
    }
}

/// It depends on the range and the kernel alone, and so is the same wherever the launch runs.
Range::Sizes chosen_local(const Range& range, const Limits& limits) {
    Range::Sizes local{1, 1, 1};
    std::size_t room = std::min(limits.group_size, usual_group_size);
    for (std::size_t axis = 0; axis < range.dimensions(); ++axis) {
        const std::size_t size = range.global_size()[axis];
        const bool is_last = axis + 1 == range.dimensions();
        local[axis] = std::min({room, limits.local[axis], is_last ? room : usual_group_width,
                                std::max<std::size_t>(size, 1)});
        while (size % local[axis] != 0) {
            --local[axis];
        }
        room /= local[axis];
    }
    return local;
}

} // namespace

void settle_range(const KernelHandle& kernel, Range& range, std::optional<DeviceIndex> device) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& offset = range.global_offset();
    bool needs_local = kernel.state->fixes_groups();
    // Sizes that pass this quick test have a product within the limit.
    if (((size[0] | offset[0]) >> (work_item_bits - 24) | (size[1] | size[2]) >> 12 | offset[1] |
         offset[2]) != 0) {
        check_extent(kernel, range);
        // Left to choose the local size, some drivers silently keep 32 bits of each global size.
        needs_local |= std::uint64_t{size[0] | size[1] | size[2]} >> 32 != 0;
    }
    const std::optional<Range::Sizes>& required = kernel.signature().required_local;
    const bool must_check = range.has_local() || required;
    if (!range.has_local() && needs_local) {
        const Range::Sizes local = required ? *required : chosen_local(range, kernel.limits);
        range = range.local(local[0], local[1], local[2]);
    }
    if (must_check) {
        check_local(kernel, range, kernel.limits_on(device));
    }
}

} // namespace clmulti::detail
