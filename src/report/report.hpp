// What clmulti did for a program that ran under the layer, and what held the program back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clmulti::report {

enum class CostKind : std::uint8_t {
    BlockingCall,
    /// Launches that use what an earlier one writes.
    Chain,
    UnboundedIndex,
    /// Launches that followed an earlier one for any other reason.
    Ordered,
    NoSource,
    /// Launches that the layer gave straight to the driver for any other reason.
    Passed,
    Unmerged,
};

/// Calls or launches that lost time for one cause.
struct Cost {
    CostKind kind = CostKind::Unmerged;
    /// The OpenCL function, for blocking calls. For launches, the end of a sentence that starts
    /// "10 launches of 'k'".
    std::string what;
    /// Sentences that give the reason; empty for blocking calls.
    std::string why;
    /// The most affected first. For blocking calls, those launched last before them.
    std::vector<std::string> kernels;
    std::uint64_t count = 0;
    /// The count was scaled up from samples.
    bool count_is_estimate = false;
    /// Measured for blocking calls. For launches it is a rough guess, fit only for ranking.
    double seconds = 0;
};

/// Wall times of whole runs.
struct Comparison {
    double seconds_with = 0;
    double seconds_without = 0;
};

struct Report {
    /// Processes that loaded the layer, and those of them that ended without leaving a report.
    std::uint64_t processes = 0;
    std::uint64_t unreported_processes = 0;

    std::uint64_t launches = 0;
    std::uint64_t driver_launches = 0;
    /// These three are parts of `launches`, and do not overlap.
    std::uint64_t batched_launches = 0;
    std::uint64_t fused_launches = 0;
    std::uint64_t passed_launches = 0;

    /// The dearest first.
    std::vector<Cost> costs{};
    std::optional<Comparison> comparison{};
};

/// Adds up the counts, and the costs that have the same cause.
Report merged(const std::vector<Report>& reports);

/// A few lines, each ending in a newline.
std::string summary(const Report& report);

std::string to_json_text(const Report& report);

/// Gives nothing unless `text` is a report of this version.
std::optional<Report> from_json_text(const std::string& text);

} // namespace clmulti::report
