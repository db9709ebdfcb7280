// One kernel, compiled for every device of a runtime, in its plain and rewritten forms.
#pragma once

#include "common/device_index.hpp"
#include "common/signature.hpp"
#include "platform/opencl.hpp"

#include <string>

namespace clmulti::detail {

/// Setting arguments is not thread-safe: only the executor does it.
struct KernelForm {
    cl::Kernel kernel;
    std::size_t max_group_size = 0;
    /// Local memory that the kernel's own variables take.
    std::size_t local_memory_bytes = 0;
};

/// Every member may be called from any thread.
class BuiltKernel {
public:
    const Signature& signature() const;
    const KernelForm& plain(DeviceIndex device) const;

    /// The form that batch_row.hpp describes, or null while there is none. It costs one atomic
    /// load and never compiles.
    const KernelForm* batched(DeviceIndex device) const;
    /// Starts compiling the batched form in the background, once, for the devices that have SVM.
    void request_batched();
    /// Compiles the batched form, or waits for it. False when no device has one.
    bool prepare_batched();
    /// Why a device has no batched form, in words for users; empty when all have one, or may yet.
    std::string why_unbatched() const;

    /// The kernel with one more `ulong` parameter at the end for each `global` or `constant`
    /// pointer: the bytes to add to it. Compiled at the first call; null if it cannot be made.
    const KernelForm* with_offsets(DeviceIndex device);
};

} // namespace clmulti::detail
