// What the probe needs of the operating system, apart from child processes.
#pragma once

#include <cstdio>
#include <string>

namespace clmulti::probe {

/// The path of this program's file.
std::string this_program();

/// Whether the stream goes to a terminal that understands colours and other escape codes.
bool is_terminal(std::FILE* stream);

/// Returns a stream to where the standard output went. What is printed there from now on, as
/// drivers and kernels do, goes to the standard error stream.
std::FILE* take_standard_output();

/// A crash then ends this process at once, where it might have opened a window and waited.
void crash_quietly();

} // namespace clmulti::probe
