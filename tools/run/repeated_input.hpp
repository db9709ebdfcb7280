// Gives two runs of a program the same standard input.
#pragma once

#include "run/system.hpp"

namespace clmulti::run {

/// A file is wound back. What comes through a pipe is kept as it is read, since it may never end.
/// A terminal is left alone, so the user types twice.
class RepeatedInput {
public:
    RepeatedInput();
    RepeatedInput(const RepeatedInput&) = delete;
    RepeatedInput& operator=(const RepeatedInput&) = delete;
    ~RepeatedInput();

    /// Makes this process's standard input begin again, for the next program to inherit.
    void rewind();

private:
    off_t start_;
    /// For a pipe: the real input, a file with what has been read of it, and the process that
    /// feeds both to the program.
    int source_ = -1;
    int kept_ = -1;
    pid_t feeder_ = 0;
};

} // namespace clmulti::run
