// clmulti-run: runs a program with the layer, and then says what the layer did for it.
#include "report/folder.hpp"
#include "run/command_line.hpp"
#include "run/loaders.hpp"
#include "run/repeated_input.hpp"
#include "run/supervisor.hpp"
#include "run/traces.hpp"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace clmulti::run {
namespace {

/// Where the program's processes leave their reports and traces.
class RunFolder {
public:
    RunFolder() {
        std::string name = fs::absolute(fs::temp_directory_path()) / "clmulti-run.XXXXXX";
        or_throw(mkdtemp(name.data()) != nullptr ? 0 : -1, "make " + name);
        path_ = name;
        fs::create_directory(traces());
    }
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    const fs::path& reports() const { return path_; }
    fs::path traces() const { return path_ / "traces"; }

private:
    fs::path path_;
};

/// A file that the user asked for. It is opened before the run, so that a wrong name costs no run.
class OutputFile {
public:
    /// With an empty `path` there is none.
    explicit OutputFile(const fs::path& path) : action_("write " + path.string()) {
        if (!path.empty()) {
            file_.reset(std::fopen(path.c_str(), "we"));
            or_throw(file_ ? 0 : -1, action_);
        }
    }

    void write(const std::function<void(std::FILE*)>& writer) const {
        if (file_) {
            writer(file_.get());
            or_throw(std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0 ? -1 : 0,
                     action_);
        }
    }

private:
    std::string action_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

/// Otherwise a file of ours could take the number of a standard stream that was left closed.
/// The program still finds that stream closed.
void reserve_closed_streams() {
    int descriptor = 0;
    do {
        descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
    } while (descriptor != -1 && descriptor <= STDERR_FILENO);
    close(descriptor);
}

bool could_not_start(const Ending& ending, const fs::path& program) {
    return access(program.c_str(), X_OK) != 0 && ending.status != 0;
}

void print_plan(const LoaderPlan& plan) {
    const nlohmann::json json{{"layer", plan.layer.string()},
                              {"unfit_loader", plan.unfit.string()},
                              {"substitute_loader", plan.substitute.string()},
                              {"variables", plan.variables}};
    std::puts(json.dump(2).c_str());
}

/// The second run has the program's real streams, so that its output appears once.
Ending run_without_layer(const Supervisor& supervisor, const Command& command,
                         RepeatedInput& input) {
    input.rewind();
    const Ending ending =
        wait_for(supervisor.start(command, {}, [] { disconnect(STDOUT_FILENO); }));
    input.rewind();
    return ending;
}

Ending run_with_layer(const Supervisor& supervisor, const Settings& settings, Variables variables,
                      const RunFolder& folder) {
    variables[report::folder_variable] = folder.reports();
    if (!settings.trace_file.empty()) {
        variables["CLMULTI_TRACE"] = folder.traces();
    }
    const pid_t program = supervisor.start(settings.command, variables, [] {});
    // The other end of a pipe should notice when the program closes it.
    disconnect(STDIN_FILENO);
    disconnect(STDOUT_FILENO);
    close_inherited_pipes();
    return wait_for(program);
}

Ending run(const Settings& settings, const fs::path& program) {
    const LoaderPlan plan = plan_loader(program);
    const OutputFile report_file(settings.report_file);
    const OutputFile trace_file(settings.trace_file);
    const Supervisor supervisor;
    const RunFolder folder;

    std::optional<RepeatedInput> input;
    std::optional<Ending> without;
    if (settings.compares) {
        without = run_without_layer(supervisor, settings.command, input.emplace());
        if (without->was_interrupted || could_not_start(*without, program)) {
            return *without;
        }
    }
    const Ending ending = run_with_layer(supervisor, settings, plan.variables, folder);

    report::Report report = report::collect(folder.reports());
    if (without) {
        report.comparison = {ending.seconds, without->seconds};
    }
    if (!settings.is_quiet && !could_not_start(ending, program)) {
        std::string text = summary(report);
        if (report.processes == 0) {
            text.insert(text.find('\n'), " " + why_layer_was_unused(plan, program));
        }
        if (without && without->status != ending.status) {
            text += "clmulti: the two runs ended with different exit statuses.\n";
        }
        std::fputs(text.c_str(), stderr);
    }
    report_file.write([&](std::FILE* file) { std::fputs(to_json_text(report).c_str(), file); });
    trace_file.write([&](std::FILE* file) { join_traces(folder.traces(), file); });
    return ending;
}

} // namespace
} // namespace clmulti::run

int main(int count, char** arguments) {
    using namespace clmulti::run;
    try {
        reserve_closed_streams();
        const std::variant<Settings, int> parsed = parse_command_line(count, arguments);
        if (const int* status = std::get_if<int>(&parsed)) {
            return *status;
        }
        const auto& settings = std::get<Settings>(parsed);
        const fs::path program = find_program(settings.command.front());
        if (settings.is_dry_run) {
            print_plan(plan_loader(program));
            return 0;
        }
        end_like(run(settings, program));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "clmulti-run: %s\n", error.what());
        return own_failure;
    }
}
