// Runs programs so that they, and whoever started clmulti-run, see signals as they would without
// clmulti-run in between.
#pragma once

#include "run/system.hpp"

#include <csignal>

namespace clmulti::run {

/// Tells a signal for the whole process group, as from Ctrl-C, from one for clmulti-run alone.
/// The program has had the first kind already, and must not get it twice.
///
/// It is a process of the group that blocks all signals, so one is pending there if the group got
/// it. Linux signals the newest member of a group first, which is before clmulti-run can ask.
class GroupWitness {
public:
    /// All signals must be blocked.
    GroupWitness();
    GroupWitness(const GroupWitness&) = delete;
    GroupWitness& operator=(const GroupWitness&) = delete;
    ~GroupWitness();

    /// Whether the group has been sent `signal` since this was last asked.
    bool has_seen(int signal) const;

private:
    int socket_ = -1;
    pid_t process_ = 0;
};

struct Ending {
    /// As waitpid() gives it.
    int status = 0;
    double seconds = 0;
    /// A signal came that asks a program to end.
    bool was_interrupted = false;
};

/// From its construction on, signals no longer act on this process.
class Supervisor {
public:
    Supervisor();

    /// Starts a program. `prepare` runs in its process first.
    pid_t start(const Command& command, const Variables& variables,
                const std::function<void()>& prepare) const;

private:
    sigset_t inherited_mask_{};
    bool inherited_ignoring_children_ = false;
};

/// Waits for a program that a Supervisor started, and passes signals on to it.
Ending wait_for(pid_t program);

/// Ends this process as a program ended: with its exit status, or by its signal.
[[noreturn]] void end_like(const Ending& ending);

} // namespace clmulti::run
