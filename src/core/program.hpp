// Building programs and taking kernels from them.
#pragma once

#include "core/buffer.hpp"

#include <future>

namespace clmulti::detail {

struct ProgramHandle;

/// Lives in its ProgramHandle.
struct KernelHandle {
    /// The limits of one device, or the tightest of all.
    struct Limits {
        std::size_t group_size = SIZE_MAX;
        Range::Sizes local{SIZE_MAX, SIZE_MAX, SIZE_MAX};
        /// What is left for `local` arguments.
        std::size_t local_bytes = SIZE_MAX;
        std::size_t constant_bytes = SIZE_MAX;
    };

    const Signature& signature() const { return state->signature; }
    const Limits& limits_on(std::optional<DeviceIndex> device) const {
        return device ? limits_by_device[*device] : limits;
    }
    /// Waits until the batched form is compiled, and says whether the kernel has one.
    bool prepare() const;

    Core& core;
    ProgramHandle& program;
    /// From 1. Unlike its address, no other kernel of the process ever has it.
    std::uint64_t number = 0;
    std::shared_ptr<KernelState> state;
    /// Footprint::words_used(), at hand for every launch.
    std::span<const std::uint16_t> footprint_words{};
    /// It prints, or its program has writable variables.
    bool has_stand_ins = false;
    PerDevice<Limits> limits_by_device{};
    Limits limits{};
};

/// Must be owned by a shared_ptr.
struct ProgramHandle : std::enable_shared_from_this<ProgramHandle> {
    /// Unless `in_background`, throws the build's error.
    ProgramHandle(std::shared_ptr<Core> owner, Source source, bool in_background = false);
    /// Retains a program that was built elsewhere; see Runtime::wrap_program().
    ProgramHandle(std::shared_ptr<Core> owner, cl_program program, std::string_view declarations);
    ProgramHandle(const ProgramHandle&) = delete;
    ProgramHandle& operator=(const ProgramHandle&) = delete;
    ~ProgramHandle();

    bool ready() const { return built_.wait_for(Seconds(0)) == std::future_status::ready; }
    /// These two wait for the build, and throw its error. A kernel keeps its program alive.
    BuiltProgram& built() const;
    std::shared_ptr<KernelHandle> kernel(std::string_view name);

    const std::shared_ptr<Core> core;
    /// It was built elsewhere, so its kernels have no rewritten forms.
    const bool is_adopted = false;
    /// The stand-in for writable program-scope variables: kernels that may use them all write it,
    /// on the device of the first launch.
    std::unique_ptr<BufferHandle> variables;
    std::atomic<DeviceIndex> variables_device = the_host;

private:
    std::shared_future<std::shared_ptr<BuiltProgram>> built_;
    std::mutex mutex_;
    std::map<std::string, KernelHandle, std::less<>> kernels_;
};

} // namespace clmulti::detail
