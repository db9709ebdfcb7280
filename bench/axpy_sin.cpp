// Workloads of few, long launches: axpy-sin, and one launch that fills the device.
#include "launch/independent.hpp"

namespace clmulti::bench {
namespace {

void add_axpy_sin(Suite& suite, std::size_t launches, const std::vector<std::size_t>& queues,
                  const std::vector<std::size_t>& streams) {
    const Target& target = suite.target();
    const Independent shape{axpy_sin_kernel(), launches, 1000, target.size(5000, 10, 2)};

    Contest(suite, "axpy_sin." + std::to_string(launches),
            [shape](Trial& trial) { return solve(trial, describe(shape)); })
        .add_custom("combined",
                    [shape](Trial& trial, const Problem& problem) {
                        const Description one = describe(
                            {shape.kernel, 1, shape.launches * shape.size, shape.iterations});
                        time_runner(trial, *run_on_queues(trial, one, 1), problem);
                    })
        .all_rivals(queues, streams)
        .clmulti_unbatched()
        .clmulti()
        .clmulti_recorded();
}

Problem fill_the_device(Trial& trial) {
    const Target& target = trial.target();
    Independent shape{axpy_sin_kernel(), 1, target.device.compute_units * 2048};
    shape.iterations = target.quick ? 2 : iterations_for(trial, shape, Seconds(1e-3));
    return solve(trial, describe(shape));
}

const Workloads long_launches([](Suite& suite) {
    add_axpy_sin(suite, 16, {1, 2, 4, 8, 16}, {8, 16});
    add_axpy_sin(suite, 256, {1, 4, 16, 32, 48, 64}, {16, 32, 64});
    Contest(suite, "one_launch.full", fill_the_device).raw_queues({1}).clmulti();
});

} // namespace
} // namespace clmulti::bench
