// Looks up the strict driver's objects and counts references to them.
#include "strict_driver/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace strict {

void Machine::retain(const void* handle, const char* type) {
    Counted& counted = counts[handle];
    counted.type = type;
    ++counted.references;
}

bool Machine::release(const void* handle, const char* type) {
    const auto counted = counts.find(handle);
    if (counted == counts.end()) {
        violation(fmt::format("a {} was released more often than retained", type));
        return false;
    }
    if (--counted->second.references > 0) {
        return true;
    }
    counts.erase(counted);
    if (counts.empty()) {
        changed.notify_all();
    }
    if (events.erase(handle) == 0) {
        check_no_user_event_is_awaited(type);
    }
    kernels.erase(handle);
    if (const auto buffer = buffers.extract(handle)) {
        buffer.mapped()->freed = true;
        check_unused(*buffer.mapped());
    }
    return true;
}

Queue* Machine::queue_of(cl_command_queue handle) {
    const auto queue =
        std::ranges::find_if(queues, [&](const Queue& q) { return q.real.get() == handle; });
    if (queue == queues.end() || !counts.contains(handle)) {
        violation("a released or unknown queue was used");
        return nullptr;
    }
    return &*queue;
}

CommandPtr Machine::event_of(cl_event handle) {
    const auto event = events.find(handle);
    if (event == events.end()) {
        violation("a released or unknown event was used");
        return nullptr;
    }
    return event->second;
}

cl_event Machine::make_event(const CommandPtr& command) {
    events[command.get()] = command;
    retain(command.get(), "cl_event");
    most_live_events = std::max(most_live_events, events.size());
    return reinterpret_cast<cl_event>(command.get());
}

std::shared_ptr<Memory> Machine::svm_at(std::uintptr_t address) const {
    auto after = svm.upper_bound(address);
    if (after == svm.begin() || address >= (--after)->second->extent.end()) {
        return nullptr;
    }
    return after->second;
}

Access Machine::access_to(cl_mem buffer, bool writes) {
    const auto known = buffers.find(buffer);
    if (known == buffers.end()) {
        auto gone = std::make_shared<Memory>();
        gone->freed = true;
        return {gone, {}, writes};
    }
    return {known->second, known->second->extent, writes};
}

Access Machine::access_to(const void* pointer, std::size_t size, bool writes) {
    Access access{svm_at(address_of(pointer)), {address_of(pointer), size}, writes};
    if (access.memory && access.extent.end() > access.memory->extent.end()) {
        violation("a command reaches past the end of an SVM allocation");
    }
    return access;
}

bool Call::fails() {
    ++machine.calls;
    if (!machine.call_to_fail.fires(name)) {
        return false;
    }
    machine.injected = name;
    // The caller may now give up a launch whose arguments are half set.
    for (auto& [handle, kernel] : machine.kernels) {
        kernel.setter = {};
    }
    return true;
}

cl_int answer(std::span<const std::byte> value, std::size_t room, void* to, std::size_t* size) {
    if (size != nullptr) {
        *size = value.size();
    }
    if (to != nullptr) {
        if (room < value.size()) {
            return CL_INVALID_VALUE;
        }
        std::memcpy(to, value.data(), value.size());
    }
    return CL_SUCCESS;
}

} // namespace strict
