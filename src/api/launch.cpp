#include "api/launch.hpp"

#include "common/batch_row.hpp"

#include <fmt/format.h>

namespace clmulti {
namespace detail {
namespace {

using Limits = KernelHandle::Limits;

/// Far more than any device runs in a day, and small enough that sums of sizes cannot wrap.
constexpr std::size_t most_work_items = std::size_t{1} << 56;

const Limits& limits_on(const KernelHandle& kernel, std::optional<DeviceIndex> device) {
    return device ? kernel.limits_by_device[*device] : kernel.limits;
}

std::string spelled(const Range::Sizes& sizes, const Range& range) {
    return fmt::to_string(fmt::join(sizes.begin(), sizes.begin() + range.dimensions(), " x "));
}

[[noreturn, gnu::noinline]] void refuse_range(const KernelHandle& kernel, std::string_view expected,
                                              std::string_view given) {
    throw Error(fmt::format("kernel '{}': expected {}, given {}", kernel.state->signature.name,
                            expected, given));
}

[[gnu::noinline]] void check_extent(const KernelHandle& kernel, const Range& range) {
    double items = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t size = range.global_size()[axis];
        const std::size_t offset = range.global_offset()[axis];
        items *= static_cast<double>(size);
        if (size > most_work_items || items > static_cast<double>(most_work_items) ||
            offset > SIZE_MAX - size) {
            refuse_range(kernel, "a range of at most 2^56 work-items whose ids do not overflow",
                         fmt::format("{} at offset {}", spelled(range.global_size(), range),
                                     spelled(range.global_offset(), range)));
        }
        if (axis >= range.dimensions() && offset != 0) {
            refuse_range(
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
    if (const auto& required = kernel.state->signature.required_local;
        required && local != *required) {
        refuse_range(kernel,
                     fmt::format("its reqd_work_group_size, {}", fmt::join(*required, " x ")),
                     given());
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (local[axis] == 0 || local[axis] > limits.local[axis]) {
            refuse_range(kernel,
                         fmt::format("local sizes from 1 to {}", fmt::join(limits.local, " x ")),
                         given());
        }
        if (local[axis] != 1 && range.global_size()[axis] % local[axis] != 0) {
            refuse_range(kernel,
                         fmt::format("a local size that divides the global size {}",
                                     spelled(range.global_size(), range)),
                         given() + (axis < range.dimensions()
                                        ? "; round_up(), called after local(), pads the range"
                                        : ", which has more dimensions"));
        }
    }
    if (local[0] * local[1] * local[2] > limits.group_size) {
        refuse_range(kernel, fmt::format("at most {} work-items in a group", limits.group_size),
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

/// Kernels that share program-scope variables run in order, on the device of the first launch.
[[gnu::noinline]] void bind_program_variables(const Submission& submission,
                                              const KernelHandle& kernel) {
    Command& command = submission.command();
    DeviceIndex bound = the_host;
    const DeviceIndex wanted = command.device.value_or(device_at(0));
    if (kernel.program.variables_device.compare_exchange_strong(bound, wanted)) {
        bound = wanted;
    }
    if (command.device && command.device != bound) {
        refuse_range(kernel,
                     fmt::format("device {}, which holds its program's variables", to_size(bound)),
                     fmt::format("device {}", to_size(wanted)));
    }
    command.device = bound;
    command.accesses.push_back({kernel.program.variables->state.get(), {0, 1}, 0, Mode::ReadWrite});
}

} // namespace

const KernelHandle& own_kernel(const Core& core, const Kernel& kernel) {
    const KernelHandle& handle = Handles::kernel(kernel);
    if (&handle.core != &core) {
        refuse_range(handle, "a kernel built by this Runtime", "one of another Runtime");
    }
    return handle;
}

void settle_range(const KernelHandle& kernel, Range& range, std::optional<DeviceIndex> device) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& offset = range.global_offset();
    if (((size[0] | offset[0]) >> 32 | (size[1] | size[2]) >> 12 | offset[1] | offset[2]) != 0) {
        check_extent(kernel, range);
    }
    const Signature& signature = kernel.state->signature;
    const bool must_check = range.has_local() || signature.required_local;
    if (!range.has_local() && kernel.state->fixes_groups()) {
        const Range::Sizes local = signature.required_local ? *signature.required_local
                                                            : chosen_local(range, kernel.limits);
        range = range.local(local[0], local[1], local[2]);
    }
    if (must_check) {
        check_local(kernel, range, limits_on(kernel, device));
    }
}

[[gnu::flatten]] Event submit_launch(Core& core, const LaunchRequest& request) {
    const KernelHandle& kernel = own_kernel(core, request.kernel);
    const Signature& signature = kernel.state->signature;
    check_argument_count(signature, request.arguments.size());

    Submission submission(core, request.device);
    auto& action = submission.command().action;
    Launch& launch = std::holds_alternative<Launch>(action) ? std::get<Launch>(action)
                                                            : action.emplace<Launch>();
    launch.kernel = kernel.state.get();
    launch.share = request.share;
    launch.range = request.range;
    settle_range(kernel, launch.range, request.device);
    pack_arguments(submission, launch, kernel, limits_on(kernel, request.device),
                   request.arguments);
    if (launch.work_items() == 0) {
        return {};
    }
    for (const AnyBuffer& buffer : request.also_writes) {
        submission.touch(buffer, Mode::ReadWrite);
    }
    submission.check_room("the launch of", signature.name,
                          launch.share && launch.share->loose_pointers);
    if (signature.has_program_state) {
        bind_program_variables(submission, kernel);
    }
    submission.keep(Handles::inside(request.kernel));
    return submission.commit();
}

} // namespace detail

Event Launcher::launch_with(const Kernel& kernel, const Range& range,
                            std::span<const Argument> arguments) const {
    using namespace detail;
    const std::shared_ptr<Core>& core = Handles::runtime(*this).core;
    const LaunchRequest request{kernel, range, arguments, Handles::device(*this)};
    return core->checking ? launch_checked(core, request) : submit_launch(*core, request);
}

} // namespace clmulti
