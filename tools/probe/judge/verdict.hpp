// From samples to verdicts. Nothing here touches a device or a clock.
#pragma once

#include "probe/report/report.hpp"

namespace clmulti::probe {

/// How many kernels ran at once, if `launches` of them took each of `wall_ms`. The baseline is the
/// fastest kernel alone, so a disturbance can only lower the figure.
Spread kernels_at_once(const Concurrency& samples, std::size_t launches,
                       const std::vector<double>& wall_ms);

/// Completes `samples`, which holds the times and the witness, with everything derived from them.
Concurrency judge_concurrency(Concurrency samples);

/// For work that would take `in_turn_ms` piece by piece, and took each of `together_ms`.
Overlap judge_overlap(double in_turn_ms, const std::vector<double>& together_ms);

/// The same, from the times of each piece alone. Noise turns a no into inconclusive.
Overlap judge_pieces(const std::vector<std::vector<double>>& alone_ms,
                     const std::vector<double>& together_ms);

/// How a way of submitting differs from the reference, on a device whose verdict is `device`.
Effect judge_effect(Verdict device, const Spread& reference, const Spread& at_once);

} // namespace clmulti::probe
