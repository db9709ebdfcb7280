// One call on its way into the pending list, or into the recording that this thread is making.
#pragma once

#include "core/buffer.hpp"
#include "core/recording.hpp"

namespace clmulti::detail {

/// The ticket of calls that are recorded.
inline constexpr Ticket recorded_ticket{UINT64_MAX};

/// What a call returns. With no engine, there was nothing to do.
struct Receipt {
    std::shared_ptr<Engine> engine;
    Ticket ticket{};

    /// For a call that was not recorded. Throws its failure.
    void wait() const {
        if (engine) {
            engine->wait(ticket);
        }
    }
};

/// A stretch of a buffer, or a rectangle in it. It may be empty.
struct Part {
    ByteRange range;
    Stripes stripes{};
};
using Parts = boost::container::small_vector<Part, 1>;

/// The command is built where it will lie. Until commit() or destruction no later call can be
/// planned, so nothing slow may happen in between. Without commit() the call has no effect.
class Submission {
public:
    explicit Submission(Core& core, std::optional<DeviceIndex> device = {})
        : Submission(core, device, Recording::of(core.engine())) {}
    /// With a null `recording` the call runs, even while this thread records.
    Submission(Core& core, std::optional<DeviceIndex> device, Recording* recording)
        : core_(core), engine_(core.engine()), recording_(recording) {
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

    /// Adds an access to all of `bytes`, unless they are none.
    void touch(const Bytes& bytes, Mode mode, std::uint16_t parameter = no_parameter) const {
        if (bytes.size() > 0) {
            keep(*bytes.buffer);
            // In place: building it apart and copying it would stall on its own stores.
            Access& access = command_->accesses.emplace_back();
            access.buffer = bytes.buffer->state;
            access.range.begin = bytes.range.begin;
            access.range.end = bytes.range.end;
            access.base = bytes.range.begin;
            access.mode = mode;
            access.parameter = parameter;
            most_bytes_ += bytes.range.end + storage_alignment;
        }
    }
    /// Adds an access to a stand-in; see Core.
    void touch(BufferState& stand_in, Mode mode, std::uint16_t parameter = no_parameter,
               std::size_t byte = 0) const {
        command_->accesses.push_back({&stand_in, {byte, byte + 1}, byte, mode, parameter});
        most_bytes_ += 2 * storage_alignment;
    }
    /// Adds accesses to a part of `whole`, an access that touch() made and that has been taken out.
    void touch_part(Access whole, const Part& part) const;

    /// Throws unless the accesses fit the command's device, or some device.
    void check_room(std::string_view call, std::string_view name = {},
                    bool loose_pointers = false) const {
        if (most_bytes_ > core_.bytes_that_always_fit) {
            check_room_exactly(call, name, loose_pointers);
        }
    }

    /// The arguments are those of Engine::publish(), after the ticket.
    Receipt commit(const auto&... more) {
        command_ = nullptr;
        return {recording_ == nullptr ? engine_.publish(ticket_, more...) : core_.shared_engine(),
                ticket_};
    }

protected:
    /// A live command needs no reference: the engine releases things in program order.
    template <class Handle> void keep(Handle& handle) const {
        if (recording_ != nullptr) {
            keep_recorded(handle);
        }
    }

private:
    template <class Handle> [[gnu::noinline]] void keep_recorded(Handle& handle) const {
        recording_->content.handles.push_back(handle.shared_from_this());
    }
    void withdraw();
    void check_room_exactly(std::string_view call, std::string_view name,
                            bool loose_pointers) const;

    Core& core_;
    Engine& engine_;
    Recording* recording_;
    Ticket ticket_ = recorded_ticket;
    Command* command_ = nullptr;
    /// No less than the device memory that the accesses need.
    mutable std::size_t most_bytes_ = 0;
};

/// Submits a call that touches no buffer.
template <class Action> Receipt submit(Core& core, Action action) {
    Submission submission(core);
    submission.command().action = std::move(action);
    return submission.commit();
}

/// Makes the calls of `calls` take one place in program order, with one ticket; if it throws, none
/// of them happens.
Receipt submit_together(Core& core, const std::function<void()>& calls);

/// Calls `visit(ByteRange)` for each unbroken stretch of the part.
template <class Visit> void for_each_row(const Part& part, const Visit& visit) {
    const auto [range, stripes] = part;
    const std::size_t width = stripes.is_solid() ? range.size() : stripes.width;
    const std::size_t pitch = stripes.is_solid() ? range.size() : stripes.pitch;
    for (std::size_t begin = range.begin; begin < range.end; begin += pitch) {
        visit(ByteRange{begin, begin + width});
    }
}

} // namespace clmulti::detail
