// Measured figures beside what is required of them.
#include "report/summary.hpp"

#include "report/requirements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace clmulti::bench {
namespace {

constexpr std::string_view line_format = "{:<42} {:>10}  {:<24} {:>10}  {:<13} {:<14} {}\n";

/// The two sides of one requirement.
struct Comparison {
    std::string title;
    double ours = 0;
    std::string rival;
    double theirs = 0;
};

/// Seconds, or the named counter.
double figure_of(const Outcome& outcome, std::string_view counter) {
    return counter.empty() ? outcome.result.time.count()
                           : outcome.result.counters.at(std::string(counter));
}

std::string figure_text(double figure, std::string_view counter) {
    if (counter.empty()) {
        return time_text(figure);
    }
    return counter.ends_with("bytes") ? fmt::format("{:.0f} KiB", figure / 1024)
                                      : fmt::format("{:.0f}", figure);
}

const Outcome* rival_of(const Outcome& ours, const Requirement& requirement,
                        const std::vector<Outcome>& outcomes) {
    const auto rank = [&](const Outcome& outcome) {
        return figure_of(outcome, requirement.rival_counter) *
               (requirement.against == Against::Slowest ? -1 : 1);
    };
    const Outcome* chosen = nullptr;
    for (const Outcome& other : outcomes) {
        const bool is_rival = matches(
            requirement.rivals, other.workload == ours.workload ? other.contender : other.title());
        if (is_rival && (chosen == nullptr || rank(other) < rank(*chosen))) {
            chosen = &other;
        }
    }
    return chosen;
}

std::string rival_name(const Outcome& ours, const Outcome& rival, const Requirement& requirement) {
    if (&rival == &ours) {
        return std::string(requirement.rival_counter);
    }
    return rival.workload == ours.workload ? rival.contender : rival.title();
}

Comparison geometric_mean(const std::vector<Comparison>& all, const Requirement& requirement) {
    const double share = 1 / static_cast<double>(all.size());
    Comparison mean{
        fmt::format("{}/{}, mean of {}", requirement.workloads, requirement.contender, all.size()),
        1, std::string(requirement.rivals), 1};
    for (const Comparison& one : all) {
        mean.ours *= std::pow(one.ours, share);
        mean.theirs *= std::pow(one.theirs, share);
    }
    return mean;
}

std::vector<Comparison> comparisons_for(const Requirement& requirement, const Results& results) {
    std::vector<Comparison> all;
    for (const Outcome& ours : results.outcomes) {
        if (!matches(requirement.workloads, ours.workload) ||
            ours.contender != requirement.contender) {
            continue;
        }
        if (const Outcome* rival = rival_of(ours, requirement, results.outcomes)) {
            all.push_back({ours.title(), figure_of(ours, requirement.counter),
                           rival_name(ours, *rival, requirement),
                           figure_of(*rival, requirement.rival_counter)});
        }
    }
    if (requirement.against == Against::Mean && !all.empty()) {
        return {geometric_mean(all, requirement)};
    }
    return all;
}

std::string_view verdict(const Bound& bound, bool met) {
    if (bound.is_goal) {
        return met ? "goal met" : "goal missed";
    }
    return met ? "met" : "MISSED";
}

std::string bound_text(const Bound& bound) {
    if (bound.kind == Bound::Kind::Faster) {
        return fmt::format(">= {}", bound.factor);
    }
    if (bound.factor == 0) {
        return "<= " + time_text(bound.slack);
    }
    return fmt::format("<= {}{}", bound.factor,
                       bound.slack > 0 ? " + " + time_text(bound.slack) : "");
}

std::string comparison_line(const Comparison& comparison, const Requirement& requirement) {
    const auto& [title, ours, rival, theirs] = comparison;
    const Bound& bound = requirement.bound;
    const std::string_view counter = requirement.counter;
    const bool at_most = bound.kind == Bound::Kind::AtMost;
    const bool met =
        at_most ? ours <= bound.factor * theirs + bound.slack : theirs >= bound.factor * ours;
    // The last word of `driver_launches` or `moved_bytes`.
    const std::string_view unit = counter.empty() ? "time" : counter.substr(counter.rfind('_') + 1);
    const std::string ratio = at_most ? fmt::format("{:.2f}x {}", ours / theirs, unit)
                                      : fmt::format("{:.2f}x speed", theirs / ours);
    return fmt::format(fmt::runtime(line_format), title, figure_text(ours, counter), rival,
                       figure_text(theirs, counter), ratio, bound_text(bound), verdict(bound, met));
}

std::string table_of(const Results& results, bool of_means) {
    std::string lines;
    for (const Requirement& requirement : requirements()) {
        if (requirement.devices == (results.is_gpu ? Devices::Cpu : Devices::Gpu) ||
            (requirement.against == Against::Mean) != of_means) {
            continue;
        }
        for (const Comparison& comparison : comparisons_for(requirement, results)) {
            lines += comparison_line(comparison, requirement);
        }
    }
    if (lines.empty()) {
        return {};
    }
    return fmt::format("\n{}\n", results.device) +
           fmt::format(fmt::runtime(line_format), of_means ? "geometric mean" : "benchmark",
                       "measured", "rival", "measured", "ratio", "required", "verdict") +
           lines;
}

} // namespace

std::string requirements_table(const Results& results) { return table_of(results, false); }

std::string means_table(const Results& results) { return table_of(results, true); }

} // namespace clmulti::bench
