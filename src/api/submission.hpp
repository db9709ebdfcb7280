// One call on its way into the pending list, or into the recording that this thread is making.
#pragma once

#include "api/handles.hpp"

namespace clmulti::detail {

/// The ticket of events that recorded calls return.
inline constexpr Ticket recorded_ticket{UINT64_MAX};

/// The command is built where it will lie. Until commit() or destruction no later call can be
/// planned, so nothing slow may happen in between. Without commit() the call has no effect.
class Submission {
public:
    explicit Submission(Core& core, std::optional<DeviceIndex> device = {})
        : core_(core), engine_(core.engine()), recording_(Recording::of(engine_)) {
        if (recording_ == nullptr) {
            ticket_ = engine_.claim();
            command_ = &engine_.command(ticket_);
        } else {
            command_ = &recording_->content.commands.emplace_back();
        }
        command_->device = device;
        command_->accesses.clear();
    }
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;

    ~Submission() {
        if (command_ != nullptr) {
            withdraw();
        }
    }

    Core& core() const { return core_; }
    Command& command() const { return *command_; }
    Recording* recording() const { return recording_; }

    /// A live command needs no reference; see ReleaseList.
    template <class Handle> void keep(const std::shared_ptr<Handle>& handle) const {
        if (recording_ != nullptr) {
            keep_recorded(handle);
        }
    }

    /// Adds an access to `bytes` of a buffer of this runtime, unless they are none.
    void touch(const AnyBuffer& buffer, ByteRange bytes, Mode mode,
               std::uint16_t parameter = no_parameter) const {
        if (bytes.size() > 0) {
            const auto& handle = Handles::inside(buffer);
            keep(handle);
            // In place: building it apart and copying it would stall on its own stores.
            Access& access = command_->accesses.emplace_back();
            access.buffer = handle->state.get();
            access.range.begin = bytes.begin;
            access.range.end = bytes.end;
            access.base = Handles::bytes(buffer).begin;
            access.mode = mode;
            access.parameter = parameter;
        }
    }
    void touch(const AnyBuffer& buffer, Mode mode) const {
        touch(buffer, Handles::bytes(buffer), mode);
    }
    /// All of the buffer, or the parts that `only` names.
    void touch(const AnyBuffer& buffer, const AnyUse* use, Mode mode,
               std::uint16_t parameter) const;

    /// Throws unless the accesses fit the command's device, or some device.
    void check_room(std::string_view call, std::string_view name,
                    bool loose_pointers = false) const {
        std::size_t most = 0;
        for (const Access& access : command_->accesses) {
            most += access.range.end + storage_alignment;
        }
        if (most > core_.bytes_that_always_fit) {
            check_room_exactly(call, name, loose_pointers);
        }
    }

    Event commit() {
        command_ = nullptr;
        if (recording_ == nullptr) {
            engine_.publish(ticket_);
        }
        return Handles::event(core_.engine_for_this_thread(), ticket_);
    }

private:
    void withdraw();
    void keep_recorded(std::shared_ptr<void> handle) const;
    void check_room_exactly(std::string_view call, std::string_view name,
                            bool loose_pointers) const;

    Core& core_;
    Engine& engine_;
    Recording* recording_;
    Ticket ticket_ = recorded_ticket;
    Command* command_ = nullptr;
};

/// Makes the calls of `calls` take one place in program order, with one event; if it throws, none
/// of them happens.
Event submit_together(Core& core, const std::function<void()>& calls);

/// Throws unless the buffer is empty or belongs to the runtime.
void check_owner(const Core& core, const AnyBuffer& buffer, std::string_view call);

} // namespace clmulti::detail
