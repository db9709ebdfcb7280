#include "report/report.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace clmulti::report {
namespace {

/// Adding a field keeps the version. Removing one, or changing its meaning, raises it.
constexpr int format_version = 1;
constexpr const char* format_name = "clmulti-run";

/// By CostKind. The library's macro for enumerations keeps a static object, which the layer could
/// not use during exit.
constexpr std::array<std::string_view, 7> kind_names{
    "blocking_call", "chain", "unbounded_index", "ordered", "no_source", "passed", "unmerged"};

} // namespace

void to_json(nlohmann::json& json, CostKind kind) {
    json = kind_names.at(static_cast<std::size_t>(kind));
}

void from_json(const nlohmann::json& json, CostKind& kind) {
    const auto* name = std::ranges::find(kind_names, json.get<std::string>());
    if (name == kind_names.end()) {
        throw std::invalid_argument("unknown kind of cost");
    }
    kind = static_cast<CostKind>(name - kind_names.begin());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, kind, what, why, kernels, count, count_is_estimate,
                                   seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Comparison, seconds_with, seconds_without)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, processes, unreported_processes, launches,
                                   driver_launches, batched_launches, fused_launches,
                                   passed_launches, costs)

std::string to_json_text(const Report& report) {
    nlohmann::json json = report;
    json["format"] = format_name;
    json["version"] = format_version;
    json["summary"] = summary(report);
    if (report.comparison) {
        json["comparison"] = *report.comparison;
    }
    return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::optional<Report> from_json_text(const std::string& text) {
    try {
        const auto json = nlohmann::json::parse(text);
        if (json.at("format") != format_name || json.at("version") != format_version) {
            return std::nullopt;
        }
        auto report = json.get<Report>();
        if (json.contains("comparison")) {
            report.comparison = json.at("comparison").get<Comparison>();
        }
        return report;
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

} // namespace clmulti::report
