// Reports as JSON, and the saved results that `show` and `compare` read.
#pragma once

#include "probe/report/report.hpp"

#include <string_view>
#include <variant>

namespace clmulti::probe {

/// Grows only when a field changes its meaning. Readers ignore fields that they do not know.
inline constexpr int schema_version = 1;

/// ASCII, whatever the names hold.
std::string to_json(const Report& report);

/// A child's message, on one line.
std::string encode(const Progress& progress);
/// Nothing for a line that was cut short.
std::optional<Progress> decode(std::string_view line);

using SavedResults = std::variant<Report, std::vector<BenchmarkResults>>;

/// These throw UsageError for anything but the JSON of clmulti-probe or clmulti-bench.
SavedResults parse_results(std::string text);
SavedResults load_results(const std::string& path);

} // namespace clmulti::probe
