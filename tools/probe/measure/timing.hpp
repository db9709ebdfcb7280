// Wall time, and repetition within a budget.
#pragma once

#include "probe/judge/statistics.hpp"

#include <chrono>
#include <functional>

namespace clmulti::probe {

class Stopwatch {
public:
    double ms() const {
        return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

template <class Work> double time_ms(const Work& work) {
    const Stopwatch watch;
    work();
    return watch.ms();
}

/// Rounds beyond the fewest run only while the budget lasts.
struct Rounds {
    std::size_t fewest = 3;
    std::size_t most = 7;
    double budget_ms = 200;
    /// Whether each contender first runs once unmeasured.
    bool warm_up = true;
};

/// Does something once, and says how many milliseconds the part that counts took.
using Timed = std::function<double()>;

/// Samples of each contender. They take turns, so that a change in the machine's speed reaches
/// them all.
inline std::vector<std::vector<double>> sample_in_turn(const std::vector<Timed>& contenders,
                                                       const Rounds& rounds) {
    const Stopwatch watch;
    if (rounds.warm_up) {
        std::ranges::for_each(contenders, [](const Timed& contender) { contender(); });
    }
    std::vector<std::vector<double>> samples(contenders.size());
    for (std::size_t round = 0;
         round < rounds.fewest || (round < rounds.most && watch.ms() < rounds.budget_ms); ++round) {
        for (std::size_t i = 0; i < contenders.size(); ++i) {
            samples[i].push_back(contenders[i]());
        }
    }
    return samples;
}

inline std::vector<double> sample(const Timed& contender, const Rounds& rounds) {
    return sample_in_turn({contender}, rounds).front();
}

/// The count, up to `most`, for which `ms_for(count)` is about `target_ms`. It is approached from
/// below, so that no kernel runs much longer than the target.
inline int calibrate(const std::function<double(int)>& ms_for, double target_ms, int most) {
    for (double count = 1;;) {
        const int tried = static_cast<int>(count);
        const double ms = std::min({ms_for(tried), ms_for(tried), ms_for(tried)});
        const double growth = ms > target_ms / 8 ? target_ms / ms : 8;
        count = std::clamp<double>(tried * growth, 1, most);
        if (growth < 2 || count == most) {
            return static_cast<int>(count);
        }
    }
}

inline double gigabytes_per_second(std::size_t bytes, double ms) {
    return static_cast<double>(bytes) / ms / 1e6;
}

} // namespace clmulti::probe
