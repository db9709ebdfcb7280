// What was measured on one device, in this run or in saved ones.
#pragma once

#include "harness/suite.hpp"

#include <set>

namespace clmulti::bench {

/// A pattern has alternatives joined by `|`, of which each may end in `*`.
bool matches(std::string_view pattern, std::string_view name);

/// `12.3 us` or `4.567 ms`.
std::string time_text(double seconds);

struct Results {
    /// `device:<index> <name>`.
    std::string device{};
    bool is_gpu = false;
    /// One for each contender: the turn whose time is the median of its turns.
    std::vector<Outcome> outcomes{};

    std::set<std::string> workloads() const;
    /// The quickest of the workload's contenders that match the pattern, or null.
    const Outcome* best(std::string_view workload, std::string_view contenders) const;
};

Results results_of(const Suite& suite);

/// Reads files made with --benchmark_out. Those that name the same device are merged.
std::vector<Results> read_results(const std::vector<std::string>& paths);

} // namespace clmulti::bench
