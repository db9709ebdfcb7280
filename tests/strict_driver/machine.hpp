// The strict driver's state. Commands run inside flushes, polls and waits.
#pragma once

#include "strict_driver/driver.hpp"
#include "strict_driver/model.hpp"

#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <random>
#include <set>
#include <unordered_map>

namespace strict {

/// The status of whatever is made to fail.
inline constexpr cl_int injected_status = CL_OUT_OF_RESOURCES;

/// Picks out one of a series of named things.
class Trigger {
public:
    void arm(const std::string& name, std::size_t skip) {
        name_ = name;
        left_ = skip + 1;
    }
    bool armed() const { return left_ > 0; }
    bool fires(std::string_view name) {
        return armed() && name.find(name_) != std::string_view::npos && --left_ == 0;
    }

private:
    std::string name_;
    std::size_t left_ = 0;
};

struct Counted {
    const char* type = nullptr;
    std::size_t references = 0;
};

/// Everything is guarded by `mutex`.
class Machine {
public:
    using Lock = std::unique_lock<std::mutex>;

    explicit Machine(const Settings& chosen)
        : settings(chosen), facts(facts_under(chosen)), random_(chosen.seed) {}

    /// That of the Driver, if one exists. A call holds it, because another thread may end the
    /// Driver meanwhile.
    static std::shared_ptr<Machine> current();

    // objects.cpp
    void retain(const void* handle, const char* type);
    /// False when the program does not hold the handle.
    bool release(const void* handle, const char* type);
    Queue* queue_of(cl_command_queue handle);
    CommandPtr event_of(cl_event handle);
    cl_event make_event(const CommandPtr& command);
    std::shared_ptr<Memory> svm_at(std::uintptr_t address) const;
    Access access_to(cl_mem buffer, bool writes);
    /// Of SVM or of the host, as the address has it.
    Access access_to(const void* pointer, std::size_t size, bool writes);

    // running.cpp
    cl_int enqueue(Queue& queue, const CommandPtr& command, std::span<const cl_event> waits);
    void flush(Queue& queue);
    /// Runs one of the commands that may run; false if there is none.
    bool step();
    /// Runs commands as they become ready, until `stopping`.
    void run_unprompted();
    /// Whether the command's event says that it has finished.
    bool has_signalled(const Command& command) const;
    cl_int poll(Command& command);
    /// `callback` runs under the lock and gets the status. As in PoCL it does not run if the
    /// command fails, unless failures are hangs.
    void call_back(Command& command, std::function<void(cl_int)> callback);
    /// For its event, or else for the command itself, as clFinish does.
    void wait(Lock& lock, const CommandPtr& command, bool for_event = false);

    // rules.cpp
    void violation(const std::string& rule);
    void check_memory(const Command& command);
    void check_races(const Command& command);
    void check_unused(const Memory& memory);
    void check_setter(KernelState& kernel);
    void check_no_user_event_is_awaited(const char* type);

    // limits.cpp
    std::size_t largest_allocation(cl_device_id device) const;
    /// Each of these gives the status that the posed driver would refuse the call with.
    cl_int check_allocation(cl_context context, std::size_t bytes);
    cl_int check_room(std::size_t bytes) const;
    cl_int make_resident(Memory& memory) const;
    cl_int check_launch(const KernelState& kernel, const LaunchShape& shape);
    void check_version_2(const char* function);
    std::size_t largest_group_of(const KernelState& kernel) const;

    // tables.cpp
    void check_tables(const Command& launch, const KernelState& kernel, const LaunchShape& shape);

    const Settings settings;
    const Facts facts;
    std::mutex mutex;
    std::condition_variable changed;
    bool stopping = false;
    std::vector<std::string> violations;
    /// Those that a failure has stopped.
    std::set<cl_context> dead_contexts;

    std::unordered_map<const void*, Counted> counts;
    std::deque<Queue> queues;
    std::unordered_map<const void*, CommandPtr> events;
    std::unordered_map<const void*, KernelState> kernels;
    std::map<std::pair<std::string, cl_uint>, bool> written_parameters;
    std::unordered_map<const void*, std::shared_ptr<Memory>> buffers;
    std::map<std::uintptr_t, std::shared_ptr<Memory>> svm;

    std::size_t calls = 0;
    std::size_t polls = 0;
    std::size_t flushes = 0;
    std::size_t most_live_events = 0;
    std::map<std::string, std::size_t> ended_by_name;

    Trigger call_to_fail;
    Trigger command_to_fail;
    Trigger command_to_hold;
    std::string injected;
    std::size_t lacking_from = std::numeric_limits<std::size_t>::max();
    std::optional<std::size_t> memory_limit;

private:
    bool may_run(const Command& command) const;
    bool follows_failure(const Command& command) const;
    void notify(Command& command);
    bool lands_at_once(const Command& download) const;
    void run(const CommandPtr& command);
    void synchronise(const Command& command);
    void deliver_if(const std::function<bool(const Command&)>& due);
    bool one_in(unsigned n) { return random_() % n == 0; }

    std::mt19937_64 random_;
    std::size_t serial_ = 0;
    Clock host_;
    std::vector<CommandPtr> undelivered_;
};

/// One call into the strict driver, which holds its lock.
struct Call {
    Call(Machine& target, const char* function)
        : machine(target), lock(target.mutex), name(function) {}

    /// Counts the call, and says whether it is the one to fail.
    bool fails();

    Machine& machine;
    Machine::Lock lock;
    const char* name;
};

/// Gives a `clCreate...` function's result for a failure.
inline std::nullptr_t refuse(cl_int* status, cl_int reason) {
    if (status != nullptr) {
        *status = reason;
    }
    return nullptr;
}

std::vector<cl_device_id> devices_of(cl_context context);

/// Gives a `clGet...Info` function's result.
cl_int answer(std::span<const std::byte> value, std::size_t room, void* to, std::size_t* size);

template <class T> cl_int answer(const T& value, std::size_t room, void* to, std::size_t* size) {
    return answer(std::span<const std::byte>(std::as_bytes(std::span(&value, 1))), room, to, size);
}

} // namespace strict

/// Begins an entry point: forwards it when no Driver exists, and else declares `call`.
#define ENTER(function, ...)                                                                       \
    const auto current_machine = strict::Machine::current();                                       \
    if (current_machine == nullptr) {                                                              \
        return REAL(function)(__VA_ARGS__);                                                        \
    }                                                                                              \
    strict::Call call(*current_machine, #function)
