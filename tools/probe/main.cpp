// clmulti-probe: runs what the command line asks for, prints it, and chooses the exit status.
#include "probe/command_line.hpp"
#include "probe/render/pages.hpp"
#include "probe/report/words.hpp"
#include "probe/run/supervisor.hpp"
#include "probe/run/system.hpp"
#include "probe/run/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace clmulti::probe {
namespace {

enum ExitStatus : int { Done, NotConcurrent, WrongUse, DriverFailure };

/// One line on the terminal, which is gone when the run ends.
struct ProgressLine {
    ProgressLine() = default;
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { show(""); }

    static void show(const std::string& text) {
        if (is_terminal(stderr)) {
            std::cerr << "\r\x1b[K" << text << std::flush;
        }
    }
};

void print_error(std::string_view message) {
    std::cerr << "clmulti-probe: ";
    for (const std::string& line : printable_lines(message)) {
        std::cerr << line << '\n';
    }
}

void write_file(const std::string& path, std::ios::openmode mode, const std::string& text) {
    std::ofstream file(path, mode | std::ios::binary);
    if (!(file << text << std::flush)) {
        throw UsageError(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
    }
}

/// Fails before anything is measured, and leaves the path as it was.
void check_html_path(const Settings& settings) {
    std::vector<std::string> inputs = settings.files;
    if (settings.user_kernel) {
        inputs.push_back(settings.user_kernel->source);
    }
    std::error_code missing;
    for (const std::string& input : inputs) {
        if (std::filesystem::equivalent(input, *settings.html, missing)) {
            throw UsageError(fmt::format("--html would overwrite the input '{}'", input));
        }
    }
    const bool existed = exists(std::filesystem::symlink_status(*settings.html, missing));
    write_file(*settings.html, std::ios::app, "");
    if (!existed) {
        std::filesystem::remove(*settings.html, missing);
    }
}

void publish(const Settings& settings, const Document& page, const Report* report = nullptr) {
    if (settings.json) {
        std::cout << to_json(*report);
    } else if (settings.markdown) {
        std::cout << to_markdown(page);
    } else {
        std::cout << to_text(page, is_terminal(stdout) && std::getenv("NO_COLOR") == nullptr);
    }
    if (settings.html) {
        write_file(*settings.html, std::ios::trunc, to_html(page));
    }
    if (!std::cout.flush()) {
        throw UsageError("cannot write the standard output");
    }
}

ExitStatus status_of(const Report& report, const Settings& settings) {
    std::vector<Failure> failures = report.failures;
    bool concurrent = true;
    for (const DeviceReport& device : report.devices) {
        failures.insert(failures.end(), device.failures.begin(), device.failures.end());
        concurrent = concurrent && device.concurrency &&
                     device.concurrency->verdict == Verdict::Yes &&
                     (!device.user_kernel || device.user_kernel->overlap.verdict == Verdict::Yes);
    }
    if (!failures.empty()) {
        const auto is_usage = [](const Failure& f) { return f.kind == Failure::Kind::Usage; };
        return std::ranges::all_of(failures, is_usage) ? WrongUse : DriverFailure;
    }
    return settings.expect_concurrent && !concurrent ? NotConcurrent : Done;
}

ExitStatus run_probe(const Settings& settings, std::vector<std::string> command) {
    command.front() = this_program();
    const Report report = [&] {
        const ProgressLine progress;
        return probe_devices(settings, command, ProgressLine::show);
    }();
    if (report.devices.empty()) {
        for (const Failure& failure : report.failures) {
            print_error(failure.kind == Failure::Kind::Error
                            ? failure.message
                            : failure_text(failure) + '\n' + failure.output);
        }
    }
    if (!report.devices.empty() || settings.json) {
        publish(settings, report_page(report), &report);
    }
    return status_of(report, settings);
}

Document saved_page(const Settings& settings) {
    std::vector<SavedFile> files;
    files.reserve(settings.files.size());
    for (const std::string& path : settings.files) {
        files.push_back({path, load_results(path)});
    }
    const auto* report = std::get_if<Report>(&files.front().results);
    return settings.command == Settings::Command::Show && report != nullptr
               ? report_page(*report)
               : comparison_page(files);
}

ExitStatus run(int argc, char** argv) {
    const std::optional<Settings> settings = parse_command_line(argc, argv);
    if (!settings) {
        return Done;
    }
    if (settings->job) {
        run_worker(*settings);
    }
    if (settings->html) {
        check_html_path(*settings);
    }
    if (settings->command == Settings::Command::Probe) {
        return run_probe(*settings, {argv, argv + argc});
    }
    publish(*settings, saved_page(*settings));
    return Done;
}

} // namespace
} // namespace clmulti::probe

// NOLINTNEXTLINE(bugprone-exception-escape): printing an error throws only for lack of memory
int main(int argc, char** argv) {
    using namespace clmulti::probe;
    try {
        return run(argc, argv);
    } catch (const UsageError& error) {
        print_error(error.what());
        return WrongUse;
    } catch (const std::exception& error) {
        print_error(error.what());
        return DriverFailure;
    }
}
