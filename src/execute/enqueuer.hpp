// A queue, with a place for all that its commands need until they end.
#pragma once

#include "execute/queues/echo.hpp"
#include "memory/memory.hpp"
#include "schedule/model/step.hpp"

namespace clmulti::detail {

struct Held {
    std::vector<std::shared_ptr<void>> memory;
    /// Host-to-host copies out of staging, to be made once the commands have ended well.
    std::vector<Move> deliveries;
    /// One for each command, if the Enqueuer was told to keep them.
    std::vector<cl::Event> events;
    std::size_t commands = 0;
    /// Of the last command, if that can have one.
    Echo echo;
    /// Commands may have been enqueued that no event follows.
    bool is_unwatched = false;
};

class Enqueuer {
public:
    Enqueuer(const OpenDevice& device, DeviceIndex index, const Memory& memory,
             cl_command_queue queue, Held& held, bool keeps_events,
             cl::Buffer* queue_scratch = nullptr)
        : device_(device), index_(index), memory_(memory), queue_(queue), held_(held),
          keeps_events_(keeps_events), queue_scratch_(queue_scratch) {}

    const OpenDevice& device() const { return device_; }
    DeviceIndex index() const { return index_; }
    cl_command_queue queue() const { return queue_; }
    Held& held() const { return held_; }
    const SlabSpace& slabs() const { return memory_.slabs(); }
    /// Of a place in a slab or in a plain `cl_mem`.
    cl_mem handle_of(const Place& place) const {
        return place.kind == MemoryKind::Slab ? slabs().slab_at(place.allocation)
                                              : static_cast<cl_mem>(place.allocation);
    }
    std::size_t svm_frees() const { return memory_.svm_frees(); }

    /// The `event` argument for the next command, which this call counts.
    cl_event* event() const {
        ++held_.commands;
        held_.echo = {};
        return keeps_events_ ? &held_.events.emplace_back()() : nullptr;
    }

    /// That of the last command, or null.
    cl_event last_event() const { return held_.events.empty() ? nullptr : held_.events.back()(); }

    /// `queue_scratch_bytes` that only this queue's kernels use. They must find and leave zeros.
    static constexpr std::size_t queue_scratch_bytes = 512;
    cl_mem queue_scratch() const {
        if ((*queue_scratch_)() == nullptr) {
            std::array<std::byte, queue_scratch_bytes> zeros{};
            *queue_scratch_ =
                create<cl::Buffer>("clCreateBuffer", clCreateBuffer, device_.context(),
                                   cl_mem_flags{CL_MEM_COPY_HOST_PTR}, zeros.size(), zeros.data());
        }
        return (*queue_scratch_)();
    }

    /// Pinned host memory and device memory that last until the commands have ended.
    Place staging(std::size_t bytes) const {
        return Place::on_host(hold(memory_.staging(index_).allocate(bytes)), MemoryKind::Pinned);
    }
    Place scratch(std::size_t bytes) const {
        return {MemoryKind::Plain, index_, hold(memory_.scratch(index_).take(bytes)), 0};
    }

private:
    void* hold(std::shared_ptr<void> memory) const {
        return held_.memory.emplace_back(std::move(memory)).get();
    }

    const OpenDevice& device_;
    DeviceIndex index_;
    const Memory& memory_;
    cl_command_queue queue_;
    Held& held_;
    bool keeps_events_;
    cl::Buffer* queue_scratch_;
};

/// Positive while the event is pending, and negative if it has failed. Nothing if the driver will
/// not say.
inline std::optional<cl_int> pending_status(cl_event event) {
    cl_int status = CL_COMPLETE;
    const cl_int asked =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return asked == CL_SUCCESS ? std::optional(status) : std::nullopt;
}

/// A flushed event for all that is in the queue, and for `others`.
inline cl::Event flushed_marker(cl_command_queue queue, std::span<const cl_event> others = {}) {
    cl::Event marker;
    check(clEnqueueMarkerWithWaitList(queue, static_cast<cl_uint>(others.size()),
                                      others.empty() ? nullptr : others.data(), &marker()),
          "clEnqueueMarkerWithWaitList");
    check(clFlush(queue), "clFlush");
    return marker;
}

} // namespace clmulti::detail
