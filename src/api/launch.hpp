// Checks a launch's arguments against the kernel's parameters, and hands them to the core.
#pragma once

#include "api/submission.hpp"
#include "core/launch/launch.hpp"

namespace clmulti::detail {

struct LaunchRequest {
    const KernelHandle& kernel;
    const Range& range;
    std::span<const Argument> arguments;
    std::optional<DeviceIndex> device{};
    std::shared_ptr<const Share> share{};
    /// What the launch may write beyond its arguments.
    std::span<const HeldBytes> also_writes{};
};

/// Throws unless the runtime built the kernel, and it takes that many arguments.
const KernelHandle& own_kernel(const Core& core, const Kernel& kernel, std::size_t arguments);

Receipt submit_launch(const LaunchRequest& request);

/// What the launch would touch. Nothing runs, but the arguments are checked.
std::vector<Access> accesses_of(const LaunchRequest& request);

/// The checking mode: runs the launch on guarded copies, waits, and throws if it wrote where it
/// should not have. Otherwise the results go to the real buffers.
Receipt launch_checked(const LaunchRequest& request);

/// Converts the Param's present value for a parameter, into words_for() words.
void pack_param(ParamCell& cell, const Signature& kernel, std::size_t parameter, Word* words);

/// `float`, `uint`, or `12-byte struct`.
std::string name_of(ElementType type);

} // namespace clmulti::detail
