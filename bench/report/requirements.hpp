// The speeds that the library is held to.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace clmulti::bench {

enum class Devices : std::uint8_t { Gpu, Cpu, Any };

struct Bound {
    enum class Kind : std::uint8_t {
        /// The library's figure is at most `factor` times the rival's, plus `slack` seconds.
        AtMost,
        /// The rival's figure is at least `factor` times the library's.
        Faster,
    };

    Kind kind = Kind::AtMost;
    double factor = 1;
    double slack = 0;
    /// Aimed at, beyond what is required.
    bool is_goal = false;
};

enum class Against : std::uint8_t {
    /// Each workload against its best rival, or against its slowest.
    Best,
    Slowest,
    /// The geometric mean over the workloads against that of their best rivals.
    Mean,
};

/// Names are patterns: alternatives joined by `|`, of which each may end in `*`.
struct Requirement {
    Devices devices = Devices::Any;
    /// It holds for each workload that matches.
    std::string_view workloads;
    std::string_view contender;
    /// Contenders of the same workload, or others as `workload/contender`.
    std::string_view rivals;
    Bound bound;
    Against against = Against::Best;
    /// Compares these counters instead of times.
    std::string_view counter{};
    std::string_view rival_counter = counter;
};

const std::vector<Requirement>& requirements();

} // namespace clmulti::bench
