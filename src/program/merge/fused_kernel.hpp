// Compiles the fused kernel for a set of kernels.
#pragma once

#include "program/build/built_kernel.hpp"

#include <vector>

namespace clmulti::detail {

/// Its parameters are those of cl/library/table.cl, a FusedPlan, 256 bytes of counters that
/// it finds and leaves at zero, and local memory for its members.
struct FusedKernel {
    struct Member {
        /// What a row calls it.
        std::size_t index = 0;
        /// Its `local` arguments follow this much local memory.
        std::size_t variable_bytes = 0;
    };

    KernelForm form;
    /// As BuiltKernel::identity().
    std::size_t identity = 0;
    /// Local memory that its members may use, and what is left of that for the arguments of any.
    std::size_t pool_bytes = 0;
    std::size_t local_argument_bytes = 0;
    /// In the order in which the kernels were given.
    std::vector<Member> members{};
};

/// The kernels are of one family, and why_not_fusable() has nothing against them. The flags are
/// those of the first, but the source does not depend on their order. Throws with a reason in words
/// for users.
FusedKernel compile_fused(std::span<const std::shared_ptr<BuiltKernel>> kernels,
                          DeviceIndex device);

} // namespace clmulti::detail
