// The specification's rules on memory and threads. Two commands count as ordered only if a queue,
// an event or a wait on the host orders them, so a race is found whichever of them runs first.
#include "strict_driver/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace strict {
namespace {

const Memory* root_of(const Access& access) {
    return access.memory ? access.memory->root() : nullptr;
}

bool conflict(const Access& a, const Access& b, const Facts& facts) {
    if (root_of(a) != root_of(b)) {
        return false;
    }
    if (a.opaque || b.opaque) {
        // Kernels may share an SVM allocation. Only known drivers allow a copy beside them.
        return a.opaque != b.opaque && !facts.copies_only_the_range;
    }
    return (a.writes || b.writes) && a.extent.overlaps(b.extent);
}

const char* kind_of(const Access& access) {
    if (!access.memory) {
        return "host memory";
    }
    return access.memory->is_svm() ? "an SVM allocation" : "a cl_mem";
}

const Access* first_conflict(const Command& a, const Command& b, const Facts& facts) {
    const auto found = std::ranges::find_if(a.accesses, [&](const Access& mine) {
        return std::ranges::any_of(
            b.accesses, [&](const Access& theirs) { return conflict(mine, theirs, facts); });
    });
    return found == a.accesses.end() ? nullptr : &*found;
}

bool awaits_user_event(const CommandPtr& command) {
    return std::ranges::any_of(command->waits, [](const CommandPtr& event) {
        return event->queue == nullptr && !event->finished();
    });
}

} // namespace

void Machine::violation(const std::string& rule) {
    if (std::ranges::count(violations, rule) == 0) {
        violations.push_back(rule);
    }
}

void Machine::check_memory(const Command& command) {
    for (const Access& access : command.accesses) {
        Memory* memory = access.memory.get();
        if (memory == nullptr) {
            continue;
        }
        if (memory->freed) {
            violation(fmt::format("{} names memory that has been freed", command.name));
        } else if (!is_within_reach(access, command.context)) {
            violation(fmt::format("{} names memory of another context", command.name));
        } else if (memory->root()->mapped) {
            violation(fmt::format("{} names a cl_mem that is mapped", command.name));
        } else if (memory->is_svm() && memory->owner == nullptr) {
            memory->owner = command.queue->device;
        } else if (memory->is_svm() && !memory->is_host_memory &&
                   memory->owner != command.queue->device) {
            violation(fmt::format("{} names another device's SVM allocation", command.name));
        }
    }
}

void Machine::check_races(const Command& command) {
    for (const Queue& queue : queues) {
        for (auto other = queue.live.rbegin();
             other != queue.live.rend() && (*other)->position > command.clock[queue.index];
             ++other) {
            if (const Access* access = first_conflict(command, **other, facts)) {
                violation(fmt::format("{} races with the earlier {} for {}", command.name,
                                      (*other)->name, kind_of(*access)));
            }
        }
    }
}

void Machine::check_unused(const Memory& memory) {
    // The driver keeps a cl_mem for the commands that name it, but not for its mapped addresses.
    const auto is_lost = [&](const Access& access) {
        return memory.is_svm()
                   ? access.memory.get() == &memory
                   : !access.memory && memory.mapped && memory.mapped->overlaps(access.extent);
    };
    for (const Queue& queue : queues) {
        for (const CommandPtr& command : queue.live) {
            if (std::ranges::any_of(command->accesses, is_lost)) {
                violation(fmt::format("memory was freed while {} may use it", command->name));
            }
        }
    }
}

void Machine::check_setter(KernelState& kernel) {
    const std::thread::id self = std::this_thread::get_id();
    if (kernel.interrupted == self) {
        violation(fmt::format("two threads set the arguments of {} at once", kernel.name));
    }
    if (kernel.setter != self) {
        kernel.interrupted = kernel.setter;
        kernel.setter = self;
    }
}

void Machine::check_no_user_event_is_awaited(const char* type) {
    for (const Queue& queue : queues) {
        if (std::ranges::any_of(queue.live, awaits_user_event)) {
            violation(fmt::format("a {} was released while a command waits on a user event", type));
        }
    }
}

} // namespace strict
