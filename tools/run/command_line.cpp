#include "run/command_line.hpp"

#include <CLI/CLI.hpp>

namespace clmulti::run {
namespace {

/// `rest` is what follows the options.
std::vector<std::string> command_in(std::vector<std::string> rest) {
    if (!rest.empty() && rest.front() == "--") {
        rest.erase(rest.begin());
    } else if (!rest.empty() && rest.front().starts_with('-')) {
        throw CLI::ValidationError("There is no option " + rest.front());
    }
    if (rest.empty()) {
        throw CLI::RequiredError("A program to run");
    }
    return rest;
}

} // namespace

std::variant<Settings, int> parse_command_line(int count, char** arguments) {
    Settings settings;
    CLI::App app("Runs an OpenCL program unchanged, with its small kernel launches merged and "
                 "overlapped.",
                 "clmulti-run");
    app.get_formatter()->label("OPTIONS", "OPTIONS] [--] PROGRAM [ARGUMENTS");
    app.prefix_command();
    app.set_version_flag("--version", "clmulti-run " CLMULTI_VERSION);
    app.add_option("--report", settings.report_file, "Write the report as JSON")->type_name("FILE");
    app.add_option("--trace", settings.trace_file, "Write a timeline for Perfetto; slows the run")
        ->type_name("FILE");
    app.add_flag("-q,--quiet", settings.is_quiet, "Print no summary");
    app.add_flag("--compare", settings.compares,
                 "Run the program without clmulti first, and print both times");
    app.add_flag("--dry-run", settings.is_dry_run,
                 "Run nothing; print as JSON how the program would be given the layer");
    app.footer("The exit status is the program's: 125 means that clmulti-run failed, 126 that the\n"
               "program cannot be run, and 127 that it was not found.");
    try {
        app.parse(count, arguments);
        settings.command = command_in(app.remaining());
    } catch (const CLI::Error& error) {
        return app.exit(error) == 0 ? 0 : own_failure;
    }
    return settings;
}

} // namespace clmulti::run
