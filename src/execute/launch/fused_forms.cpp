#include "execute/launch/fused_forms.hpp"

#include "program/merge/fusability.hpp"

namespace clmulti::detail {

/// What is known about fusing one kernel. The compiler's thread may refuse it at any time.
struct FusingRecord {
    void refuse(std::string why) {
        const std::scoped_lock lock(mutex);
        reason = std::move(why);
        family = 0;
    }

    std::atomic<std::size_t> family = 0;
    /// It has been asked for on a device where a fused kernel has no work-groups.
    std::atomic<bool> lacked_group = false;
    std::mutex mutex;
    std::string reason;
};

namespace {

FusingRecord& fusing_record_of(KernelState& kernel) {
    if (!kernel.fusing_record) {
        kernel.fusing_record = std::make_shared<FusingRecord>();
        kernel.fusing_record->reason = why_not_fusable(kernel.signature);
        if (kernel.fusing_record->reason.empty()) {
            kernel.fusing_record->family = family_of(kernel.built->code());
        }
    }
    return *kernel.fusing_record;
}

/// A set of kernels on its way through the compiler's thread.
struct FusingJob {
    DeviceIndex device;
    std::vector<std::shared_ptr<BuiltKernel>> kernels{};
    std::vector<std::shared_ptr<FusingRecord>> records{};
    std::vector<std::uint64_t> serials{};

    void run(FusedForm& form) const {
        std::optional<FusedKernel> compiled = compile_or_blame(0, kernels.size());
        if (compiled) {
            form.max_group_size = compiled->form.max_group_size;
            form.local_argument_bytes = compiled->local_argument_bytes;
            form.code = std::make_shared<FusedCode>(FusedCode{std::move(*compiled), serials});
        }
        form.state = compiled ? FusedForm::State::Ready : FusedForm::State::Impossible;
    }

    /// If these kernels fail together, halves of them are tried, to refuse those that fail alone.
    std::optional<FusedKernel> compile_or_blame(std::size_t first, std::size_t count) const {
        try {
            return compile_fused(std::span(kernels).subspan(first, count), device);
        } catch (const std::exception& reason) {
            if (count == 1) {
                records[first]->refuse(reason.what());
                return std::nullopt;
            }
        }
        compile_or_blame(first, count / 2);
        compile_or_blame(first + count / 2, count - count / 2);
        return std::nullopt;
    }
};

} // namespace

std::size_t fusion_family(KernelState& kernel, const OpenDevice& device, DeviceIndex /*index*/) {
    const Fusing::Style style = device.quirks.fusing.style;
    if (style == Fusing::Style::None || device.quirks.single_threaded) {
        return 0;
    }
    FusingRecord& record = fusing_record_of(kernel);
    if (style == Fusing::Style::Loops && kernel.needs_group) {
        record.lacked_group.store(true, std::memory_order_relaxed);
        return 0;
    }
    return record.family.load(std::memory_order_relaxed);
}

std::shared_ptr<FusedForm> start_fusing(std::span<const std::shared_ptr<KernelState>> kernels,
                                        DeviceIndex device) {
    // The library's own kernels can join any family, and so must not be asked for the flags.
    std::vector users_first(kernels.begin(), kernels.end());
    std::partition(users_first.begin(), users_first.end(),
                   [](const auto& kernel) { return kernel->is_users; });
    FusingJob job{device};
    for (const std::shared_ptr<KernelState>& kernel : users_first) {
        fusing_record_of(*kernel);
        job.kernels.push_back(kernel->built);
        job.records.push_back(kernel->fusing_record);
        job.serials.push_back(kernel->serial);
    }
    auto form = std::make_shared<FusedForm>();
    kernels.front()->built->code().compiler.background().post(
        Background::Need::Optional, [job = std::move(job), weak = std::weak_ptr(form)] {
            if (const auto wanted = weak.lock()) {
                job.run(*wanted);
            }
        });
    return form;
}

void await_fusing(const BuiltKernel& kernel) {
    kernel.code().compiler.background().wait_until(std::chrono::steady_clock::time_point::max());
}

std::string why_unfused(KernelState& kernel) {
    FusingRecord& record = fusing_record_of(kernel);
    const std::scoped_lock lock(record.mutex);
    return record.reason.empty() && record.lacked_group
               ? "it has barriers or local memory, which are not fused on a CPU"
               : record.reason;
}

} // namespace clmulti::detail
