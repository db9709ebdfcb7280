// Different pieces of work, each on a queue of its own, and whether they run at once.
#pragma once

#include "probe/judge/verdict.hpp"
#include "probe/measure/timing.hpp"
#include "raw/opencl.hpp"

namespace clmulti::probe {

struct Activity {
    cl::CommandQueue queue;
    /// Does not wait.
    std::function<void()> enqueue;
};

/// Starts them all, then waits for them all.
inline Timed timed(const std::vector<Activity>& activities) {
    return [activities] {
        const Stopwatch watch;
        for (const Activity& activity : activities) {
            activity.enqueue();
            activity.queue.flush();
        }
        for (const Activity& activity : activities) {
            activity.queue.finish();
        }
        return watch.ms();
    };
}

/// Overlap shows best when the activities are equally long.
inline Overlap overlap_of(const std::vector<Activity>& activities) {
    std::vector<Timed> contenders{timed(activities)};
    for (const Activity& activity : activities) {
        contenders.push_back(timed({activity}));
    }
    const auto samples = sample_in_turn(contenders, {.fewest = 4, .budget_ms = 300});
    return judge_pieces({samples.begin() + 1, samples.end()}, samples.front());
}

} // namespace clmulti::probe
