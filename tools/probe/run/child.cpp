#include "probe/run/child.hpp"

#include "probe/measure/timing.hpp"

#include <fmt/format.h>

#include <array>
#include <condition_variable>
#include <cstring>
#include <future>
#include <thread>
#include <utility>

#if defined(_WIN32)
// Boost.Process uses these without providing them.
#include <windows.h>
#ifndef __kernel_entry
#define __kernel_entry
#endif
#endif

#include <boost/version.hpp>
// The interface that every Boost since 1.74 has, and that needs no compiled library.
#if BOOST_VERSION >= 108600
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/env.hpp>
#include <boost/process/v1/io.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/env.hpp>
#include <boost/process/io.hpp>
namespace process = boost::process;
#endif

namespace clmulti::probe {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kept_output_bytes = 2000;
/// How long to wait for what should follow at once: a killed child's end, or that of its pipes.
constexpr auto patience = 2s;

/// Reads a pipe on a thread of its own, which is left behind if some process keeps the pipe open.
class Reader {
public:
    /// Keeps only the last `most_bytes`.
    explicit Reader(process::pipe pipe, std::size_t most_bytes = std::string::npos) {
        std::thread([pipe = std::move(pipe), shared = shared_, most_bytes]() mutable {
            std::array<char, 4096> chunk{};
            for (int count = 1; count > 0;) {
                count = pipe.read(chunk.data(), chunk.size());
                const std::scoped_lock lock(shared->mutex);
                std::string& text = shared->text;
                text.append(chunk.data(), count);
                text.erase(0, text.size() - std::min(text.size(), most_bytes));
                shared->has_ended = count == 0;
                shared->changed.notify_one();
            }
        }).detach();
    }

    /// What has come since the last call. Waits a while if that is nothing.
    std::string take_some() {
        std::unique_lock lock(shared_->mutex);
        if (shared_->text.empty()) {
            // Waking seldom leaves the cores to the measurement.
            shared_->changed.wait_for(lock, shared_->has_ended ? 2ms : 200ms);
        }
        return std::exchange(shared_->text, {});
    }

    /// All that is left, once the child has ended.
    std::string take_rest() {
        std::unique_lock lock(shared_->mutex);
        shared_->changed.wait_for(lock, patience, [&] { return shared_->has_ended; });
        return std::exchange(shared_->text, {});
    }

private:
    struct Shared {
        std::mutex mutex;
        std::condition_variable changed;
        std::string text;
        bool has_ended = false;
    };
    std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

process::environment changed_environment(const EnvironmentChanges& changes) {
    process::environment variables = boost::this_process::environment();
    for (const auto& [name, value] : changes) {
        variables.erase(name);
        if (value) {
            variables.set(name, *value); // Its operator[] reads past the end of shorter entries.
        }
    }
    return variables;
}

std::string status_of(const process::child& child) {
    const int status = child.native_exit_code();
#if defined(_WIN32)
    // A crash shows as a status such as 0xc0000005.
    return fmt::format("exit status {:#x}", static_cast<unsigned>(status));
#else
    return WIFSIGNALED(status)
               ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
               : fmt::format("exit status {}", WEXITSTATUS(status));
#endif
}

/// A process that is stuck inside a kernel driver cannot be killed, and is then left behind.
void stop(process::child child) {
    std::packaged_task<void()> kill([child = std::move(child)]() mutable { child.terminate(); });
    const std::future<void> killed = kill.get_future();
    std::thread(std::move(kill)).detach();
    killed.wait_for(patience);
}

} // namespace

std::map<std::string, std::string> current_environment() {
    std::map<std::string, std::string> variables;
    for (const auto& variable : boost::this_process::environment()) {
        variables.emplace(variable.get_name(), variable.to_string());
    }
    return variables;
}

ChildEnd run_child(std::vector<std::string> command, const EnvironmentChanges& changes,
                   const ChildLimits& limits,
                   const std::function<void(std::string_view)>& on_line) {
    std::string program = command.front();
    command.erase(command.begin());
    process::pipe message_pipe;
    process::pipe output_pipe;
    process::child child(
#if defined(_WIN32)
        // What `args` comes to. That could also start a shell, and so needs a compiled library.
        process::detail::api::exe_cmd_init<char>::exe_args(std::move(program), std::move(command)),
#else
        std::move(program), process::args(command),
#endif
        changed_environment(changes), process::std_out > message_pipe,
        process::std_err > output_pipe);
    Reader messages(std::move(message_pipe));
    Reader output(std::move(output_pipe), kept_output_bytes);

    const Stopwatch watch;
    double limit_s = limits.first_message_s;
    std::string pending;
    for (;;) {
        const bool is_running = child.running();
        pending += is_running ? messages.take_some() : messages.take_rest();
        for (std::size_t at = 0; (at = pending.find('\n')) != std::string::npos;) {
            on_line(std::string_view(pending).substr(0, at));
            pending.erase(0, at + 1);
            limit_s = limits.total_s;
        }
        if (!is_running) {
            return {std::nullopt, status_of(child), output.take_rest()};
        }
        if (watch.ms() > limit_s * 1e3) {
            stop(std::move(child));
            return {limit_s, "", output.take_rest()};
        }
    }
}

} // namespace clmulti::probe
