// Summaries of repeated measurements. Each gives zero for no samples.
#pragma once

#include "probe/report/report.hpp"

#include <algorithm>

namespace clmulti::probe {

inline Spread spread_of(std::vector<double> samples) {
    if (samples.empty()) {
        return {};
    }
    std::ranges::sort(samples);
    const std::size_t last = samples.size() - 1;
    const std::size_t quarter = samples.size() / 4;
    return {samples[quarter], (samples[last / 2] + samples[last - last / 2]) / 2,
            samples[last - quarter]};
}

inline double median(std::vector<double> samples) { return spread_of(std::move(samples)).median; }

inline double fastest(const std::vector<double>& samples) {
    return samples.empty() ? 0 : std::ranges::min(samples);
}

} // namespace clmulti::probe
