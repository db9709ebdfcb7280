// Holds commands back, and runs them one at a time in a random order that the specification allows.
#include "strict_driver/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace strict {
namespace {

bool is_flushed(const Command& command) {
    return command.queue == nullptr || command.position <= command.queue->flushed;
}

bool touches_download(const Command& command, const Command& download) {
    const Extent written{address_of(download.destination), download.staged.size()};
    return std::ranges::any_of(command.accesses, [&](const Access& access) {
        return !access.memory && access.extent.overlaps(written);
    });
}

/// The host may be polling a few words.
void land(const Command& download) {
    std::uint32_t word = 0;
    const std::size_t bytes = download.staged.size();
    if (bytes > 4 * sizeof word || (bytes | address_of(download.destination)) % sizeof word != 0) {
        std::memcpy(download.destination, download.staged.data(), bytes);
        return;
    }
    for (std::size_t i = 0; i < bytes / sizeof word; ++i) {
        std::memcpy(&word, &download.staged[i * sizeof word], sizeof word);
        std::atomic_ref(static_cast<std::uint32_t*>(download.destination)[i]) = word;
    }
}

} // namespace

bool Machine::has_signalled(const Command& command) const {
    const auto has_earlier_work = [&](const Queue& queue) {
        return queue.context == command.context && queue.finished < queue.enqueued &&
               queue.next()->serial < command.serial;
    };
    return command.finished() &&
           (!facts.events_wait_for_all || std::ranges::none_of(queues, has_earlier_work));
}

bool Machine::may_run(const Command& command) const {
    return !command.held && std::ranges::all_of(command.waits, [&](const CommandPtr& earlier) {
        return has_signalled(*earlier);
    });
}

bool Machine::follows_failure(const Command& command) const {
    return dead_contexts.contains(command.context) ||
           (facts.failures == Failures::StickToTheQueue && command.queue->has_failed) ||
           (facts.dependants != Dependants::RunInItsQueue && command.previous &&
            command.previous->failed()) ||
           (facts.dependants != Dependants::Run &&
            std::ranges::any_of(command.waits, &Command::failed));
}

bool Machine::lands_at_once(const Command& download) const {
    const Extent target{address_of(download.destination), download.staged.size()};
    return facts.events_wait_for_all && std::ranges::any_of(buffers, [&](const auto& each) {
               return each.second->mapped && each.second->mapped->overlaps(target);
           });
}

void Machine::run_unprompted() {
    for (Lock lock(mutex); !stopping;) {
        if (step()) {
            // Others may add commands in between, which could then run first.
            lock.unlock();
            std::this_thread::yield();
            lock.lock();
        } else {
            changed.wait(lock);
        }
    }
}

cl_int Machine::enqueue(Queue& queue, const CommandPtr& command, std::span<const cl_event> waits) {
    command->queue = &queue;
    command->context = queue.context;
    command->clock = host_;
    for (cl_event handle : waits) {
        const CommandPtr earlier = event_of(handle);
        if (!earlier) {
            return CL_INVALID_EVENT_WAIT_LIST;
        }
        if (earlier->context != queue.context) {
            violation(fmt::format("{} waits on an event of another context", command->name));
            return CL_INVALID_CONTEXT;
        }
        if (earlier->queue != &queue && !is_flushed(*earlier)) {
            violation(fmt::format("{} waits on {}, whose queue has not been flushed", command->name,
                                  earlier->name));
            flush(*earlier->queue);
        }
        command->clock.join(earlier->clock);
        command->waits.push_back(earlier);
    }
    check_memory(*command);
    for (const Access& access : command->accesses) {
        if (access.memory && (access.memory->freed || !is_within_reach(access, queue.context))) {
            return CL_INVALID_MEM_OBJECT;
        }
        if (access.memory && (access.memory->root()->extent.size >= lacking_from ||
                              make_resident(*access.memory) != CL_SUCCESS)) {
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        }
    }
    if (!queue.live.empty()) {
        command->previous = queue.live.back();
        command->clock.join(command->previous->clock);
    }
    command->position = ++queue.enqueued;
    command->serial = ++serial_;
    command->clock.raise(queue.index, command->position);
    command->held = command_to_hold.fires(command->name);
    command->doomed = command_to_fail.fires(command->name);
    check_races(*command);
    queue.live.push_back(command);
    return CL_SUCCESS;
}

