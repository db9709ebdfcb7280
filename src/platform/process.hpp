// What fork() and exit() mean for runtimes. They concern the whole process, so this is the
// library's only process-wide state.
#pragma once

#include <atomic>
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

class ExitListener {
public:
    virtual ~ExitListener() = default;
    /// Must leave the driver alone afterwards: its static objects are about to be destroyed.
    virtual void before_exit() = 0;
};

/// Also starts watching for fork().
void listen_for_exit(std::weak_ptr<ExitListener> listener);

} // namespace clmulti::detail
