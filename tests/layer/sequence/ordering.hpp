// Keeps random commands free of races. It knows what is ordered before what, as the specification
// defines it, and before each command adds what is missing in one of the ways that programs use.
#pragma once

#include "layer/sequence/script.hpp"
#include "layer/sequence/world.hpp"

#include <atomic>
#include <bitset>
#include <deque>
#include <functional>
#include <optional>
#include <utility>

namespace layer_test {

/// Commands and user events are numbered in the order of their calls.
using CommandId = std::size_t;
using CommandSet = std::bitset<2048>;

struct Queue {
    std::string name;
    Context* context = nullptr;
    /// Null once it has been released.
    cl_command_queue handle = nullptr;
    cl_command_queue_properties properties = 0;
    /// Its commands, with all that they follow; and those that a new command follows anyway.
    CommandSet all{};
    CommandSet implied{};
    /// The user events that may hold it up. Even an out-of-order queue need not overtake them.
    CommandSet gates{};
    /// The marker behind its last command, once it has been released.
    std::optional<CommandId> farewell{};

    bool is_in_order() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
};

/// Words of a memory object or of a host array.
struct Use {
    const void* memory = nullptr;
    std::size_t first = 0;
    std::size_t count = 0;
    bool writes = false;
    bool is_of_host = false;
};

/// The arguments that every `clEnqueue...` function has.
struct Slot {
    cl_command_queue queue = nullptr;
    cl_uint count = 0;
    const cl_event* waits = nullptr;
    cl_event* event = nullptr;
};

/// Calls a `clEnqueue...` function with its own arguments between those of the slot.
template <class Enqueue, class... Args> auto calling(Enqueue enqueue, Args... args) {
    return [=](const Slot& s) { return enqueue(s.queue, args..., s.count, s.waits, s.event); };
}

enum class Blocks : std::uint8_t {
    No,
    /// It may wait for earlier commands, but need not be over when it returns, as a blocking write.
    Perhaps,
    UntilDone,
};

struct Request {
    std::string what;
    std::vector<Use> uses;
    std::function<cl_int(const Slot&)> call;
    Blocks blocks = Blocks::No;
    bool needs_event = false;
};

struct Command {
    /// Null for a user event.
    Queue* queue = nullptr;
    Context* context = nullptr;
    std::vector<Use> uses{};
    /// Null if none was asked for, or it has been released.
    cl_event event = nullptr;
    /// Itself, and all that is over before it starts.
    CommandSet closure{};
    CommandSet gates{};
    bool is_launch = false;
};

/// What a callback was given.
struct CallbackRecord {
    CommandId command = 0;
    cl_event expected = nullptr;
    std::function<void()> action;
    std::atomic<bool> had_its_event = false;
    std::atomic<cl_int> status = 0;
    std::atomic<int> calls = 0;
};

/// Whether the condition comes true within some seconds.
bool eventually(const std::function<bool()>& condition);

class Ordering {
public:
    Ordering(const World& world, Script& script)
        : cl_(world.cl), limits_(world.limits), script_(script) {}

    /// Orders the command behind those that it conflicts with, and calls. Empty if that fails.
    std::optional<CommandId> enqueue(Queue& queue, const Request& request);
    /// A marker or barrier with an event, behind all earlier commands or behind some random ones.
    CommandId mark(Queue& queue, bool is_barrier, bool has_wait_list = false);

    /// These return once the host may rely on the command, the use or the queue.
    void await(CommandId id);
    void await(const Use& use);
    void finish(Queue& queue);
    void flush(const Queue& queue);

    /// A gate is a user event that is not set. Later commands wait for it at random.
    void add_gate(Context& context);
    void open(const CommandSet& gates);
    /// The specification allows no object to be released while a command waits for a gate.
    void open_all_gates() { open(closed_); }
    bool is_gated(CommandId id) const { return (commands[id].closure & closed_).any(); }
    bool is_over(CommandId id) const { return known_[id]; }

    std::optional<CommandId> any_event(const Context* context = nullptr);
    const CallbackRecord& call_back(CommandId id, cl_int when, std::function<void()> action = {});

    /// Waits for everything, notes what the callbacks saw, and releases the events.
    void end();

    std::deque<Command> commands;

private:
    std::vector<CommandId> order_behind_conflicts(Queue& queue, const std::vector<Use>& uses);
    std::optional<CommandId> issue(Queue& queue, const Request& request,
                                   const std::vector<CommandId>& waits);
    /// The command itself if it has an event, and else a marker behind it.
    CommandId with_event(CommandId id);
    void await_event(CommandId id);
    void open_before_waiting(const CommandSet& gates);

    const Api& cl_;
    Limits limits_;
    Script& script_;
    /// What the host knows to be over.
    CommandSet known_;
    CommandSet closed_;
    std::deque<CallbackRecord> callbacks_;
};

} // namespace layer_test