void Machine::flush(Queue& queue) {
    flushes += std::exchange(queue.flushed, queue.enqueued) < queue.enqueued ? 1 : 0;
    if (one_in(8)) {
        step();
    }
    changed.notify_all();
}

bool Machine::step() {
    std::vector<CommandPtr> ready;
    for (const Queue& queue : queues) {
        if (queue.finished < queue.flushed && may_run(*queue.next())) {
            ready.push_back(queue.next());
        }
    }
    if (ready.empty()) {
        return false;
    }
    // Running the newest first is what most often shows a missing dependency.
    run(one_in(2) ? *std::ranges::max_element(ready, {}, &Command::serial)
                  : ready[random_() % ready.size()]);
    changed.notify_all();
    return true;
}

void Machine::run(const CommandPtr& command) {
    command->started = std::chrono::steady_clock::now();
    if (command->doomed) {
        injected = command->name;
        command->status = injected_status;
        if (facts.failures >= Failures::StopTheContext) {
            dead_contexts.insert(command->context);
        }
    } else if (follows_failure(*command)) {
        command->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    } else if (command->action) {
        deliver_if([&](const Command& download) { return touches_download(*command, download); });
        command->status = command->action(*command);
        if (command->status == CL_SUCCESS) {
            command->status = REAL(clFinish)(command->queue->real.get());
        }
        if (command->failed()) {
            violation(fmt::format("the real driver refused {} with status {}", command->name,
                                  command->status));
        } else if (command->destination != nullptr) {
            undelivered_.push_back(command);
        }
    } else {
        command->status = CL_COMPLETE;
    }
    command->ended = std::chrono::steady_clock::now();
    command->action = nullptr;
    command->previous = nullptr;
    command->waits.clear();
    ++command->queue->finished;
    command->queue->has_failed |= command->failed();
    ++ended_by_name[command->name];
    if (!command->failed() && command->destination != nullptr && lands_at_once(*command)) {
        synchronise(*command);
    }
    notify(*command);
}

void Machine::notify(Command& command) {
    for (const auto& callback : std::exchange(command.callbacks, {})) {
        if (!command.failed() || facts.failures == Failures::Hang) {
            callback(command.status);
        }
    }
}

void Machine::call_back(Command& command, std::function<void(cl_int)> callback) {
    command.is_awaited = true;
    command.callbacks.push_back(std::move(callback));
    if (command.finished()) {
        notify(command);
    }
    // The caller may now go to sleep, and nothing else would run the command.
    while (!command.finished() && step()) {
    }
}

cl_int Machine::poll(Command& command) {
    using namespace std::chrono_literals;
    ++polls;
    const Time now = std::chrono::steady_clock::now();
    command.first_poll = command.first_poll.value_or(now);
    if (!is_flushed(command) && now - *command.first_poll > 2s) {
        violation(fmt::format("{} is polled, but its queue is never flushed", command.name));
        flush(*command.queue);
    }
    while (!has_signalled(command) && !one_in(4) && step()) {
    }
    const bool is_hidden = facts.failures == Failures::Hang && command.failed() &&
                           command.queue != nullptr && !command.is_awaited;
    if (!has_signalled(command) || is_hidden) {
        return command.finished() ? CL_SUBMITTED : command.status;
    }
    if (command.failed()) {
        // A failed command has no results left to wait for.
        synchronise(command);
    }
    return command.status;
}

void Machine::wait(Lock& lock, const CommandPtr& command, bool for_event) {
    command->is_awaited = true;
    if (!is_flushed(*command)) {
        flush(*command->queue);
    }
    while (!(for_event ? has_signalled(*command) : command->finished())) {
        if (!step()) {
            changed.wait(lock);
        }
    }
    synchronise(*command);
}

void Machine::synchronise(const Command& command) {
    host_.join(command.clock);
    const auto known = [&](const Command& c) { return c.position <= host_[c.queue->index]; };
    deliver_if(known);
    for (Queue& queue : queues) {
        while (!queue.live.empty() && known(*queue.live.front())) {
            queue.live.front()->accesses.clear();
            queue.live.pop_front();
        }
    }
}

void Machine::deliver_if(const std::function<bool(const Command&)>& due) {
    std::vector<CommandPtr> rest;
    for (CommandPtr& download : undelivered_) {
        if (due(*download)) {
            land(*download);
            download->staged = {};
        } else {
            rest.push_back(std::move(download));
        }
    }
    undelivered_ = std::move(rest);
}

} // namespace strict
