#include "harness/summary.hpp"

#include "harness/requirements.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clmulti::bench {
namespace {

constexpr std::string_view line_format = "{:<42} {:>10}  {:<24} {:>10}  {:<13} {:<14} {}\n";

bool matches(std::string_view pattern, std::string_view name) {
    const std::size_t bar = pattern.find('|');
    const std::string_view first = pattern.substr(0, bar);
    const bool found =
        first.ends_with('*') ? name.starts_with(first.substr(0, first.size() - 1)) : name == first;
    return found || (bar != std::string_view::npos && matches(pattern.substr(bar + 1), name));
}

/// Seconds, or the named counter.
double figure_of(const Outcome& outcome, std::string_view counter) {
    return counter.empty() ? outcome.result.time.count()
                           : outcome.result.counters.at(std::string(counter));
}

std::string figure_text(double figure, std::string_view counter) {
    if (!counter.empty()) {
        return fmt::format("{:.0f} KiB", figure / 1024);
    }
    return figure < 1e-3 ? fmt::format("{:.4g} us", figure * 1e6)
                         : fmt::format("{:.4g} ms", figure * 1e3);
}

const Outcome* rival_of(const Outcome& ours, const Requirement& requirement,
                        const std::vector<Outcome>& outcomes) {
    const auto rank = [&](const Outcome& outcome) {
        return figure_of(outcome, requirement.rival_counter) * (requirement.slowest_rival ? -1 : 1);
    };
    const auto is_rival = [&](const Outcome& other) {
        return other.workload == ours.workload ? matches(requirement.rivals, other.contender)
                                               : requirement.rivals == other.title();
    };
    const Outcome* chosen = nullptr;
    for (const Outcome& other : outcomes) {
        if (is_rival(other) && (chosen == nullptr || rank(other) < rank(*chosen))) {
            chosen = &other;
        }
    }
    return chosen;
}

std::string_view rival_name(const Outcome& ours, const Outcome& rival,
                            const Requirement& requirement) {
    if (&rival == &ours) {
        return requirement.rival_counter;
    }
    return rival.workload == ours.workload ? rival.contender : requirement.rivals;
}

std::string_view verdict(const Bound& bound, bool met) {
    if (bound.is_goal) {
        return met ? "goal met" : "goal missed";
    }
    return met ? "met" : "MISSED";
}

std::string compare(const Outcome& ours, const Outcome& rival, const Requirement& requirement) {
    const double our_figure = figure_of(ours, requirement.counter);
    const double their_figure = figure_of(rival, requirement.rival_counter);
    const Bound& bound = requirement.bound;
    const bool at_most = bound.kind == Bound::Kind::AtMost;
    const bool met = at_most ? our_figure <= bound.factor * their_figure + bound.slack
                             : their_figure >= bound.factor * our_figure;
    const std::string ratio = at_most ? fmt::format("{:.2f}x {}", our_figure / their_figure,
                                                    requirement.counter.empty() ? "time" : "bytes")
                                      : fmt::format("{:.2f}x speed", their_figure / our_figure);
    const std::string required =
        fmt::format("{} {}{}", at_most ? "<=" : ">=", bound.factor,
                    bound.slack > 0 ? " + " + figure_text(bound.slack, {}) : "");
    return fmt::format(
        fmt::runtime(line_format), ours.title(), figure_text(our_figure, requirement.counter),
        rival_name(ours, rival, requirement), figure_text(their_figure, requirement.counter), ratio,
        required, verdict(bound, met));
}

/// With --benchmark_repetitions a contender has several outcomes. This keeps its median one.
std::vector<Outcome> one_for_each_contender(const std::vector<Outcome>& all) {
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

} // namespace

std::string summarise(const Target& target, const std::vector<Outcome>& all) {
    const std::vector<Outcome> outcomes = one_for_each_contender(all);
    std::string lines;
    for (const Requirement& requirement : requirements()) {
        if (requirement.devices == (target.is_gpu() ? Devices::Cpu : Devices::Gpu)) {
            continue;
        }
        for (const Outcome& ours : outcomes) {
            if (!matches(requirement.workloads, ours.workload) ||
                ours.contender != requirement.contender) {
                continue;
            }
            if (const Outcome* rival = rival_of(ours, requirement, outcomes)) {
                lines += compare(ours, *rival, requirement);
            }
        }
    }
    if (lines.empty()) {
        return {};
    }
    return fmt::format("\ndevice:{} {}\n", target.device.index, target.device.name) +
           fmt::format(fmt::runtime(line_format), "benchmark", "measured", "rival", "measured",
                       "ratio", "required", "verdict") +
           lines;
}

} // namespace clmulti::bench
