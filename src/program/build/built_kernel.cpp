#include "program/build/built_kernel.hpp"

#include "common/table.hpp"
#include "program/build/declarations.hpp"
#include "program/build/program_code.hpp"
#include "program/compile/build_log.hpp"
#include "program/merge/merged_source.hpp"
#include "program/rewrite/rewrite.hpp"

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace clmulti::detail {
namespace {

template <cl_uint Name> std::size_t group_info(const cl::Kernel& kernel, const cl::Device& device) {
    cl_int status = CL_SUCCESS;
    const auto value = kernel.getWorkGroupInfo<Name>(device, &status);
    check(status, "clGetKernelWorkGroupInfo");
    return value;
}

bool batches_in_background(const Target& target) { return !target.leader->quirks.single_threaded; }

bool takes_addresses(const Target& target) {
    return target.leader->quirks.prefers_addresses && target.leader->info.has_svm;
}

void check_parameter_bytes(const Signature& signature, const OpenDevice& open) {
    const auto shared = std::ranges::count_if(signature.parameters, is_shared_in_a_batch);
    const std::size_t bytes =
        table_format_of(open).parameter_bytes() + sizeof(Word) * static_cast<std::size_t>(shared);
    if (bytes > open.max_parameter_bytes) {
        throw Unclear(fmt::format("a batch would pass more parameters than {} allows; fewer "
                                  "`constant` and `local` parameters would help",
                                  open.info.name));
    }
}

/// The form with offsets has a word more for each pointer.
void check_offset_bytes(const Signature& signature, const OpenDevice& open) {
    std::size_t bytes = 0;
    for (const Parameter& parameter : signature.parameters) {
        const bool is_value = parameter.kind == Parameter::Kind::Value;
        const std::size_t size = is_value ? parameter.size : sizeof(Word);
        bytes = round_up(bytes, is_value ? parameter.alignment : size) + size +
                (is_buffer(parameter) ? sizeof(Word) : 0);
    }
    if (round_up(bytes, sizeof(Word)) > open.max_parameter_bytes) {
        throw Unclear("its parameters leave no room for offsets");
    }
}

} // namespace

KernelForm form_of(const cl::Program& program, const std::string& name, const cl::Device& device) {
    const cl::Kernel kernel = create_kernel(program, name);
    return {program, kernel, group_info<CL_KERNEL_WORK_GROUP_SIZE>(kernel, device),
            group_info<CL_KERNEL_LOCAL_MEM_SIZE>(kernel, device)};
}

BuiltKernel::BuiltKernel(std::shared_ptr<const ProgramCode> code,
                         std::span<const cl::Program> programs, Signature declared)
    : code_(std::move(code)), signature_(std::move(declared)), identity_(code_->identity),
      forms_(code_->compiler.topology().size()) {
    boost::hash_combine(identity_, signature_.name);
    for (std::size_t t = 0; t < programs.size(); ++t) {
        const Target& target = code_->compiler.targets()[t];
        for (const DeviceIndex device : target.devices) {
            forms_[device].plain = make_form(programs[t], device);
        }
    }
}

KernelForm BuiltKernel::make_form(const cl::Program& program, DeviceIndex device) const {
    return form_of(program, signature_.name, code_->compiler.topology()[device].device);
}

cl::Program BuiltKernel::compile_form(const Target& target, std::string form,
                                      std::function<std::string()> rewrite, Effort effort) const {
    // The sizes come from the first device, which need not be one of this target's.
    for (const Parameter& parameter : signature_.parameters) {
        form += fmt::format(" {}", parameter.size);
    }
    const Compilation job{.text = code_->source.text,
                          .flags = code_->flags + " -w",
                          .name = fmt::format("the rewritten kernel {}", signature_.name),
                          .cacheable = code_->source.complete,
                          .keeps_rejection = true,
                          .effort = effort,
                          .role = fmt::format("{} {}", signature_.name, form),
                          .rewrite = std::move(rewrite)};
    return code_->compiler.compile(target, job).program;
}

void BuiltKernel::load_batched() { compile_batched(false, Effort::CacheOnly); }

void BuiltKernel::request_batched() {
    if (requested_.load(std::memory_order_relaxed) || requested_.exchange(true)) {
        return;
    }
    if (std::ranges::any_of(code_->compiler.targets(), batches_in_background)) {
        code_->compiler.background().post(Background::Need::Optional, [weak = weak_from_this()] {
            if (const auto kernel = weak.lock()) {
                kernel->compile_batched(true, Effort::CompileIfNeeded);
            }
        });
    }
}

bool BuiltKernel::prepare_batched() {
    compile_batched(false, Effort::CompileIfNeeded);
    return std::ranges::any_of(forms_,
                               [](const Forms& forms) { return forms.published != nullptr; });
}

void BuiltKernel::compile_batched(bool in_background, Effort effort) {
    const std::scoped_lock lock(batched_mutex_);
    for (const Target& target : code_->compiler.targets()) {
        if (in_background && !batches_in_background(target)) {
            continue;
        }
        try {
            publish_batched(target, effort);
            if (takes_addresses(target)) {
                compile_with_offsets(target, effort);
            }
        } catch (const NotCached&) {
            // The form stays untried, and is compiled when it is needed.
        }
    }
}

void BuiltKernel::publish_batched(const Target& target, Effort effort) {
    bool& tried = forms_[target.devices.front()].tried_batched;
    if (tried) {
        return;
    }
    try {
        const TableFormat format = table_format_of(*target.leader);
        check_parameter_bytes(signature_, *target.leader);
        const cl::Program program = compile_form(
            target, fmt::format("batched {} {}", format.inline_bytes, format.has_slabs),
            [&] { return batched_source(code_->tree(), signature_, format); }, effort);
        for (const DeviceIndex device : target.devices) {
            Forms& forms = forms_[device];
            forms.batched = make_form(program, device);
            // batch_local_for() shapes a group of up to this size, whose sides must fit too.
            const Range::Sizes& sides = code_->compiler.topology()[device].max_local;
            forms.batched.max_group_size =
                std::min({forms.batched.max_group_size, sides[0], usual_group_width * sides[1]});
            forms.published.store(&forms.batched, std::memory_order_release);
        }
    } catch (const NotCached&) {
        throw;
    } catch (const Rejected& rejection) {
        refuse_batching(fmt::format("its batched form does not compile for {} ({})",
                                    target.leader->info.name, first_error_in(rejection.what())));
    } catch (const std::exception& reason) {
        refuse_batching(reason.what());
    }
    tried = true;
}

void BuiltKernel::refuse_batching(std::string reason) {
    const std::scoped_lock lock(reason_mutex_);
    why_unbatched_ = std::move(reason);
}

std::string BuiltKernel::why_unbatched() const {
    const std::scoped_lock lock(reason_mutex_);
    return why_unbatched_;
}

const KernelForm* BuiltKernel::with_offsets(DeviceIndex device) {
    if (offsets_state(device) == FormState::NotTried) {
        compile_with_offsets(code_->compiler.target_of(device), Effort::CompileIfNeeded);
    }
    return with_offsets_if_ready(device);
}

void BuiltKernel::compile_with_offsets(const Target& target, Effort effort) {
    const std::scoped_lock lock(offsets_mutex_);
    if (offsets_state(target.devices.front()) != FormState::NotTried) {
        return;
    }
    FormState outcome = FormState::Ready;
    try {
        check_offset_bytes(signature_, *target.leader);
        const bool by_address = takes_addresses(target);
        const cl::Program program = compile_form(
            target, fmt::format("with offsets {}", by_address),
            [&] { return offset_source(code_->tree(), signature_, by_address); }, effort);
        for (const DeviceIndex device : target.devices) {
            forms_[device].with_offsets = make_form(program, device);
        }
    } catch (const std::runtime_error&) {
        // The caller has another way to pass a slice.
        outcome = FormState::Impossible;
    }
    for (const DeviceIndex device : target.devices) {
        forms_[device].offsets_state.store(outcome, std::memory_order_release);
    }
}

} // namespace clmulti::detail
