// What the scheduler may ask of the compiler. No call compiles on the caller's thread, or blocks.
#pragma once

#include "schedule/model/launches.hpp"

#include <atomic>

namespace clmulti::detail {

/// The executor's part of a FusedForm.
struct FusedCode;

/// One generated kernel for a set of kernels, on one device.
struct FusedForm {
    enum class State : std::uint8_t { Compiling, Ready, Impossible };

    /// The rest may be read once this is Ready.
    std::atomic<State> state = State::Compiling;
    std::size_t max_group_size = 0;
    /// Room for the `local` arguments of one member, each rounded up to 128 bytes.
    std::size_t local_argument_bytes = 0;
    std::shared_ptr<FusedCode> code;
};

/// The kernels of cl/library/word_moves.cl.
struct WordMovers {
    std::shared_ptr<KernelState> copy;
    std::shared_ptr<KernelState> fill;
};

class KernelForms {
public:
    virtual ~KernelForms() = default;

    /// The largest work-group of the kernel's batched form, or 0 while there is none. Asking starts
    /// the compiler.
    virtual std::size_t batched_group_limit(KernelState& kernel, DeviceIndex device) = 0;

    /// Null while they are not ready. Asking starts the compiler.
    virtual const WordMovers* word_movers() = 0;

    /// Kernels may be fused with each other if this gives the same for them, and not 0. It turns 0
    /// for a kernel that has made a form Impossible. The library's own kernels do no arithmetic
    /// that a flag could change, so they may join any family.
    virtual std::size_t fusion_family(KernelState& kernel, DeviceIndex device) = 0;
    /// Starts compiling a form that can run launches of these kernels, which are of one family.
    virtual std::shared_ptr<FusedForm> fuse(std::span<const std::shared_ptr<KernelState>> kernels,
                                            DeviceIndex device) = 0;
};

} // namespace clmulti::detail
