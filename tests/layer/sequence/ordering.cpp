#include "layer/sequence/ordering.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace layer_test {
namespace {

bool conflicts(const Command& earlier, const std::vector<Use>& uses) {
    for (const Use& a : earlier.uses) {
        for (const Use& b : uses) {
            if (a.memory == b.memory && (a.writes || b.writes) && a.first < b.first + b.count &&
                b.first < a.first + a.count) {
                return true;
            }
        }
    }
    return false;
}

void CL_CALLBACK record_callback(cl_event event, cl_int status, void* user) {
    auto& record = *static_cast<CallbackRecord*>(user);
    record.had_its_event = event == record.expected;
    record.status = status;
    if (record.action) {
        record.action();
    }
    ++record.calls;
}

} // namespace

bool eventually(const std::function<bool()>& condition) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(20us);
    }
    return true;
}

std::optional<CommandId> Ordering::enqueue(Queue& queue, const Request& request) {
    for (const Use& use : request.uses) {
        if (limits_.is_nvidia && use.is_of_host && !use.writes) {
            await(use);
        }
    }
    std::vector<CommandId> waits = order_behind_conflicts(queue, request.uses);
    for (CommandId id = 0; closed_.any() && id < commands.size(); ++id) {
        if (closed_[id] && commands[id].context == queue.context && script_.one_in(3)) {
            waits.push_back(id);
        }
    }
    if (const auto needless = script_.one_in(8) ? any_event(queue.context) : std::nullopt) {
        waits.push_back(*needless);
    }
    return issue(queue, request, waits);
}

std::vector<CommandId> Ordering::order_behind_conflicts(Queue& queue,
                                                        const std::vector<Use>& uses) {
    std::vector<CommandId> waits;
    CommandSet waited;
    for (CommandId id = commands.size(); id-- > 0;) {
        if (known_[id] || queue.implied[id] || waited[id] || !conflicts(commands[id], uses)) {
            continue;
        }
        if (commands[id].context != queue.context || script_.one_in(8)) {
            await(id);
        } else if (commands[id].queue == &queue && script_.one_in(3)) {
            mark(queue, true);
        } else {
            waits.push_back(with_event(id));
            waited |= commands[waits.back()].closure;
        }
    }
    return waits;
}

std::optional<CommandId> Ordering::issue(Queue& queue, const Request& request,
                                         const std::vector<CommandId>& waits) {
    Command command{&queue,  queue.context,          request.uses,
                    nullptr, known_ | queue.implied, queue.gates};
    std::vector<cl_event> events;
    std::string list;
    for (const CommandId id : waits) {
        const Command& earlier = commands[id];
        if (earlier.queue != nullptr && earlier.queue != &queue) {
            flush(*earlier.queue);
        }
        events.push_back(earlier.event);
        command.closure |= earlier.closure;
        command.gates |= earlier.gates;
        list += fmt::format(" e{}", id);
    }
    if (request.blocks != Blocks::No) {
        open_before_waiting(command.gates);
    }
    const CommandId id = commands.size();
    const bool has_event = script_.one_in(3) || request.needs_event;
    script_.note("{}: {}{}{}{}", queue.name, request.what, list.empty() ? "" : ", after", list,
                 has_event ? fmt::format(" -> e{}", id) : "");
    const cl_int status = request.call({queue.handle, static_cast<cl_uint>(events.size()),
                                        events.empty() ? nullptr : events.data(),
                                        has_event ? &command.event : nullptr});
    if (status != CL_SUCCESS) {
        script_.note("  status {}", status);
        return {};
    }
    if (limits_.events_follow_all) {
        flush(queue);
    }
    command.closure.set(id);
    queue.all |= command.closure;
    queue.gates |= command.gates;
    if (queue.is_in_order()) {
        queue.implied = queue.all;
    }
    if (request.blocks == Blocks::UntilDone) {
        known_ |= command.closure;
    }
    commands.push_back(std::move(command));
    return id;
}

CommandId Ordering::mark(Queue& queue, bool is_barrier, bool has_wait_list) {
    std::vector<CommandId> waits;
    for (int tries = has_wait_list ? 2 : 0; tries > 0; --tries) {
        if (const auto id = any_event(queue.context)) {
            waits.push_back(*id);
        }
    }
    const Request request{.what = is_barrier ? "barrier" : "marker",
                          .uses = {},
                          .call = calling(is_barrier ? cl_.clEnqueueBarrierWithWaitList
                                                     : cl_.clEnqueueMarkerWithWaitList),
                          .needs_event = true};
    const CommandId id = issue(queue, request, waits).value();
    if (waits.empty()) {
        commands[id].closure |= queue.all;
    }
    if (is_barrier) {
        queue.implied |= commands[id].closure;
    }
    return id;
}

