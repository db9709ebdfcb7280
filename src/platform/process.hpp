// What fork() and exit() mean for runtimes. They concern the whole process, and so does this state.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace clmulti::detail {

extern std::atomic<bool> forked_from_user_of_opencl;

/// The driver's threads do not exist in such a child, so any call into it could hang.
inline bool in_forked_child() { return forked_from_user_of_opencl.load(std::memory_order_relaxed); }

[[noreturn]] void throw_forked();

inline void refuse_if_forked() {
    if (in_forked_child()) {
        throw_forked();
    }
}

/// Must precede the first call into OpenCL, which may start a driver's threads.
void watch_for_fork();

enum class Exit : std::uint8_t { ByReturn, ByCall };

class ExitListener {
public:
    virtual ~ExitListener() = default;
    /// The program has returned from main or called exit(). The listener must leave the driver
    /// alone afterwards, whose static objects are about to be destroyed. It may be told again.
    virtual void before_exit(Exit how) = 0;
};

void listen_for_exit(std::weak_ptr<ExitListener> listener);

/// What the driver has just done.
enum class After : std::uint8_t { Starting, Building, OwnWork, ProgramsWork };

/// Drivers make static objects as they first compile and run kernels, and exit() destroys those
/// before it calls any handler that is older. So this installs the handler again: the first time
/// for each occasion, and then ever more rarely.
void renew_exit_handler(After occasion);

} // namespace clmulti::detail
