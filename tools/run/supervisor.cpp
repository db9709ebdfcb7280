#include "run/supervisor.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace clmulti::run {
namespace {

sigset_t all_signals() {
    sigset_t set;
    sigfillset(&set);
    return set;
}

sigset_t set_of(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

bool is_among(int signal, std::initializer_list<int> signals) {
    return std::ranges::count(signals, signal) > 0;
}

/// Lets the signal stop or end this process.
void suffer(int signal) {
    const sigset_t set = set_of(signal);
    std::signal(signal, SIG_DFL);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    sigprocmask(SIG_BLOCK, &set, nullptr);
}

/// The witness's life: it is sent the number of a signal, and says whether that was pending.
void answer_questions(int socket) {
    // Under clmulti-run's name, `pkill clmulti-run` would look like a signal for the group.
    std::memset(program_invocation_name, ' ', std::strlen(program_invocation_name));
    prctl(PR_SET_NAME, "signal-witness");
    for (int signal = 0; recv(socket, &signal, sizeof signal, 0) > 0;) {
        const sigset_t set = set_of(signal);
        const timespec at_once{};
        const bool was_pending = sigtimedwait(&set, nullptr, &at_once) == signal;
        send(socket, &was_pending, sizeof was_pending, 0);
    }
}

void pass_on(const siginfo_t& signal, pid_t program) {
    // What the program sends to its parent is meant for whoever started clmulti-run.
    const pid_t receiver = signal.si_pid == program ? getppid() : program;
    if (receiver == 0) {
        return; // The parent is outside this container.
    }
    if (signal.si_code == SI_QUEUE) {
        sigqueue(receiver, signal.si_signo, signal.si_value);
    } else {
        kill(receiver, signal.si_signo);
    }
}

} // namespace

GroupWitness::GroupWitness() {
    std::array<int, 2> ends{};
    or_throw(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
    process_ = fork_child([&] { answer_questions(ends[1]); });
    close(ends[1]);
    socket_ = ends[0];
}

GroupWitness::~GroupWitness() {
    end_child(process_);
    close(socket_);
}

bool GroupWitness::has_seen(int signal) const {
    bool was_pending = false;
    send(socket_, &signal, sizeof signal, MSG_NOSIGNAL);
    recv(socket_, &was_pending, sizeof was_pending, 0);
    return was_pending;
}

Supervisor::Supervisor() {
    const sigset_t all = all_signals();
    sigprocmask(SIG_BLOCK, &all, &inherited_mask_);
    // A process that ignores this signal is not told how its children end.
    inherited_ignoring_children_ = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

pid_t Supervisor::start(const Command& command, const Variables& variables,
                        const std::function<void()>& prepare) const {
    return fork_child([&] {
        prepare();
        std::signal(SIGCHLD, inherited_ignoring_children_ ? SIG_IGN : SIG_DFL);
        sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
        execute(command, variables);
    });
}

Ending wait_for(pid_t program) {
    const auto began = std::chrono::steady_clock::now();
    // Being younger than the program, it has seen no signal that the program missed.
    const GroupWitness witness;
    const sigset_t all = all_signals();
    Ending ending;
    // A shell learns of Ctrl-Z by seeing this process stop, so it stops once the program has. If
    // the program alone was stopped, it may be continued alone, and this process must stay awake.
    bool is_stop_asked = false;
    while (true) {
        siginfo_t signal{};
        if (sigwaitinfo(&all, &signal) == -1) {
            continue;
        }
        if (signal.si_signo != SIGCHLD && !witness.has_seen(signal.si_signo)) {
            pass_on(signal, program);
        }
        ending.was_interrupted |= is_among(signal.si_signo, {SIGHUP, SIGINT, SIGQUIT, SIGTERM});
        is_stop_asked |= is_among(signal.si_signo, {SIGTSTP, SIGTTIN, SIGTTOU});
        if (waitpid(program, &ending.status, WNOHANG | WUNTRACED | WCONTINUED) == program &&
            (WIFEXITED(ending.status) || WIFSIGNALED(ending.status))) {
            break;
        }
        if (is_stop_asked && WIFSTOPPED(ending.status)) {
            is_stop_asked = false;
            suffer(WSTOPSIG(ending.status));
        }
    }
    ending.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    return ending;
}

void end_like(const Ending& ending) {
    if (WIFSIGNALED(ending.status)) {
        const rlimit no_core{0, 0}; // It would replace the program's own.
        setrlimit(RLIMIT_CORE, &no_core);
        prctl(PR_SET_DUMPABLE, 0);
        suffer(WTERMSIG(ending.status));
        std::exit(128 + WTERMSIG(ending.status)); // Signals cannot end a container's first process.
    }
    std::exit(WEXITSTATUS(ending.status));
}

} // namespace clmulti::run