CommandId Ordering::with_event(CommandId id) {
    if (commands[id].event != nullptr) {
        return id;
    }
    Queue& queue = *commands[id].queue;
    return queue.farewell ? *queue.farewell : mark(queue, false);
}

void Ordering::await(CommandId id) {
    if (known_[id]) {
        return;
    }
    Queue* queue = commands[id].queue;
    if (queue == nullptr) {
        open(commands[id].gates);
    } else if (queue->handle != nullptr && script_.one_in(3)) {
        finish(*queue);
    } else {
        await_event(with_event(id));
    }
}

void Ordering::await_event(CommandId id) {
    const Command& command = commands[id];
    open_before_waiting(command.gates);
    const std::size_t way = script_.below(4);
    if (way < 2) {
        flush(*command.queue);
        script_.note("{} e{}", way == 0 ? "poll" : "sleep until the callback of", id);
        const CallbackRecord* record = way == 0 ? nullptr : &call_back(id, CL_COMPLETE);
        const auto has_ended = [&] {
            return record != nullptr
                       ? record->calls > 0
                       : info<cl_int>(cl_.clGetEventInfo, command.event,
                                      CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
        };
        if (!eventually(has_ended)) {
            script_.note("  it never ends");
        }
    }
    // Programs rely on results after a poll or a callback, and real drivers let them.
    if (way >= 2 || limits_.is_strict) {
        script_.note("wait for e{}", id);
        must(cl_.clWaitForEvents(1, &command.event));
    }
    known_ |= command.closure;
}

void Ordering::await(const Use& use) {
    for (CommandId id = commands.size(); id-- > 0;) {
        if (conflicts(commands[id], {use})) {
            await(id);
        }
    }
}

void Ordering::finish(Queue& queue) {
    open_before_waiting(queue.gates);
    script_.note("{}: finish", queue.name);
    must(cl_.clFinish(queue.handle));
    known_ |= queue.all;
}

void Ordering::flush(const Queue& queue) {
    if (queue.handle != nullptr) {
        script_.note("{}: flush", queue.name);
        must(cl_.clFlush(queue.handle));
    }
}

void Ordering::add_gate(Context& context) {
    const CommandId id = commands.size();
    script_.note("user event e{}", id);
    Command& gate = commands.emplace_back();
    gate.context = &context;
    gate.event = created(cl_.clCreateUserEvent, context.handle);
    gate.closure = gate.gates.set(id);
    closed_.set(id);
}

void Ordering::open(const CommandSet& gates) {
    const CommandSet due = gates & closed_;
    for (CommandId id = 0; due.any() && id < commands.size(); ++id) {
        if (due[id]) {
            script_.note("set e{}", id);
            must(cl_.clSetUserEventStatus(commands[id].event, CL_COMPLETE));
        }
    }
    closed_ &= ~due;
    known_ |= due;
}

void Ordering::open_before_waiting(const CommandSet& gates) {
    open(limits_.events_follow_all ? closed_ : gates);
}

std::optional<CommandId> Ordering::any_event(const Context* context) {
    std::vector<CommandId> recent;
    for (CommandId id = commands.size(); id-- > 0 && recent.size() < 6;) {
        if (commands[id].event != nullptr &&
            (context == nullptr || commands[id].context == context)) {
            recent.push_back(id);
        }
    }
    return recent.empty() ? std::nullopt : std::optional(recent[script_.below(recent.size())]);
}

const CallbackRecord& Ordering::call_back(CommandId id, cl_int when, std::function<void()> action) {
    CallbackRecord& record = callbacks_.emplace_back();
    record.command = id;
    record.expected = commands[id].event;
    record.action = std::move(action);
    must(cl_.clSetEventCallback(record.expected, when, record_callback, &record));
    return record;
}

void Ordering::end() {
    open_all_gates();
    for (CommandId id = commands.size(); id-- > 0;) {
        await(id);
    }
    for (const CallbackRecord& record : callbacks_) {
        eventually([&] { return record.calls > 0; });
        // A callback for an earlier state may be given any later one.
        script_.note("callback of e{}: {} calls, right event {}, failed {}", record.command,
                     record.calls.load(), record.had_its_event.load(), record.status < 0);
    }
    for (Command& command : commands) {
        if (command.event != nullptr) {
            must(cl_.clReleaseEvent(std::exchange(command.event, nullptr)));
        }
    }
}

} // namespace layer_test
