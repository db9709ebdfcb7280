#include "probe/judge/verdict.hpp"

#include "probe/judge/statistics.hpp"
#include "probe/report/words.hpp"

#include <fmt/format.h>

namespace clmulti::probe {
namespace {

/// Three rounds in four must be this much faster than serial for a yes, or this little for a no.
constexpr double clear_overlap = 1.3;
constexpr double no_overlap = 1.15;
constexpr std::size_t fewest_rounds = 3;
/// Work whose median time exceeds its best by this factor is being disturbed.
constexpr double disturbed = 1.25;
/// In empty launches. Shorter kernels would seem to overlap when only their launches do.
constexpr double shortest_kernel = 5;
constexpr double close_to_best = 0.9;
constexpr double clear_change = 0.75;

bool is_noisy(const std::vector<double>& ms) { return median(ms) > disturbed * fastest(ms); }

Verdict verdict_of(const Spread& speedup) {
    if (speedup.low >= clear_overlap) {
        return Verdict::Yes;
    }
    return speedup.high <= no_overlap ? Verdict::No : Verdict::Inconclusive;
}

Spread speedups(double in_turn_ms, std::vector<double> wall_ms, double overhead_ms) {
    for (double& ms : wall_ms) {
        ms = ms > overhead_ms ? in_turn_ms / (ms - overhead_ms) : 0;
    }
    return spread_of(std::move(wall_ms));
}

Verdict wall_verdict(const std::vector<SweepPoint>& sweep) {
    const auto says = [](Verdict verdict) {
        return [verdict](const SweepPoint& point) { return verdict_of(point.at_once) == verdict; };
    };
    if (std::ranges::any_of(sweep, says(Verdict::Yes))) {
        return Verdict::Yes;
    }
    return std::ranges::all_of(sweep, says(Verdict::No)) ? Verdict::No : Verdict::Inconclusive;
}

/// Empty when the device saw no overlap.
std::string overlap_seen(const Witness& witness) {
    const bool handshake = witness.handshake_peak > 1;
    if (witness.timestamps_at_once >= clear_overlap) {
        return handshake ? "the device's timestamps and a handshake between kernels"
                         : "the device's timestamps";
    }
    return handshake ? "a handshake between kernels" : "";
}

std::pair<Verdict, std::string> decide(const Concurrency& c) {
    const auto too_few = [](const SweepPoint& p) { return p.wall_ms.size() < fewest_rounds; };
    if (c.alone_ms.size() < fewest_rounds || c.sweep.empty() ||
        std::ranges::any_of(c.sweep, too_few)) {
        return {Verdict::Inconclusive, "Too few rounds were measured."};
    }
    if (fastest(c.alone_ms) <= shortest_kernel * c.idle_ms) {
        return {Verdict::Inconclusive, "No kernel could be made much longer than its launch."};
    }
    const Verdict wall = wall_verdict(c.sweep);
    const std::string seen = overlap_seen(c.witness);
    if (wall == Verdict::Yes && !seen.empty()) {
        return {Verdict::Yes, fmt::format("Wall time shows {:.1f} kernels at once with {} queues, "
                                          "and overlap is confirmed by {}.",
                                          c.at_once, c.queues, seen)};
    }
    if (wall == Verdict::Yes) {
        return {Verdict::Inconclusive,
                fmt::format("The witnesses disagree: wall time shows {:.1f} kernels at once, but "
                            "the device saw no overlap.",
                            c.at_once)};
    }
    if (is_noisy(c.alone_ms)) {
        return {Verdict::Inconclusive,
                fmt::format("The machine is noisy: one kernel alone took from {} to {}.",
                            duration_text(fastest(c.alone_ms)),
                            duration_text(std::ranges::max(c.alone_ms)))};
    }
    if (wall == Verdict::Inconclusive) {
        const auto high = [](const SweepPoint& point) { return point.at_once.high; };
        return {Verdict::Inconclusive,
                fmt::format("The machine is noisy, or the overlap is slight: wall time shows {} "
                            "kernels at once.",
                            spread_text(std::ranges::max(c.sweep, {}, high).at_once))};
    }
    if (!seen.empty()) {
        return {Verdict::Inconclusive,
                fmt::format("The witnesses disagree: overlap is shown by {}, but wall time gains "
                            "nothing. The kernels may be taking turns on busy or shared cores.",
                            seen)};
    }
    return {Verdict::No, fmt::format("Kernels on up to {} queues take as long as one after "
                                     "another, and the device saw no overlap.",
                                     c.sweep.back().queues)};
}

} // namespace

Spread kernels_at_once(const Concurrency& samples, std::size_t launches,
                       const std::vector<double>& wall_ms) {
    const double kernel_ms = std::max(0.0, fastest(samples.alone_ms) - samples.idle_ms);
    return speedups(static_cast<double>(launches) * kernel_ms, wall_ms, samples.idle_ms);
}

Concurrency judge_concurrency(Concurrency samples) {
    samples.at_once = 0;
    for (SweepPoint& point : samples.sweep) {
        point.at_once = kernels_at_once(samples, point.launches, point.wall_ms);
        samples.at_once = std::max(samples.at_once, point.at_once.median);
    }
    for (const SweepPoint& point : samples.sweep) {
        if (point.at_once.median >= close_to_best * samples.at_once) {
            samples.queues = point.queues;
            samples.at_once = point.at_once.median;
            break;
        }
    }
    std::tie(samples.verdict, samples.reason) = decide(samples);
    return samples;
}

Overlap judge_overlap(double in_turn_ms, const std::vector<double>& together_ms) {
    const Spread speedup = speedups(in_turn_ms, together_ms, 0);
    return {together_ms.size() < fewest_rounds ? Verdict::Inconclusive : verdict_of(speedup),
            speedup};
}

Overlap judge_pieces(const std::vector<std::vector<double>>& alone_ms,
                     const std::vector<double>& together_ms) {
    double in_turn_ms = 0;
    for (const std::vector<double>& piece : alone_ms) {
        in_turn_ms += fastest(piece);
    }
    Overlap overlap = judge_overlap(in_turn_ms, together_ms);
    if (overlap.verdict == Verdict::No &&
        (is_noisy(together_ms) || std::ranges::any_of(alone_ms, is_noisy))) {
        overlap.verdict = Verdict::Inconclusive;
    }
    return overlap;
}

Effect judge_effect(Verdict device, const Spread& reference, const Spread& at_once) {
    // Noise that hides the verdict, then or now, would pass for an effect or for the lack of one.
    if (device == Verdict::Inconclusive || verdict_of(reference) != device) {
        return Effect::Unclear;
    }
    if (device == Verdict::Yes && at_once.high < clear_change * reference.low) {
        return verdict_of(at_once) == Verdict::No ? Effect::Serial : Effect::Lower;
    }
    if (verdict_of(at_once) == Verdict::Yes && reference.high < clear_change * at_once.low) {
        return Effect::Higher;
    }
    const auto [less, more] = std::minmax(reference.median, at_once.median);
    return less >= clear_change * more ? Effect::None : Effect::Unclear;
}

} // namespace clmulti::probe
