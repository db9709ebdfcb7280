#include "probe/report/json.hpp"

#include "probe/judge/statistics.hpp"
#include "probe/report/schema.hpp"
#include "probe/settings.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace clmulti::probe {
namespace {

constexpr std::size_t largest_file = std::size_t{64} << 20;
constexpr int deepest_nesting = 64;

std::string dump(const Json& json, int indent) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

/// Digits beyond the sixth are noise.
void round_numbers(Json& json) {
    if (json.is_number_float()) {
        json = std::stod(fmt::format("{:.6g}", json.get<double>()));
    } else if (json.is_structured()) {
        std::for_each(json.begin(), json.end(), round_numbers);
    }
}

/// PowerShell saves redirected output as UTF-16.
std::string as_utf8(std::string text) {
    const bool little_endian = text.starts_with("\xFF\xFE");
    if (!little_endian && !text.starts_with("\xFE\xFF")) {
        return text;
    }
    std::u16string units;
    for (std::size_t i = 2; i + 1 < text.size(); i += 2) {
        const auto first = static_cast<unsigned char>(text[i]);
        const auto second = static_cast<unsigned char>(text[i + 1]);
        units += static_cast<char16_t>(little_endian ? second << 8 | first : first << 8 | second);
    }
    return boost::locale::conv::utf_to_utf<char>(units);
}

void check_schema(const Json& version) {
    const std::string text = version.is_string() ? version.get<std::string>() : dump(version, -1);
    if (text != std::to_string(schema_version)) {
        throw UsageError(fmt::format("it has schema version {}, and this release reads version {}. "
                                     "Use a newer clmulti-probe",
                                     text, schema_version));
    }
}

/// `tiny/raw/device:0/manual_time` is `tiny/raw` on `device:0`.
std::pair<std::string, std::string> split_benchmark_name(const std::string& full_name) {
    std::vector<std::string> parts;
    boost::split(parts, full_name, [](char c) { return c == '/'; });
    std::string device;
    std::vector<std::string> kept;
    for (const std::string& part : parts) {
        const auto begins = [&](const char* prefix) { return part.starts_with(prefix); };
        const auto harness = {"manual_time", "real_time", "process_time",    "iterations:",
                              "repeats:",    "min_time:", "min_warmup_time:"};
        if (begins("device:")) {
            device = part;
        } else if (device.empty() || std::ranges::none_of(harness, begins)) {
            kept.push_back(part);
        }
    }
    return {boost::join(kept, "/"), device};
}

/// The times of one benchmark: its repetitions, or their median where only that was saved.
struct Repetitions {
    std::size_t position = 0;
    std::vector<double> ms;
};

void add_run(const Json& run, std::vector<double>& ms) {
    static const std::map<std::string, double> ms_per_unit{
        {"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
    const std::string aggregate = run.value("aggregate_name", "");
    if (run.value("error_occurred", false) || run.value("skipped", false) ||
        (!aggregate.empty() && aggregate != "median")) {
        return;
    }
    const auto unit = ms_per_unit.find(run.value("time_unit", "ns"));
    if (unit == ms_per_unit.end()) {
        throw UsageError("a benchmark has an unknown time unit");
    }
    ms.push_back(run.at("real_time").get<double>() * unit->second);
}

BenchmarkResults benchmark_device(const Json& context, const std::string& key) {
    BenchmarkResults results;
    results.device = key.empty() ? "no device" : context.value(key, key);
    // From the right, since only the name is free to hold the separator.
    for (std::string* field : {&results.driver_version, &results.platform}) {
        if (const auto bar = results.device.rfind(" | "); bar != std::string::npos) {
            *field = results.device.substr(bar + 3);
            results.device.resize(bar);
        }
    }
    return results;
}

std::vector<BenchmarkResults> read_benchmarks(const Json& json) {
    std::map<std::string, std::map<std::string, Repetitions>> by_device;
    for (const Json& run : json.at("benchmarks")) {
        const auto [name, device] =
            split_benchmark_name(run.value("run_name", run.at("name").get<std::string>()));
        auto& by_name = by_device[device];
        const auto entry = by_name.try_emplace(name, Repetitions{by_name.size(), {}}).first;
        add_run(run, entry->second.ms);
    }
    std::vector<BenchmarkResults> all;
    for (const auto& [device, by_name] : by_device) {
        BenchmarkResults& results = all.emplace_back(benchmark_device(json.at("context"), device));
        results.entries.resize(by_name.size());
        for (const auto& [name, times] : by_name) {
            results.entries[times.position] = {
                name, times.ms.empty() ? std::nullopt : std::optional(median(times.ms))};
        }
    }
    return all;
}

SavedResults read_results(const Json& json) {
    if (json.contains("schema_version") && json.value("tool", "") == "clmulti-probe") {
        check_schema(json.at("schema_version"));
        return json.get<Report>();
    }
    if (json.contains("context") && json.at("context").contains("clmulti_schema")) {
        check_schema(json.at("context").at("clmulti_schema"));
        return read_benchmarks(json);
    }
    throw UsageError("it is JSON, but not from clmulti-probe --json or clmulti-bench");
}

std::string read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    std::array<char, 1 << 16> chunk{};
    while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
        text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
        if (text.size() > largest_file) {
            throw UsageError(fmt::format("it is larger than {} MiB", largest_file >> 20));
        }
    }
    if (!file.eof()) {
        throw UsageError(std::strerror(errno));
    }
    return text;
}

} // namespace

std::string to_json(const Report& report) {
    Json json{{"tool", "clmulti-probe"}, {"schema_version", schema_version}};
    json.update(Json(report));
    round_numbers(json);
    return dump(json, 2) + '\n';
}

std::string encode(const Progress& progress) { return dump(progress, -1) + '\n'; }

std::optional<Progress> decode(std::string_view line) {
    const Json json = Json::parse(line, nullptr, false);
    return json.is_object() ? std::optional(json.get<Progress>()) : std::nullopt;
}

SavedResults parse_results(std::string text) {
    text = as_utf8(std::move(text));
    // Google Benchmark writes these words, which JSON does not have.
    for (const char* word : {"\": NaN", "\": -NaN", "\": Infinity", "\": -Infinity"}) {
        boost::replace_all(text, word, "\": null");
    }
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest_nesting) {
            throw UsageError("it is nested too deeply to be a report");
        }
        return true;
    };
    const auto without_id = [](std::string_view what) {
        return what.substr(what.find("] ") + 2, 200);
    };
    try {
        return read_results(Json::parse(text, limit_depth));
    } catch (const Json::parse_error& error) {
        throw UsageError(fmt::format("it is not valid JSON: {}", without_id(error.what())));
    } catch (const Json::exception& error) {
        throw UsageError(fmt::format("it is damaged: {}", without_id(error.what())));
    }
}

SavedResults load_results(const std::string& path) {
    try {
        return parse_results(read_file(path));
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("cannot read '{}': {}", path, error.what()));
    }
}

} // namespace clmulti::probe
