// Runs shell commands as a user of clmulti-run would, each test in a folder of its own.
#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <sys/wait.h>
#include <unistd.h>

struct Outcome {
    /// As waitpid() gives it.
    int status = 0;
    std::string out;
    std::string err;

    int exit_status() const { return WIFEXITED(status) ? WEXITSTATUS(status) : -1; }
};

class Shell : public testing::Test {
protected:
    Shell() {
        std::string name = std::filesystem::temp_directory_path() / "a user.XXXXXX";
        folder_ = mkdtemp(name.data());
    }
    ~Shell() override { std::filesystem::remove_all(folder_); }

    /// The script has $run, $layer, $subject, $unloader and $plain_loader, the folder of a loader
    /// that has no layers. It starts in a process group of its own, with nothing to read.
    pid_t start(const std::string& script) const {
        const pid_t shell = fork();
        if (shell == 0) {
            setpgid(0, 0);
            const std::string whole =
                R"(cd "$0"; export TMPDIR="$0" run="$1" layer="$2" subject="$3" plain_loader="$4"
                   export unloader="$5"
                   exec </dev/null >out 2>err
                   )" +
                script;
            execlp("bash", "bash", "-c", whole.c_str(), folder_.c_str(), RUN_PROGRAM, RUN_LAYER,
                   RUN_SUBJECT, RUN_PLAIN_LOADER_FOLDER, RUN_UNLOADER, nullptr);
            _exit(127);
        }
        return shell;
    }

    Outcome finish(pid_t shell) const {
        int status = 0;
        waitpid(shell, &status, 0);
        return {status, text_of("out"), text_of("err")};
    }

    Outcome sh(const std::string& script) const { return finish(start(script)); }

    std::string text_of(const char* name) const {
        std::ifstream file(folder_ / name);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    nlohmann::json json_of(const char* name) const { return nlohmann::json::parse(text_of(name)); }

private:
    std::filesystem::path folder_;
};

using testing::HasSubstr;
using testing::Not;
