// What the command line asks for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace clmulti::probe {

/// The user's mistake, as opposed to a driver's failure.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What a child process does with the selected devices.
enum class Job : std::uint8_t {
    List,
    /// Everything that concerns the first device alone.
    Device,
    /// Its concurrency again, under a changed environment.
    Trial,
    Together,
};

struct UserKernelSettings {
    std::string source;
    std::string name;
    std::string build_flags;
    std::vector<std::size_t> global;
    std::vector<std::size_t> local;
    std::vector<std::string> arguments;
};

struct Settings {
    enum class Command : std::uint8_t { Probe, Show, Compare };

    Command command = Command::Probe;
    std::vector<std::string> files;

    std::string devices = "all";
    bool list = false;
    bool quick = false;
    bool expect_concurrent = false;
    double time_limit_s = 60;

    std::size_t kernels = 16;
    /// Left unset, these two are scaled to the device.
    std::optional<std::size_t> size;
    std::optional<int> iterations;
    std::optional<UserKernelSettings> user_kernel;

    bool json = false;
    bool markdown = false;
    std::optional<std::string> html;

    /// Set in child processes only.
    std::optional<Job> job;
};

inline constexpr std::size_t default_axpy_size = 1000;

} // namespace clmulti::probe
