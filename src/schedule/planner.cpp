#include "schedule/planner.hpp"

#include <clmulti/error.hpp>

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

} // namespace

Planned Planner::plan(const Command& command, std::optional<DeviceIndex> device) {
    try {
        return plan_or_throw(command, device);
    } catch (const LostData& lost) {
        return plan_failure(command, lost.failure);
    } catch (const Error& error) {
        const Error named(fmt::format("{} failed: {}", call_name(command), error.what()),
                          error.status());
        return plan_failure(command, make_failure(std::make_exception_ptr(named)));
    }
}

Planned Planner::plan_or_throw(const Command& command, std::optional<DeviceIndex> device) {
    const auto& action = command.action;
    if (std::holds_alternative<Launch>(action)) {
        return plan_launch(command, device_for(command, device));
    }
    if (std::holds_alternative<std::monostate>(action)) {
        return StepId::None;
    }
    if (std::holds_alternative<Read>(action)) {
        return plan_read(command);
    }
    if (std::holds_alternative<Prefetch>(action)) {
        return plan_prefetch(command.access_span(), device.value_or(the_host));
    }
    if (std::holds_alternative<std::shared_ptr<HostCall>>(action)) {
        return plan_host_call(command);
    }
    if (std::holds_alternative<std::shared_ptr<NativeCall>>(action)) {
        return plan_native_call(command, device_for(command, device));
    }
    return plan_store(command, device_for(command, device));
}

StepId Planner::finish(StepIds steps) {
    const StepIds write_backs = residency_.finish(touches_);
    steps.insert(steps.end(), write_backs.begin(), write_backs.end());
    return last_of(steps);
}

StepId Planner::last_of(const StepIds& steps) {
    return steps.size() == 1 ? steps.front() : window_.join({steps.data(), steps.size()}).id;
}

Step& Planner::add_step(Route route, DeviceIndex device, decltype(Work::what) what) {
    window_.gather(touches_);
    Step& step = window_.open(route, device, make_work(std::move(what)));
    window_.commit(step, touches_);
    return step;
}

Planned Planner::plan_launch(const Command& command, DeviceIndex device) {
    const auto& launch = std::get<Launch>(command.action);
    if (launch.share && launch.share->by_table) {
        for (const Access& access : command.accesses) {
            residency_.return_to_svm(*access.buffer);
        }
    }
    if (!residency_.bind(command.access_span(), device,
                         launch.share && launch.share->loose_pointers, touches_)) {
        return std::nullopt;
    }
    return finish({add_launch(command, device).id});
}

/// A write, a fill or a copy: its last access is overwritten.
Planned Planner::plan_store(const Command& command, DeviceIndex device) {
    const Access& source = command.accesses.front();
    const Access& target = command.accesses.back();
    Residency::throw_if_lost(source);
    if (!residency_.bind({&target, 1}, device, false, touches_)) {
        return std::nullopt;
    }
    const Endpoint to(*touches_.front().replica, target.range.begin);
    if (std::holds_alternative<Copy>(command.action)) {
        return finish(deliver(transfers_, *source.buffer, source.range, to));
    }
    if (const auto* fill = std::get_if<Fill>(&command.action)) {
        return finish({transfers_.fill(*fill, to, target.range.size())});
    }
    const Endpoint from(std::get<Write>(command.action).from);
    return finish({transfers_.copy(from, to, target.range.size())});
}

Planned Planner::plan_read(const Command& command) {
    const Access& source = command.accesses.front();
    const HostBytes& to = std::get<Read>(command.action).to;
    for (const auto& replica : source.buffer->replicas) {
        if (replica->device() == the_host &&
            replica->at(source.range.begin).address() == to.place.address()) {
            return plan_prefetch(command.access_span(), the_host);
        }
    }
    Residency::throw_if_lost(source);
    const StepId last = last_of(deliver(transfers_, *source.buffer, source.range, Endpoint(to)));
    // The caller will wait for this, and should not have to wait for what follows on its lane.
    window_.find(last)->wanted = true;
    return last;
}

Planned Planner::plan_prefetch(std::span<const Access> accesses, DeviceIndex device) {
    if (!residency_.bind(accesses, device, false, touches_)) {
        return std::nullopt;
    }
    window_.gather(touches_);
    Step& step = window_.open(Route::Nowhere, the_host, make_work(Join{}));
    window_.commit(step, {});
    return step.id;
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
    return in_place && devices_[first->device()].svm_is_host_memory ? first->device() : the_host;
}

Planned Planner::plan_host_call(const Command& command) {
    residency_.bind(command.access_span(), memory_for_host_call(command), false, touches_);
    HostWork work{std::get<std::shared_ptr<HostCall>>(command.action), {}};
    work.arguments.resize(work.call->argument_bytes.size());
    for (std::size_t i = 0; i < touches_.size(); ++i) {
        const Access& access = command.accesses[i];
        work.arguments[access.parameter] = {touches_[i].replica->at(access.base).address(),
                                            work.call->argument_bytes[access.parameter]};
    }
    return finish({add_step(Route::HostThread, the_host, std::move(work)).id});
}

Planned Planner::plan_native_call(const Command& command, DeviceIndex device) {
    for (const Access& access : command.accesses) {
        access.buffer->needs_plain = true;
        update_home(*access.buffer);
    }
    if (!residency_.bind(command.access_span(), device, false, touches_)) {
        return std::nullopt;
    }
    const auto& call = std::get<std::shared_ptr<NativeCall>>(command.action);
    NativeWork work{call, call->arguments};
    for (std::size_t i = 0; i < touches_.size(); ++i) {
        const Access& access = command.accesses[i];
        const Place place = touches_[i].replica->at(access.base);
        const std::size_t element_bytes = call->element_bytes[access.parameter];
        if (place.offset % element_bytes != 0) {
            throw Error(fmt::format("buffer {} starts at byte {} of its cl_mem, which is not a "
                                    "multiple of its element size, {}",
                                    access.parameter, place.offset, element_bytes));
        }
        work.arguments[access.parameter].memory = static_cast<_cl_mem*>(place.allocation);
        work.arguments[access.parameter].offset = place.offset / element_bytes;
    }
    Step& step = add_step(Route::KernelLane, device, std::move(work));
    placement_.note_planned(command, step);
    return finish({step.id});
}

StepId Planner::plan_failure(const Command& command, const FailurePtr& failure) {
    for (const Access& access : command.accesses) {
        if (access.mode != Mode::Read) {
            access.buffer->lost.set({interval_of(access.range), failure});
            update_home(*access.buffer);
        }
    }
    Step& step = window_.join({});
    step.failure = failure;
    return step.id;
}

} // namespace clmulti::detail
