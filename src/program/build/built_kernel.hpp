// One kernel, compiled for every device of a runtime, in its plain and rewritten forms.
#pragma once

#include "common/device_index.hpp"
#include "common/signature.hpp"
#include "platform/opencl.hpp"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

namespace clmulti::detail {

class Compiler;
class ProgramCode;
struct Target;
enum class Effort : std::uint8_t;

/// Setting arguments is not thread-safe: only the executor does it.
struct KernelForm {
    /// Intel's runtime disowns a released program's handle, even while its kernels live.
    cl::Program program;
    cl::Kernel kernel;
    std::size_t max_group_size = 0;
    /// Local memory that the kernel's own variables take.
    std::size_t local_memory_bytes = 0;
};

KernelForm form_of(const cl::Program& program, const std::string& name, const cl::Device& device);

enum class FormState : std::uint8_t {
    /// Nobody has asked for the form, or its compile has not ended.
    NotTried,
    Ready,
    Impossible
};

/// Every member may be called from any thread.
class BuiltKernel : public std::enable_shared_from_this<BuiltKernel> {
public:
    /// `programs` has one program for each of the compiler's targets.
    BuiltKernel(std::shared_ptr<const ProgramCode> code, std::span<const cl::Program> programs,
                Signature declared);

    const ProgramCode& code() const { return *code_; }
    const Signature& signature() const { return signature_; }
    /// A hash of the preprocessed source, the flags and the name. PoCL takes kernels that agree in
    /// these for one kernel, even when they come from different programs or runtimes.
    std::size_t identity() const { return identity_; }
    const KernelForm& plain(DeviceIndex device) const { return forms_[device].plain; }

    /// The form that batched_source() makes, or null while there is none. It costs one atomic
    /// load and never compiles.
    const KernelForm* batched(DeviceIndex device) const {
        return forms_[device].published.load(std::memory_order_acquire);
    }
    /// Takes from the cache what prepare_batched() would compile, as far as it is there.
    void load_batched();
    /// Starts compiling the batched form in the background, once.
    void request_batched();
    /// Compiles the batched form, or waits for it. False when no device has one.
    bool prepare_batched();
    /// Why a device has no batched form, in words for users; empty when all have one, or may yet.
    std::string why_unbatched() const;

    /// The kernel with one more `ulong` parameter at the end for each `global` or `constant`
    /// pointer: the bytes to add to it. Compiled at the first call; null if it cannot be made.
    const KernelForm* with_offsets(DeviceIndex device);
    /// Takes no lock. Unless it says NotTried, with_offsets() returns at once too.
    FormState offsets_state(DeviceIndex device) const {
        return forms_[device].offsets_state.load(std::memory_order_acquire);
    }
    /// Never compiles. Under Quirks::prefers_addresses the form is compiled with the batched one,
    /// and takes a null `global` pointer with an SVM address for its offset.
    const KernelForm* with_offsets_if_ready(DeviceIndex device) const {
        return offsets_state(device) == FormState::Ready ? &forms_[device].with_offsets : nullptr;
    }

private:
    struct Forms {
        KernelForm plain;
        KernelForm batched;
        /// Points to `batched` once that is complete.
        std::atomic<const KernelForm*> published = nullptr;
        bool tried_batched = false;
        KernelForm with_offsets;
        std::atomic<FormState> offsets_state = FormState::NotTried;
    };

    KernelForm make_form(const cl::Program& program, DeviceIndex device) const;
    /// `form` names what `rewrite` makes, for the cache.
    cl::Program compile_form(const Target& target, std::string form,
                             std::function<std::string()> rewrite, Effort effort) const;
    void compile_batched(bool in_background, Effort effort);
    void publish_batched(const Target& target, Effort effort);
    void compile_with_offsets(const Target& target, Effort effort);
    void refuse_batching(std::string reason);

    std::shared_ptr<const ProgramCode> code_;
    Signature signature_;
    std::size_t identity_;
    PerDevice<Forms> forms_;
    std::atomic<bool> requested_ = false;
    std::mutex batched_mutex_;
    std::mutex offsets_mutex_;
    mutable std::mutex reason_mutex_;
    std::string why_unbatched_;
};

} // namespace clmulti::detail
