// A child process that may hang or crash without taking its parent along.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clmulti::probe {

/// Variables to set, or to remove where the value is absent.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// This process's variables.
std::map<std::string, std::string> current_environment();

struct ChildLimits {
    double first_message_s = 0;
    double total_s = 0;
};

struct ChildEnd {
    /// The limit that it was stopped at, if it was.
    std::optional<double> stopped_after_s;
    /// Otherwise how it ended: `signal 11 (Segmentation fault)` or `exit status 1`.
    std::string status;
    /// The end of its standard error stream.
    std::string output;
};

/// Executes `command` afresh, since OpenCL does not survive a fork, and passes on each whole line
/// of its standard output. The first word is the path of a program.
ChildEnd run_child(std::vector<std::string> command, const EnvironmentChanges& changes,
                   const ChildLimits& limits, const std::function<void(std::string_view)>& on_line);

} // namespace clmulti::probe
