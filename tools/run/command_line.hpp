// What clmulti-run is asked to do.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace clmulti::run {

/// The exit status when clmulti-run itself fails, as for `env` and `timeout`.
inline constexpr int own_failure = 125;

struct Settings {
    /// The program and its arguments.
    std::vector<std::string> command;
    std::filesystem::path report_file;
    std::filesystem::path trace_file;
    bool is_quiet = false;
    bool compares = false;
    bool is_dry_run = false;
};

/// Gives an exit status instead if it has printed help or an error.
std::variant<Settings, int> parse_command_line(int count, char** arguments);

} // namespace clmulti::run
