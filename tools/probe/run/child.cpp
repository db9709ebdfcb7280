#include "probe/run/child.hpp"

#include "probe/measure/timing.hpp"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char** environ; // NOLINT(readability-redundant-declaration): not every unistd.h has it

namespace clmulti::probe {
namespace {

constexpr std::size_t kept_output_bytes = 2000;
/// A process that is stuck inside a kernel driver cannot be killed, and is then left behind.
constexpr double kill_patience_ms = 2000;

class Pipe {
public:
    Pipe() {
        std::array<int, 2> ends{};
        if (pipe(ends.data()) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
        }
        // Out of the way of the descriptors that the child is given, and not inherited otherwise.
        read_end_ = fcntl(ends[0], F_DUPFD_CLOEXEC, message_descriptor + 1);
        write_end_ = fcntl(ends[1], F_DUPFD_CLOEXEC, message_descriptor + 1);
        close(ends[0]);
        close(ends[1]);
        fcntl(read_end_, F_SETFL, O_NONBLOCK);
    }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe() {
        close_end(read_end_);
        close_end(write_end_);
    }

    /// Negative after the end of the stream, which makes poll() ignore it.
    int read_end() const { return read_end_; }
    int write_end() const { return write_end_; }
    void close_write_end() { close_end(write_end_); }

    /// Appends some of what is there now, and says whether there was any.
    bool read_into(std::string& text) {
        std::array<char, 1 << 16> chunk{};
        const ssize_t count = read_end_ < 0 ? 0 : read(read_end_, chunk.data(), chunk.size());
        if (count == 0) {
            close_end(read_end_);
        }
        text.append(chunk.data(), std::max<ssize_t>(count, 0));
        return count > 0;
    }

private:
    static void close_end(int& end) {
        if (end >= 0) {
            close(end);
        }
        end = -1;
    }

    int read_end_ = -1;
    int write_end_ = -1;
};

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(), [](std::string& s) { return s.data(); });
    return pointers;
}

std::vector<std::string> changed_environment(EnvironmentChanges changes) {
    const auto inherited = current_environment();
    changes.insert(inherited.begin(), inherited.end());
    std::vector<std::string> entries;
    for (const auto& [name, value] : changes) {
        if (value) {
            entries.push_back(name + '=' + *value);
        }
    }
    return entries;
}

pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment, Pipe& messages,
            Pipe& output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.write_end(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.write_end(), STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages.write_end(), message_descriptor);
    pid_t child = 0;
    const int error = posix_spawnp(&child, command.front().c_str(), &actions, nullptr,
                                   pointers_to(command).data(), pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
    }
    messages.close_write_end();
    output.close_write_end();
    return child;
}

/// How the child ended, once it has.
std::optional<std::string> reap(pid_t child) {
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == 0) {
        return std::nullopt;
    }
    return WIFSIGNALED(status)
               ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
               : fmt::format("exit status {}", WEXITSTATUS(status));
}

void stop(pid_t child) {
    kill(child, SIGKILL);
    for (const Stopwatch watch; !reap(child) && watch.ms() < kill_patience_ms;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

} // namespace

std::map<std::string, std::string> current_environment() {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text(*entry);
        if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
            variables.emplace(text.substr(0, equals), text.substr(equals + 1));
        }
    }
    return variables;
}

ChildEnd run_child(std::vector<std::string> command, const EnvironmentChanges& changes,
                   const ChildLimits& limits,
                   const std::function<void(std::string_view)>& on_line) {
    Pipe messages;
    Pipe output;
    const pid_t child = spawn(std::move(command), changed_environment(changes), messages, output);
    const Stopwatch watch;
    double limit_s = limits.first_message_s;
    ChildEnd end;
    std::string pending;
    for (;;) {
        // Asked before reading, so that whatever an ended child wrote is still read.
        const std::optional<std::string> status = reap(child);
        while (messages.read_into(pending)) {
        }
        for (std::size_t at = 0; (at = pending.find('\n')) != std::string::npos;) {
            on_line(std::string_view(pending).substr(0, at));
            pending.erase(0, at + 1);
            limit_s = limits.total_s;
        }
        output.read_into(end.output);
        end.output.erase(0, end.output.size() - std::min(end.output.size(), kept_output_bytes));
        if (status) {
            end.status = *status;
            return end;
        }
        if (watch.ms() > limit_s * 1e3) {
            stop(child);
            end.stopped_after_s = limit_s;
            return end;
        }
        // Waking seldom leaves the cores to the measurement.
        std::array<pollfd, 2> waits{
            {{messages.read_end(), POLLIN, 0}, {output.read_end(), POLLIN, 0}}};
        poll(waits.data(), waits.size(), messages.read_end() < 0 ? 2 : 200);
    }
}

} // namespace clmulti::probe
