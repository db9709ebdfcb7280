#include "report/folder.hpp"

#include "report/process.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <unistd.h>

namespace clmulti::report {
namespace {

constexpr const char* report_extension = ".json";

std::atomic<bool> was_announced = false;

/// Empty unless clmulti-run started the program. Process ids are used again, and are kept through
/// exec, so the name also has the time of the first call.
std::filesystem::path own_file() {
    static const auto first_call = std::chrono::steady_clock::now().time_since_epoch().count();
    const char* folder = std::getenv(folder_variable);
    if (folder == nullptr || *folder == '\0') {
        return {};
    }
    return std::filesystem::path(folder) /
           fmt::format("{}-{}{}", getpid(), first_call, report_extension);
}

} // namespace

// These two ignore failures: the folder is gone if the process has outlived clmulti-run.

void announce_process() noexcept {
    was_announced = true;
    const std::ofstream file(own_file(), std::ios::app);
}

void leave_report(const ProcessFacts& facts) noexcept {
    if (const std::filesystem::path file = own_file(); !file.empty()) {
        std::ofstream(file) << report_json(facts);
    }
}

std::string report_json(const ProcessFacts& facts) {
    Report report = report_of(facts);
    // Python may load the layer only to ask, before any loader has started it.
    report.processes = was_announced ? 1 : 0;
    return to_json_text(report);
}

Report collect(const std::filesystem::path& folder) {
    std::vector<Report> reports;
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
        if (entry.path().extension() == report_extension) {
            std::ifstream file(entry.path());
            const std::string text(std::istreambuf_iterator<char>(file), {});
            reports.push_back(
                from_json_text(text).value_or(Report{.processes = 1, .unreported_processes = 1}));
        }
    }
    return merged(reports);
}

} // namespace clmulti::report
