#include "schedule/planner.hpp"

#include <clmulti/error.hpp>

#include "schedule/merge/word_moves.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

std::string call_name(const Command& command) {
    if (const auto* launch = std::get_if<Launch>(&command.action)) {
        return fmt::format("launch of '{}'", launch->kernel->signature.name);
    }
    const bool is_task = std::holds_alternative<std::shared_ptr<HostCall>>(command.action) ||
                         std::holds_alternative<std::shared_ptr<NativeCall>>(command.action);
    return is_task ? "task" : "transfer";
}

bool was_written_by_launch(const Touch& touch) {
    bool by_launch = false;
    touch.replica->hazards.for_each(touch.range, {},
                                    [&](const Uses& uses) { by_launch |= uses.written_by_launch; });
    return by_launch;
}

/// Whether the command reads a buffer into the host memory that the buffer lives in.
bool reads_in_place(const Command& command) {
    const Access& source = command.accesses.front();
    return std::ranges::any_of(source.buffer->replicas, [&](const auto& replica) {
        return replica->device() == the_host &&
               replica->at(source.range.begin).address() ==
                   std::get<Read>(command.action).to.place.address();
    });
}

template <class Action> bool is(const Command& command) {
    return std::holds_alternative<Action>(command.action);
}

} // namespace

Planned Planner::plan(const Command& command, DeviceIndex device, Fit& fit) {
    try {
        return plan_or_throw(command, device, fit);
    } catch (const LostData& lost) {
        return plan_failure(command, lost.failure);
    } catch (const Error& error) {
        const Error named(fmt::format("{} failed: {}", call_name(command), error.what()),
                          error.status());
        return plan_failure(command, make_failure(std::make_exception_ptr(named)));
    }
}

Planned Planner::plan_or_throw(const Command& command, DeviceIndex device, Fit& fit) {
    if (is<std::monostate>(command)) {
        return StepId::None;
    }
    if (is<Read>(command) && !reads_in_place(command)) {
        return plan_read(command);
    }

    if (const Step* step = plan_among_launches(command, device)) {
        return step->id;
    }

    // First the data must be where it is needed.
    const auto* launch = std::get_if<Launch>(&command.action);
    const Share* share = launch != nullptr ? launch->share.get() : nullptr;
    const bool is_store = is<Write>(command) || is<Fill>(command) || is<Copy>(command);
    const bool is_host_call = is<std::shared_ptr<HostCall>>(command);
    const bool is_native_call = is<std::shared_ptr<NativeCall>>(command);
    for (const Access& access : command.accesses) {
        Residency::throw_if_lost(access);
        if (share != nullptr && share->by_table) {
            residency.return_to_svm(*access.buffer);
        } else if (is_native_call) {
            access.buffer->needs_plain = true;
            update_home(*access.buffer);
        }
    }
    Binding binding;
    // The source of a copy stays where it is.
    if (!residency.bind(is_store ? command.access_span().last(1) : command.access_span(),
                        is_host_call ? memory_for_host_call(command) : device,
                        share != nullptr && share->loose_pointers, fit, binding)) {
        return std::nullopt;
    }

    StepIds steps;
    if (launch != nullptr) {
        steps = {gatherer_.add(command, device, binding.touches()).id};
    } else if (is_store) {
        steps = plan_store(command, binding);
    } else if (is_host_call) {
        steps = {plan_host_call(command, binding)};
    } else if (is_native_call) {
        steps = {plan_native_call(command, device, binding)};
    } else {
        // The data had only to be fetched.
        steps = {window
                     .add_step(Route::Nowhere, the_host, make_work(Join{}),
                               window.dependencies_of(binding.touches()))
                     .id};
    }
    const StepIds write_backs = residency.finish(binding);
    steps.insert(steps.end(), write_backs.begin(), write_backs.end());
    return last_of(steps);
}

StepId Planner::last_of(const StepIds& steps) {
    return steps.size() == 1 ? steps.front() : window.join({steps.data(), steps.size()}).id;
}

