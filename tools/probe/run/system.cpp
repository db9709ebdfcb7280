#include "probe/run/system.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/runtime_symbol_info.hpp>

#include <fcntl.h>
#include <unistd.h>
#if defined(_WIN32)
#include <windows.h>
#endif

namespace clmulti::probe {

std::string this_program() { return boost::dll::program_location().string(); }

bool is_terminal(std::FILE* stream) {
#if defined(_WIN32)
    auto* const console = GetStdHandle(stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    DWORD mode = 0;
    return GetConsoleMode(console, &mode) &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
#else
    const char* type = std::getenv("TERM");
    return isatty(fileno(stream)) != 0 && (type == nullptr || std::string_view(type) != "dumb");
#endif
}

std::FILE* take_standard_output() {
    const int taken = dup(STDOUT_FILENO);
    if (taken < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot use the standard streams");
    }
#if !defined(_WIN32)
    fcntl(taken, F_SETFD, FD_CLOEXEC); // A driver may start a linker.
#endif
    return fdopen(taken, "wb");
}

void crash_quietly() {
#if defined(_WIN32)
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
#endif
}

} // namespace clmulti::probe
