// Workloads that measure the cost of a launch: one sine on each of 1,000 items.
#include "harness/data.hpp"
#include "launch/contest.hpp"
#include "tiny.cl.hpp"

namespace clmulti::bench {
namespace {

constexpr std::size_t tiny_cycles = 10;
constexpr std::size_t tiny_threads = 8;

/// Goes `cycles` times round `pairs` pairs of buffers.
Description describe_tiny(std::size_t pairs, std::size_t cycles, std::size_t seed = 0) {
    static constexpr std::int64_t size = 1000;
    Description description{kernels::tiny, {"tiny"}};
    for (std::size_t pair = 0; pair < pairs; ++pair) {
        description.add_buffer(random_floats(size, seed * pairs + pair));
        description.add_zeros(size);
    }
    for (std::size_t i = 0; i < pairs * cycles; ++i) {
        const std::size_t pair = i % pairs;
        description.launches.push_back(
            {0, size, {size, reads(2 * pair), writes(2 * pair + 1)}, pair});
    }
    description.calls = [=](const Loaded& loaded) {
        const auto& [runtime, kernels, buffers] = loaded;
        for (std::size_t cycle = 0; cycle < cycles; ++cycle) {
            for (std::size_t pair = 0; pair < pairs; ++pair) {
                runtime.launch(kernels[0], size, size, buffers[2 * pair], buffers[2 * pair + 1]);
            }
        }
    };
    return description;
}

Contest tiny_contest(Suite& suite, const std::string& workload, std::size_t pairs,
                     std::size_t cycles) {
    return {suite, workload,
            [=](Trial& trial) { return solve(trial, describe_tiny(pairs, cycles)); }};
}

/// The launches of tiny, divided among threads that each have pairs of their own.
Contender from_threads(std::size_t pairs, std::size_t threads,
                       const Contest::MakeRunner& make_runner) {
    return [=](Trial& trial) {
        const auto& parts = trial.shared(counted("tiny", threads, "part"), [&] {
            std::vector<Problem> made;
            made.reserve(threads);
            for (std::size_t part = 0; part < threads; ++part) {
                made.push_back(solve(trial, describe_tiny(pairs / threads, tiny_cycles, part)));
            }
            return made;
        });
        time_team(trial, parts, run_from_threads,
                  [&](std::size_t part) { return make_runner(trial, parts[part].description); });
    };
}

const Workloads tiny_launches([](Suite& suite) {
    tiny_contest(suite, "one_launch.tiny", 1, 1).raw_queues({1}).cuda({1}).clmulti();

    const std::size_t pairs = suite.target().size(1024, 256, 16);
    tiny_contest(suite, "tiny", pairs, tiny_cycles)
        .all_rivals({1, 2, 4, 16}, {1, 4, 16})
        .clmulti()
        .clmulti_recorded()
        .clmulti_without_svm();

    const auto on_own_queue = [](Trial& trial, const Description& description) {
        return run_on_queues(trial, description, 1);
    };
    suite.add("tiny.threads", "raw", from_threads(pairs, tiny_threads, on_own_queue));
    suite.add("tiny.threads", "clmulti_1_thread", from_threads(pairs, 1, run_on_shared_runtime));
    suite.add("tiny.threads", "clmulti", from_threads(pairs, tiny_threads, run_on_shared_runtime));
});

} // namespace
} // namespace clmulti::bench