/// Plans a small transfer as a launch if it follows brief launches that it could be fused with, or
/// resets what launches wrote, since those are likely to come again. In the host's own memory, a
/// reset costs less by itself.
Step* Planner::plan_among_launches(const Command& command, DeviceIndex device) {
    Binding binding;
    if (!context_.settings.batching || !context_.settings.mixes_launches || device == the_host ||
        !moves_few_words(command) ||
        !residency.bind_at_home(command.access_span(), device, binding)) {
        return nullptr;
    }
    const Dependencies dependencies = window.dependencies_of(binding.touches());
    const Step* before = dependencies.deepest;
    const Launches* launches = before != nullptr ? before->launches() : nullptr;
    const bool may_join =
        (dependencies.needs.empty() ? !context_.devices[device].svm_is_host_memory &&
                                          was_written_by_launch(binding.touches().back())
                                    : launches != nullptr && launches->company == Company::Brief) &&
        std::ranges::none_of(binding.touches(), &Replica::is_plain, &Touch::replica);
    const WordMovers* kernels = may_join ? context_.forms.word_movers() : nullptr;
    if (kernels == nullptr) {
        return nullptr;
    }
    if (is<Write>(command)) {
        transfers.count(the_host, device, command.accesses.front().range.size());
    }
    return plan_resident_launch(as_launch(command, *kernels), device);
}

/// A write, a fill or a copy: its last access is overwritten.
StepIds Planner::plan_store(const Command& command, const Binding& binding) {
    const Access& source = command.accesses.front();
    const Touch& target = binding.touches().front();
    const Endpoint to(*target.replica, target.range.begin);
    if (is<Copy>(command)) {
        return deliver(transfers, *source.buffer, source.range, to);
    }
    if (const auto* fill = std::get_if<Fill>(&command.action)) {
        return {transfers.fill(*fill, to, target.range.size())};
    }
    return {
        transfers.copy(Endpoint(std::get<Write>(command.action).from), to, target.range.size())};
}

StepId Planner::plan_read(const Command& command) {
    const Access& source = command.accesses.front();
    Residency::throw_if_lost(source);
    const Endpoint to(std::get<Read>(command.action).to);
    const StepId last = last_of(deliver(transfers, *source.buffer, source.range, to));
    // The caller will wait for this, and should not have to wait for what follows on its lane.
    window.find(last)->wanted = true;
    return last;
}

/// On a CPU device, data that is all there already is used in place.
DeviceIndex Planner::memory_for_host_call(const Command& command) const {
    const Replica* first =
        command.accesses.empty() ? nullptr : command.accesses.front().buffer->home;
    const bool in_place =
        first != nullptr && std::ranges::all_of(command.access_span(), [&](const Access& access) {
            const Replica* home = access.buffer->home;
            return home != nullptr && home->storage.place.kind == MemoryKind::Svm &&
                   home->device() == first->device();
        });
    return in_place && context_.devices[first->device()].svm_is_host_memory ? first->device()
                                                                            : the_host;
}

StepId Planner::plan_host_call(const Command& command, const Binding& binding) {
    const std::span<const Touch> touches = binding.touches();
    HostWork work{std::get<std::shared_ptr<HostCall>>(command.action), {}};
    work.arguments.resize(work.call->argument_bytes.size());
    for (std::size_t i = 0; i < touches.size(); ++i) {
        const Access& access = command.accesses[i];
        work.arguments[access.parameter] = {touches[i].replica->at(access.base).address(),
                                            work.call->argument_bytes[access.parameter]};
    }
    return window
        .add_step(Route::HostThread, the_host, make_work(std::move(work)),
                  window.dependencies_of(touches), touches)
        .id;
}

StepId Planner::plan_native_call(const Command& command, DeviceIndex device,
                                 const Binding& binding) {
    const std::span<const Touch> touches = binding.touches();
    const auto& call = std::get<std::shared_ptr<NativeCall>>(command.action);
    NativeWork work{call, call->arguments};
    for (std::size_t i = 0; i < touches.size(); ++i) {
        const Access& access = command.accesses[i];
        const Place place = touches[i].replica->at(access.base);
        const std::size_t element_bytes = call->element_bytes[access.parameter];
        if (place.offset % element_bytes != 0) {
            throw Error(fmt::format("buffer {} starts at byte {} of its cl_mem, which is not a "
                                    "multiple of its element size, {}",
                                    access.parameter, place.offset, element_bytes));
        }
        work.arguments[access.parameter].memory = static_cast<_cl_mem*>(place.allocation);
        work.arguments[access.parameter].offset = place.offset / element_bytes;
    }
    // Nothing is known of it, and it gains nothing from a longer window.
    window.count_seconds(longest_brief_step);
    return window
        .add_step(Route::KernelLane, device, make_work(std::move(work)),
                  window.dependencies_of(touches), touches)
        .id;
}

StepId Planner::plan_failure(const Command& command, const FailurePtr& failure) {
    for (const Access& access : command.accesses) {
        if (access.mode != Mode::Read) {
            access.buffer->lost.set({interval_of(access.range), failure});
            update_home(*access.buffer);
        }
        forget_copies_of_anchor(*access.buffer);
    }
    Step& step = window.join({});
    step.failure = failure;
    return step.id;
}

} // namespace clmulti::detail
