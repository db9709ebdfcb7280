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

template <class T> T field_of(const Json& object, const std::string& path, const std::string& key) {
    T value{};
    read_field(object, path, key, value);
    return value;
}

/// clmulti-bench writes its version as text.
void check_schema(const Json& object, const char* key) {
    const Json written = object.value(key, Json());
    const Json version =
        written.is_string() ? Json::parse(written.get<std::string>(), nullptr, false) : written;
    if (version.is_number() && version > schema_version) {
        throw UsageError(fmt::format("it has schema version {}, and this release reads version {}. "
                                     "Use a newer clmulti-probe",
                                     dump(version, -1), schema_version));
    }
    if (!version.is_number() || version != schema_version) {
        refuse_field(key, written, std::to_string(schema_version));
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
    bool ran = false;
    std::vector<double> ms{};

    std::optional<double> median_ms() const {
        return ran ? std::optional(ms.empty() ? absent<double> : median(ms)) : std::nullopt;
    }
};

void add_run(const Json& run, const std::string& path, Repetitions& times) {
    static const std::map<std::string, double> ms_per_unit{
        {"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"", absent<double>}};
    const auto is_set = [&](const char* key) {
        return field_of<std::optional<bool>>(run, path, key) == true;
    };
    const auto aggregate = field_of<std::string>(run, path, "aggregate_name");
    if (is_set("error_occurred") || is_set("skipped") ||
        (!aggregate.empty() && aggregate != "median")) {
        return;
    }
    const auto unit = ms_per_unit.find(field_of<std::string>(run, path, "time_unit"));
    if (unit == ms_per_unit.end()) {
        refuse_field(path + ".time_unit", run.at("time_unit"), "one of: ns, us, ms, s");
    }
    times.ran = true;
    if (const double ms = field_of<double>(run, path, "real_time") * unit->second; !is_absent(ms)) {
        times.ms.push_back(ms);
    }
}

BenchmarkResults benchmark_device(const Json& context, const std::string& key) {
    BenchmarkResults results;
    results.device =
        key.empty() ? "no device"
                    : field_of<std::optional<std::string>>(context, "context", key).value_or(key);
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
    const Json runs = json.value("benchmarks", Json());
    if (!runs.is_array()) {
        refuse_field("benchmarks", runs, "an array");
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
        const Json& run = runs[i];
        const std::string path = fmt::format("benchmarks[{}]", i);
        const auto full_name = field_of<std::string>(
            run, path,
            run.contains("run_name") && !run["run_name"].is_null() ? "run_name" : "name");
        if (full_name.empty()) {
            refuse_field(path + ".name", {}, "the benchmark's name");
        }
        const auto [name, device] = split_benchmark_name(full_name);
        auto& by_name = by_device[device];
        const auto entry = by_name.try_emplace(name, Repetitions{by_name.size()}).first;
        add_run(run, path, entry->second);
    }
    std::vector<BenchmarkResults> all;
    for (const auto& [device, by_name] : by_device) {
        BenchmarkResults& results = all.emplace_back(benchmark_device(json.at("context"), device));
        results.entries.resize(by_name.size());
        for (const auto& [name, times] : by_name) {
            results.entries[times.position] = {name, times.median_ms()};
        }
    }
    return all;
}

SavedResults read_results(const Json& json) {
    if (json.contains("tool") && json.at("tool") == "clmulti-probe") {
        check_schema(json, "schema_version");
        Report report;
        read_value(json, "", report);
        return report;
    }
    if (json.contains("context") && json.at("context").contains("clmulti_schema")) {
        check_schema(json.at("context"), "clmulti_schema");
        return read_benchmarks(json);
    }
    throw UsageError("it is JSON, but not from clmulti-probe --json or clmulti-bench, which write "
                     "the fields tool and context.clmulti_schema");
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
    std::optional<Progress> progress;
    if (json.is_object()) {
        read_value(json, "", progress);
    }
    return progress;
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
    } catch (const BadField& error) {
        throw UsageError(fmt::format("it is damaged: {}", error.what()));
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
