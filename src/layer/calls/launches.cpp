// Kernel arguments and launches.
#include "core/launch/launch.hpp"
#include "layer/calls/enqueue.hpp"
#include "layer/state/kernel.hpp"

namespace clmulti::detail::layer {
namespace {

using Given = KernelArgument::Kind;
using Wanted = Parameter::Kind;

/// Up to here the driver takes longer over a simple launch than a GPU does.
constexpr std::size_t most_small_items = std::size_t{1} << 19;
/// Every driver takes ids up to this.
constexpr std::size_t largest_id = INT32_MAX;

cl_int set_kernel_arg(cl_kernel handle, cl_uint index, std::size_t size, const void* value) {
    Kernel* kernel = Registry<Kernel>::find(handle);
    return kernel != nullptr ? kernel->set_argument(index, size, value)
                             : driver.clSetKernelArg(handle, index, size, value);
}

cl_int set_svm_argument(cl_kernel handle, cl_uint index, const void* pointer) {
    Kernel* kernel = Registry<Kernel>::find(handle);
    return kernel != nullptr ? kernel->set_svm_argument(index, pointer)
                             : driver.clSetKernelArgSVMPointer(handle, index, pointer);
}

cl_int set_exec_info(cl_kernel handle, cl_uint name, std::size_t size, const void* value) {
    if (Kernel* kernel = Registry<Kernel>::find(handle)) {
        kernel->has_exec_info = true;
    }
    return driver.clSetKernelExecInfo(handle, name, size, value);
}

/// Empty unless it is plainly valid and has work-items, in whole work-groups.
std::optional<Range> plain_range(cl_uint dimensions, const std::size_t* offsets,
                                 const std::size_t* global, const std::size_t* local) {
    if (dimensions < 1 || dimensions > 3 || global == nullptr) {
        return std::nullopt;
    }
    Range::Sizes size{1, 1, 1};
    Range::Sizes group{1, 1, 1};
    Range::Sizes offset{};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        size[axis] = global[axis];
        group[axis] = local != nullptr ? local[axis] : 1;
        offset[axis] = offsets != nullptr ? offsets[axis] : 0;
        if (size[axis] == 0 || size[axis] > largest_id || offset[axis] > largest_id - size[axis] ||
            group[axis] == 0 || size[axis] % group[axis] != 0) {
            return std::nullopt;
        }
    }
    const Range range = (dimensions == 1   ? Range(size[0])
                         : dimensions == 2 ? Range(size[0], size[1])
                                           : Range(size[0], size[1], size[2]))
                            .offset(offset[0], offset[1], offset[2]);
    return local != nullptr ? range.local(group[0], group[1], group[2]) : range;
}

PassReason reason_for(Policy::Verdict verdict, bool is_small) {
    if (verdict == Policy::Verdict::FasterForwarded || !is_small) {
        return PassReason::FasterDirect;
    }
    return verdict == Policy::Verdict::TooFew ? PassReason::WaitedForAtOnce : PassReason::Other;
}

class LaunchCall {
public:
    LaunchCall(Enqueue& call, Kernel& kernel) : call_(call), kernel_(kernel) {
        call_.context().last_kernel = &kernel_.code.tally;
    }

    /// Empty if the launch has been deferred.
    std::optional<PassReason> defer(const std::optional<Range>& range) {
        std::optional<PassReason> reason = first_objection(range);
        if (!reason) {
            const std::size_t items = volume_of(range->global_size());
            const Policy::Verdict verdict = call_.verdict_on(
                {items <= most_small_items ? Candidate::Kind::SmallLaunch
                                           : Candidate::Kind::LargeLaunch,
                 key_of(reinterpret_cast<std::uintptr_t>(&kernel_.code.tally), items)});
            if (verdict != Policy::Verdict::Defer) {
                return reason_for(verdict, items <= most_small_items);
            }
            reason = try_deferring(*range);
        }
        if (reason) {
            call_.context().policy.note_forced();
        }
        return reason;
    }

    /// Anything that could be a buffer is taken for one, which at worst costs a copy.
    void prepare_forwarding() const {
        const Signature* signature =
            kernel_.is_ready() ? &kernel_.code.handle->signature() : nullptr;
        for (std::size_t i = 0; i < kernel_.arguments.size(); ++i) {
            call_.hand_over(kernel_.arguments[i].as_memory(),
                            signature == nullptr || i >= signature->parameters.size() ||
                                signature->parameters[i].writes);
        }
        if (kernel_.uses_svm()) {
            call_.may_wait_for_host();
        }
    }

private:
    /// Those that need no build of the core's.
    std::optional<PassReason> first_objection(const std::optional<Range>& range) const {
        if (kernel_.uses_svm()) {
            return PassReason::OwnSvm;
        }
        if (!call_.context().may_defer) {
            return PassReason::Other;
        }
        if (!kernel_.build->source()) {
            return PassReason::NoSource;
        }
        if (call_.is_profiled()) {
            return PassReason::Profiling;
        }
        if (!range || kernel_.program->context.get() != &call_.context() ||
            kernel_.code.state == Build::Code::State::Impossible) {
            return PassReason::Other;
        }
        return std::nullopt;
    }

