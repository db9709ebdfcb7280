#include "run/traces.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <map>

namespace clmulti::run {
namespace {

/// A trace numbers the host and its devices from 1, and their tracks from 10,000 times that.
constexpr std::uint64_t processes_in_a_trace = 1000;
constexpr std::uint64_t tracks_in_a_trace = processes_in_a_trace * 10000;

/// Keeps the events of the trace at `position` apart from those of the others.
void shift(nlohmann::json& event, std::size_t position, double microseconds) {
    event["pid"] = event.at("pid").get<std::uint64_t>() + position * processes_in_a_trace;
    event["tid"] = event.at("tid").get<std::uint64_t>() + position * tracks_in_a_trace;
    event["ts"] = event.at("ts").get<double>() + microseconds;
    if (event.contains("id")) {
        event["id"] = fmt::format("{}{:06x}", event["id"].get<std::string>(), position);
    }
    if (position > 0 && event.at("name") == "process_name") {
        nlohmann::json& name = event["args"]["name"];
        name = fmt::format("runtime {}, {}", position + 1, name.get<std::string>());
    }
}

} // namespace

void join_traces(const std::filesystem::path& folder, std::FILE* output) {
    // A file's name starts with the time at which its trace does; see TraceFile.
    std::multimap<double, std::filesystem::path> traces;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
        traces.emplace(std::strtod(file.filename().c_str(), nullptr), file);
    }
    std::fputs(R"({"traceEvents":[)", output);
    const char* separator = "\n";
    std::size_t position = 0;
    for (const auto& [start, path] : traces) {
        std::ifstream file(path);
        for (std::string line; std::getline(file, line);) {
            // Each event has a line. No other line is an object.
            nlohmann::json event =
                nlohmann::json::parse(line.substr(0, line.rfind('}') + 1), nullptr, false);
            if (event.contains("ph")) {
                shift(event, position, start - traces.begin()->first);
                std::fputs((std::exchange(separator, ",\n") + event.dump()).c_str(), output);
            }
        }
        ++position;
    }
    std::fputs("\n]}\n", output);
}

} // namespace clmulti::run
