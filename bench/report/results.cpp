#include "report/results.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace clmulti::bench {
namespace {

std::vector<Outcome> median_turns(const std::vector<Outcome>& all) {
    std::map<std::string, std::vector<double>> times;
    for (const Outcome& outcome : all) {
        times[outcome.title()].push_back(outcome.result.time.count());
    }
    std::vector<Outcome> kept;
    for (const Outcome& outcome : all) {
        const auto found = times.find(outcome.title());
        if (found != times.end() && median(found->second) == outcome.result.time.count()) {
            kept.push_back(outcome);
            times.erase(found);
        }
    }
    return kept;
}

/// Removes the text up to the first separator, and returns it.
std::string take_until(std::string& text, std::string_view separator) {
    std::string head = text.substr(0, text.find(separator));
    text.erase(0, head.size() + separator.size());
    return head;
}

void read_file_into(std::map<std::string, Results>& by_device, const std::string& path) {
    const auto json = nlohmann::json::parse(std::ifstream(path));
    const auto& context = json.at("context");
    for (const auto& run : json.at("benchmarks")) {
        if (run.value("error_occurred", false) || run.value("skipped", false) ||
            run.at("run_type") != "iteration") {
            continue;
        }
        std::string name = run.at("name");
        Outcome outcome{take_until(name, "/"), take_until(name, "/"), {}};
        outcome.result.time =
            std::chrono::duration<double, std::micro>(run.at("real_time").get<double>());
        for (const auto& item : run.items()) {
            if (item.value().is_number()) {
                outcome.result.counters[item.key()] = item.value();
            }
        }
        const std::string key = take_until(name, "/");
        std::string about = context.at(key);
        const std::string device = key + " " + take_until(about, " | ");
        Results& results = by_device[device];
        results.device = device;
        // Files without a kind have only the name of the platform to go by.
        const char* likely_kind = about.starts_with("NVIDIA") ? "gpu" : "cpu";
        results.is_gpu = context.value("kind" + key.substr(key.find(':')), likely_kind) == "gpu";
        results.outcomes.push_back(std::move(outcome));
    }
}

} // namespace

bool matches(std::string_view pattern, std::string_view name) {
    const std::size_t bar = pattern.find('|');
    const std::string_view first = pattern.substr(0, bar);
    const bool found =
        first.ends_with('*') ? name.starts_with(first.substr(0, first.size() - 1)) : name == first;
    return found || (bar != std::string_view::npos && matches(pattern.substr(bar + 1), name));
}

std::string time_text(double seconds) {
    return seconds < 1e-3 ? fmt::format("{:.4g} us", seconds * 1e6)
                          : fmt::format("{:.4g} ms", seconds * 1e3);
}

std::set<std::string> Results::workloads() const {
    std::set<std::string> names;
    for (const Outcome& outcome : outcomes) {
        names.insert(outcome.workload);
    }
    return names;
}

const Outcome* Results::best(std::string_view workload, std::string_view contenders) const {
    const Outcome* chosen = nullptr;
    for (const Outcome& outcome : outcomes) {
        if (outcome.workload == workload && matches(contenders, outcome.contender) &&
            (chosen == nullptr || outcome.result.time < chosen->result.time)) {
            chosen = &outcome;
        }
    }
    return chosen;
}

Results results_of(const Suite& suite) {
    const Target& target = suite.target();
    return {fmt::format("device:{} {}", target.device.index, target.device.name), target.is_gpu(),
            median_turns(suite.outcomes())};
}

std::vector<Results> read_results(const std::vector<std::string>& paths) {
    std::map<std::string, Results> by_device;
    for (const std::string& path : paths) {
        try {
            read_file_into(by_device, path);
        } catch (const std::exception& error) {
            throw std::invalid_argument(
                fmt::format("{} holds no results of clmulti-bench: {}", path, error.what()));
        }
    }
    std::vector<Results> all;
    all.reserve(by_device.size());
    for (const auto& [device, results] : by_device) {
        all.push_back({device, results.is_gpu, median_turns(results.outcomes)});
    }
    return all;
}

} // namespace clmulti::bench
