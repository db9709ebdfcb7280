// What the strict driver knows of memory, kernels, queues and commands.
#pragma once

#include "support/opencl.hpp"

#include <dlfcn.h>

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

/// The loader's function of that name.
#define REAL(function)                                                                             \
    [] {                                                                                           \
        static void* const address = dlsym(RTLD_NEXT, #function);                                  \
        return reinterpret_cast<decltype(&(function))>(address);                                   \
    }()

namespace strict {

using Time = std::chrono::steady_clock::time_point;

inline std::uintptr_t address_of(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

struct Extent {
    std::uintptr_t begin = 0;
    std::size_t size = 0;

    std::uintptr_t end() const { return begin + size; }
    bool overlaps(const Extent& other) const { return begin < other.end() && other.begin < end(); }
};

/// A cl_mem or an SVM allocation. The real one lasts until no command refers to this.
struct Memory {
    cl_context context = nullptr;
    cl_mem buffer = nullptr;
    /// Addresses for SVM; for a cl_mem, its bytes within `parent` or itself.
    Extent extent;
    std::shared_ptr<Memory> parent;
    /// SVM: the device whose queue first named it.
    cl_device_id owner = nullptr;
    /// SVM of a CPU device that poses as itself. Any device may copy to and from it.
    bool is_host_memory = false;
    /// A cl_mem: the host addresses that it is mapped to.
    std::optional<Extent> mapped;
    std::size_t last_upload_bytes = 0;
    bool freed = false;
    /// A cl_mem: it lies in the host's memory, or has been given some of the device's.
    bool is_pinned = false;
    bool is_resident = false;
    std::shared_ptr<void> real;

    bool is_svm() const { return buffer == nullptr; }
    const Memory* root() const { return parent ? parent.get() : this; }
};

struct Access {
    /// Null for host memory.
    std::shared_ptr<Memory> memory;
    Extent extent;
    bool writes = false;
    /// A kernel's use of SVM: which bytes it touches is not known.
    bool opaque = false;
};

/// For an access with memory.
inline bool is_within_reach(const Access& access, cl_context context) {
    return access.memory->context == context || (access.memory->is_host_memory && !access.opaque);
}

struct KernelArgument {
    std::size_t size = 0;
    /// Empty for local memory and null buffers.
    std::vector<std::byte> value;
    std::optional<const void*> svm;
    std::shared_ptr<Memory> memory;
};

struct KernelParameter {
    std::string name;
    bool may_write = false;
    bool is_constant = false;
};

struct KernelState {
    std::string name;
    cl_context context = nullptr;
    std::vector<KernelParameter> parameters;
    std::map<cl_uint, KernelArgument> arguments;
    std::vector<void*> declared;
    /// The thread that is setting arguments, and one that it cut short.
    std::thread::id setter;
    std::thread::id interrupted;
    std::shared_ptr<_cl_kernel> real;
};

/// Sizes that were not given are empty.
struct LaunchShape {
    std::vector<std::size_t> offset;
    std::vector<std::size_t> global;
    std::vector<std::size_t> local;
};

/// For each queue, how many of its commands are known to come before some point.
class Clock {
public:
    std::size_t operator[](std::size_t queue) const {
        return queue < counts_.size() ? counts_[queue] : 0;
    }

    void raise(std::size_t queue, std::size_t count) {
        counts_.resize(std::max(counts_.size(), queue + 1));
        counts_[queue] = std::max(counts_[queue], count);
    }

    void join(const Clock& other) {
        for (std::size_t queue = 0; queue < other.counts_.size(); ++queue) {
            raise(queue, other.counts_[queue]);
        }
    }

private:
    std::vector<std::size_t> counts_;
};

struct Queue;

/// A command, or with no queue a user event. Its address serves as its cl_event.
struct Command {
    std::string name;
    std::vector<Access> accesses;
    /// Enqueues the command on the real driver.
    std::function<cl_int(Command&)> action;
    std::vector<std::function<void(cl_int)>> callbacks;

    /// A download lands in `staged`, and reaches `destination` only once the host has synchronised.
    std::vector<std::byte> staged;
    void* destination = nullptr;

    Queue* queue = nullptr;
    cl_context context = nullptr;
    /// From 1, within its queue and among all commands.
    std::size_t position = 0;
    std::size_t serial = 0;
    Clock clock;
    std::shared_ptr<Command> previous;
    std::vector<std::shared_ptr<Command>> waits;

    cl_int status = CL_QUEUED;
    bool held = false;
    bool doomed = false;
    /// A wait or a callback has asked after it, so a hang shows in its status.
    bool is_awaited = false;
    std::optional<Time> first_poll;
    Time started;
    Time ended;

    bool finished() const { return status <= CL_COMPLETE; }
    bool failed() const { return status < CL_COMPLETE; }
};

using CommandPtr = std::shared_ptr<Command>;

struct Queue {
    std::shared_ptr<_cl_command_queue> real;
    cl_context context = nullptr;
    cl_device_id device = nullptr;
    bool profiling = false;
    bool has_failed = false;
    std::size_t index = 0;
    /// Counts of its commands.
    std::size_t enqueued = 0;
    std::size_t flushed = 0;
    std::size_t finished = 0;
    /// Those that the host has not synchronised with, oldest first.
    std::deque<CommandPtr> live;

    const CommandPtr& next() const { return live[live.size() - (enqueued - finished)]; }
};

} // namespace strict
