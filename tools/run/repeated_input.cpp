#include "run/repeated_input.hpp"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace clmulti::run {
namespace {

/// A signal that no program is likely to send to its process group.
int feeders_end() { return SIGRTMAX; }

/// Writes to `to` all that is `kept`, and adds to that from `source` whenever it runs out.
void feed(int source, int kept, int to) {
    sigset_t end;
    sigemptyset(&end);
    sigaddset(&end, feeders_end());
    std::signal(feeders_end(), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &end, nullptr);
    std::array<char, 65536> block{};
    for (off_t done = 0;;) {
        ssize_t size = pread(kept, block.data(), block.size(), done);
        if (size == 0) {
            pollfd input{source, POLLIN, 0};
            poll(&input, 1, -1);
            sigprocmask(SIG_BLOCK, &end, nullptr); // What is read must also be kept.
            size = read(source, block.data(), block.size());
            size = size > 0 ? pwrite(kept, block.data(), static_cast<std::size_t>(size), done) : 0;
            sigprocmask(SIG_UNBLOCK, &end, nullptr);
        }
        if (size <= 0 || write(to, block.data(), static_cast<std::size_t>(size)) != size) {
            return;
        }
        done += size;
    }
}

} // namespace

RepeatedInput::RepeatedInput() : start_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {
    if (start_ == -1 && errno == ESPIPE && isatty(STDIN_FILENO) == 0) {
        source_ = or_throw(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "keep the standard input");
        kept_ = or_throw(memfd_create("input", MFD_CLOEXEC), "keep the standard input");
    }
}

RepeatedInput::~RepeatedInput() {
    if (feeder_ != 0) {
        end_child(feeder_);
    }
}

void RepeatedInput::rewind() {
    if (source_ == -1) {
        lseek(STDIN_FILENO, start_, SEEK_SET);
        return;
    }
    std::array<int, 2> ends{};
    or_throw(pipe(ends.data()), "make a pipe");
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    if (feeder_ != 0) {
        kill(feeder_, feeders_end());
        waitpid(feeder_, nullptr, 0);
    }
    feeder_ = fork_child([&] {
        close(STDIN_FILENO);
        close(STDOUT_FILENO);
        feed(source_, kept_, ends[1]);
    });
    close(ends[1]);
}

} // namespace clmulti::run
