#include "run/system.hpp"

#include <array>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <sstream>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace clmulti::run {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::vector<std::string> split_at_colons(const std::string& list) {
    std::vector<std::string> parts;
    std::istringstream stream(list);
    for (std::string part; std::getline(stream, part, ':');) {
        parts.push_back(part);
    }
    return parts;
}

std::string contents_of(const fs::path& file) {
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    return text.str();
}

int or_throw(int result, const std::string& action) {
    if (result == -1) {
        throw std::system_error(errno, std::generic_category(), "cannot " + action);
    }
    return result;
}

pid_t fork_child(const std::function<void()>& work) {
    const pid_t parent = getpid();
    const pid_t child = or_throw(fork(), "start a process");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent) {
            work();
        }
        _exit(0);
    }
    return child;
}

void end_child(pid_t child) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
}

void execute(Command command, const Variables& variables) {
    for (const auto& [name, value] : variables) {
        value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
    }
    std::vector<char*> arguments;
    for (std::string& argument : command) {
        arguments.push_back(argument.data());
    }
    arguments.push_back(nullptr);
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    std::fprintf(stderr, "clmulti-run: cannot run '%s': %s\n", arguments.front(),
                 std::strerror(error));
    _exit(error == ENOENT ? 127 : 126);
}

std::string output_of(const Command& command, const Variables& variables) {
    std::array<int, 2> ends{};
    or_throw(pipe(ends.data()), "make a pipe");
    const pid_t child = fork_child([&] {
        dup2(ends[1], STDOUT_FILENO);
        disconnect(STDERR_FILENO);
        execute(command, variables);
    });
    close(ends[1]);
    std::string output;
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = read(ends[0], block.data(), block.size())) > 0;) {
        output.append(block.data(), static_cast<std::size_t>(size));
    }
    close(ends[0]);
    waitpid(child, nullptr, 0);
    return output;
}

void disconnect(int descriptor) {
    if (const int nowhere = open("/dev/null", O_RDWR); nowhere != descriptor) {
        dup2(nowhere, descriptor);
        close(nowhere);
    }
}

void close_inherited_pipes() {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd", ignored)) {
        const int descriptor = std::stoi(entry.path().filename());
        if (descriptor > STDERR_FILENO && (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) == 0 &&
            (entry.is_fifo(ignored) || entry.is_socket(ignored))) {
            close(descriptor);
        }
    }
}

std::vector<fs::path> library_folders() {
    void* self = dlopen(nullptr, RTLD_LAZY);
    Dl_serinfo sizes{};
    dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes);
    std::vector<Dl_serinfo> memory(sizes.dls_size / sizeof sizes + 1, sizes);
    dlinfo(self, RTLD_DI_SERINFO, memory.data());
    const Dl_serpath* entries = &memory.front().dls_serpath[0];
    std::vector<fs::path> folders(sizes.dls_cnt);
    for (std::size_t i = 0; i < folders.size(); ++i) {
        folders[i] = entries[i].dls_name;
    }
    return folders;
}

fs::path find_program(const std::string& name) {
    std::error_code absent;
    if (name.find('/') != std::string::npos) {
        return fs::canonical(name, absent);
    }
    for (const std::string& folder : split_at_colons(variable("PATH"))) {
        const fs::path file = fs::path(folder) / name;
        if (access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file, absent)) {
            return fs::canonical(file, absent);
        }
    }
    return {};
}

} // namespace clmulti::run