    std::optional<PassReason> try_deferring(const Range& range) {
        if (!kernel_.is_ready()) {
            Context& context = call_.context();
            kernel_.build->request(kernel_.code,
                                   !context.policy.uses_times() && !context.may_wait_for_host());
        }
        if (!kernel_.is_ready()) {
            call_.context().policy.note_unready();
            return PassReason::Compiling;
        }
        if (const std::optional<PassReason> reason = call_.obstacle()) {
            return reason;
        }
        const KernelHandle& code = *kernel_.code.handle;
        const KernelHandle::Limits& limits = code.limits_on(call_.queue().device_index());
        if (const std::optional<PassReason> reason = admit_arguments(code.signature(), limits)) {
            return reason;
        }
        // With no local size the driver chooses one, which such a kernel could tell from ours.
        const bool has_known_groups = range.has_local()
                                          ? volume_of(range.local_size()) <= limits.group_size
                                          : !code.state->fixes_groups();
        if (has_known_groups &&
            call_.defer(CL_COMMAND_NDRANGE_KERNEL, [&] { return submit(code, range); })) {
            return std::nullopt;
        }
        return PassReason::Other;
    }

    std::optional<PassReason> admit_arguments(const Signature& signature,
                                              const KernelHandle::Limits& limits) {
        if (kernel_.arguments.size() != signature.parameters.size()) {
            return PassReason::Other;
        }
        buffers_.assign(kernel_.arguments.size(), nullptr);
        std::size_t local_bytes = 0;
        for (std::size_t i = 0; i < buffers_.size(); ++i) {
            const KernelArgument& given = kernel_.arguments[i];
            const Parameter& parameter = signature.parameters[i];
            bool fits = false;
            switch (parameter.kind) {
            case Wanted::Value:
                fits = given.kind == Given::Bytes && given.size == parameter.size;
                break;
            case Wanted::Local:
                fits = given.kind == Given::Null && given.size > 0 &&
                       given.size <= limits.local_bytes - local_bytes;
                local_bytes += given.size;
                break;
            case Wanted::Global:
            case Wanted::Constant:
                fits = admit_pointer(i, parameter.kind == Wanted::Constant ? limits.constant_bytes
                                                                           : SIZE_MAX);
                break;
            default:
                return PassReason::Images;
            }
            if (!fits) {
                return PassReason::Other;
            }
        }
        return std::nullopt;
    }

    bool admit_pointer(std::size_t index, std::size_t most_bytes) {
        const KernelArgument& given = kernel_.arguments[index];
        if (given.as_memory() == nullptr) {
            return given.kind != Given::Unset && given.size == sizeof(cl_mem);
        }
        Buffer* buffer = buffers_[index] = call_.buffer(given.as_memory());
        return buffer != nullptr && buffer->size() <= most_bytes && buffer->admit();
    }

    Receipt submit(const KernelHandle& code, const Range& range) const {
        const std::vector<Parameter>& parameters = code.signature().parameters;
        const auto mode_of = [&](std::size_t i) {
            return parameters[i].writes ? Mode::ReadWrite : Mode::Read;
        };
        // Copies into shadows must be submitted before the launch takes its place.
        boost::container::small_vector<Bytes, 16> data(parameters.size());
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (buffers_[i] != nullptr) {
                data[i] = buffers_[i]->for_core(call_.queue(), mode_of(i));
            }
        }
        LaunchSubmission launch(code, range, call_.queue().device_index(), nullptr);
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const KernelArgument& given = kernel_.arguments[i];
            if (parameters[i].kind == Wanted::Value) {
                std::ranges::copy(given.words, launch.words(i));
            } else {
                *launch.words(i) = parameters[i].kind == Wanted::Local ? given.size : 0;
                launch.pass(i, data[i], mode_of(i));
            }
        }
        return launch.commit();
    }

    Enqueue& call_;
    Kernel& kernel_;
    /// By parameter.
    boost::container::small_vector<Buffer*, 16> buffers_;
};

template <class Call>
cl_int launch(cl_command_queue queue, cl_kernel handle, const std::optional<Range>& range,
              WaitList waits, cl_event* event, const Call& function) {
    Kernel* kernel = Registry<Kernel>::find(handle);
    return with_queue(queue, waits, event, function, [&](Enqueue& call, const auto& in_driver) {
        if (kernel == nullptr) {
            return call.forward({}, in_driver);
        }
        LaunchCall launch(call, *kernel);
        const std::optional<PassReason> reason = launch.defer(range);
        if (!reason) {
            kernel->was_deferred = true;
            return CL_SUCCESS;
        }
        if (const cl_int refusal = kernel->send_arguments(); refusal != CL_SUCCESS) {
            return refusal;
        }
        launch.prepare_forwarding();
        const cl_int status = call.forward({}, in_driver);
        if (status == CL_SUCCESS) {
            kernel->code.tally.count_passed(*reason);
        }
        return status;
    });
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const std::size_t* offset, const std::size_t* global, const std::size_t* local,
                     cl_uint count, const cl_event* list, cl_event* event) {
    return launch(queue, kernel, plain_range(dimensions, offset, global, local), {count, list},
                  event, [&](auto... ordering) {
                      return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
                                                           global, local, ordering...);
                  });
}

/// Drivers differ in the command type of its event, so it is never deferred.
cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list,
                    cl_event* event) {
    return launch(queue, kernel, std::nullopt, {count, list}, event, [&](auto... ordering) {
        return driver.clEnqueueTask(queue, kernel, ordering...);
    });
}

} // namespace

void intercept_launches() {
    intercept<&Table::clSetKernelArg, set_kernel_arg>();
    intercept<&Table::clSetKernelArgSVMPointer, set_svm_argument>();
    intercept<&Table::clSetKernelExecInfo, set_exec_info>();
    intercept<&Table::clEnqueueNDRangeKernel, enqueue_range>();
    intercept<&Table::clEnqueueTask, enqueue_task>();
}

} // namespace clmulti::detail::layer
