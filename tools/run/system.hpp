// Small conveniences over POSIX: variables, files, and starting programs.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <sys/types.h>
#include <vector>

namespace clmulti::run {

namespace fs = std::filesystem;

using Command = std::vector<std::string>;

/// Environment variables to set. An empty value removes one.
using Variables = std::map<std::string, std::string>;

/// Empty if it is not set.
std::string variable(const char* name);

/// The parts of a list such as PATH.
std::vector<std::string> split_at_colons(const std::string& list);

/// Empty if it cannot be read.
std::string contents_of(const fs::path& file);

/// Returns `result`. If that is -1, throws an error that says what could not be done and why.
int or_throw(int result, const std::string& action);

/// Runs `work` in a child process, which is killed if this one dies first.
pid_t fork_child(const std::function<void()>& work);

/// Kills and reaps a child.
void end_child(pid_t child);

/// Replaces this process. On failure it says why and exits as a shell would, with 126 or 127.
[[noreturn]] void execute(Command command, const Variables& variables);

/// The standard output of a command, whose errors are dropped.
std::string output_of(const Command& command, const Variables& variables);

/// Makes one of the standard streams lead nowhere.
void disconnect(int descriptor);

/// Closes the pipes and sockets that a program would inherit, beyond the standard streams. Files
/// stay open, since closing one would drop this process's locks on it.
void close_inherited_pipes();

/// Where the dynamic linker looks, apart from its cache: LD_LIBRARY_PATH and the system's folders.
std::vector<fs::path> library_folders();

/// The file that running `name` would start, with links resolved; empty if there is none.
fs::path find_program(const std::string& name);

} // namespace clmulti::run
