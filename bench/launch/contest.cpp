#include "launch/contest.hpp"

#include "harness/data.hpp"
#include "harness/device_sets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

namespace clmulti::bench {
namespace {

/// With the family's runtime, or else with the one that has these options.
Contest::MakeRunner on_library(Calling calling, const std::optional<Options>& options = {}) {
    return [=](Trial& trial, const Description& description) {
        const Runtime& runtime = options ? runtime_with(trial, *options) : trial.runtime();
        const std::string name = fmt::format(
            "{} {} {}", fmt::ptr(&runtime), fmt::join(description.kernels, " "), description.flags);
        return run_on_library(
            trial.shared(name, [&] { return load_kernels(runtime, description); }), description,
            calling);
    };
}

/// A reference run that went astray would make every comparison with it worthless.
void expect_sensible(const Problem& problem) {
    const Description& description = problem.description;
    if (std::memcmp(problem.expected.data(), description.initial.data(),
                    std::span(problem.expected).size_bytes()) == 0) {
        throw std::runtime_error("wrong result: the launches changed nothing");
    }
    if (description.rounds &&
        !std::ranges::all_of(problem.expected, [](float value) { return std::isfinite(value); })) {
        throw std::runtime_error("wrong result: some values are not finite");
    }
    if (!description.phases.empty() && description.phases.back().is_done &&
        !description.phases.back().is_done(problem.answers.back())) {
        throw std::runtime_error("wrong result: the host loop did not come to its end");
    }
}

} // namespace

Problem solve(Trial& trial, Description description) {
    Problem problem{std::move(description)};
    const RunnerPtr runner = run_on_queues(trial, problem.description, 1);
    runner->load();
    runner->run();
    problem.expected = runner->read();
    problem.answers = runner->answers();
    expect_sensible(problem);
    return problem;
}

Seconds time_runner(Trial& trial, Runner& runner, const Problem& problem) {
    Rounds rounds{[&] { runner.run(); }};
    rounds.is_warm = std::exchange(runner.is_proven, true);
    bool is_loaded = rounds.is_warm;
    rounds.clear = [&] { is_loaded = rounds.is_warm; };
    rounds.before_each = [&] {
        if (!std::exchange(is_loaded, true) || problem.description.in_place) {
            runner.load();
        }
        runner.before_round();
    };
    rounds.after_each = [&] { runner.after_round(); };
    // Forgets the counts of the rounds that warmed up.
    rounds.after_warm_up = [&] { runner.add_counters(trial.result()); };
    runner.configure(rounds);
    const Seconds time = trial.time(rounds);
    runner.add_counters(trial.result());
    if (rounds.is_warm) {
        return time;
    }
    if (runner.is_exact()) {
        expect_same(runner.answers(), problem.answers);
        expect_same(runner.read(), problem.expected);
    } else {
        expect_close(runner.answers(), problem.answers);
        trial.result().counters["difference"] = expect_close(runner.read(), problem.expected);
    }
    return time;
}

Seconds time_team(Trial& trial, const std::vector<Problem>& parts,
                  RunnerPtr (*make_team)(std::vector<RunnerPtr>),
                  const std::function<RunnerPtr(std::size_t part)>& make_member) {
    std::vector<RunnerPtr> members;
    Problem whole;
    std::vector<float>& expected = whole.expected;
    for (const Problem& part : parts) {
        members.push_back(make_member(members.size()));
        expected.insert(expected.end(), part.expected.begin(), part.expected.end());
    }
    return time_runner(trial, *make_team(std::move(members)), whole);
}

RunnerPtr run_on_shared_runtime(Trial& trial, const Description& description) {
    return on_library({})(trial, description);
}

Contest::MakeRunner on_runtime_with(const Options& options) { return on_library({}, options); }

Contest::Contest(Suite& suite, std::string workload, MakeProblem make_problem)
    : suite_(suite), workload_(std::move(workload)), make_problem_(std::move(make_problem)) {}

const Contest&
Contest::add_custom(const std::string& name,
                    const std::function<void(Trial&, const Problem&)>& contender) const {
    suite_.add(workload_, name, [contest = *this, contender](Trial& trial) {
        contender(trial, trial.kept("problem", [&] { return contest.make_problem_(trial); }));
    });
    return *this;
}

const Contest& Contest::add(const std::string& name, const MakeRunner& make_runner) const {
    return add_custom(name, [=](Trial& trial, const Problem& problem) {
        const auto make = [&] { return make_runner(trial, problem.description); };
        time_runner(trial, *trial.kept(name, make), problem);
    });
}

const Contest& Contest::raw_queues(const std::vector<std::size_t>& counts) const {
    for (const std::size_t count : counts) {
        add(counted("raw", count, "queue"), [count](Trial& trial, const Description& description) {
            return run_on_queues(trial, description, count);
        });
    }
    return *this;
}

const Contest& Contest::all_rivals(const std::vector<std::size_t>& queue_counts,
                                   const std::vector<std::size_t>& stream_counts) const {
    raw_queues(queue_counts).add("raw_out_of_order", run_out_of_order);
#ifdef CLMULTI_BENCH_STARPU
    if (suite_.target().device.kind != DeviceKind::Simulator) {
        // Its worker spins, so it must not live on while others take their turns.
        add_custom("starpu", [](Trial& trial, const Problem& problem) {
            time_runner(trial, *run_on_starpu(trial, problem.description), problem);
        });
    }
#endif
    return cuda(stream_counts);
}

const Contest& Contest::cuda([[maybe_unused]] const std::vector<std::size_t>& stream_counts) const {
#ifdef CLMULTI_BENCH_CUDA
    if (suite_.target().device.platform == "NVIDIA CUDA") {
        for (const std::size_t count : stream_counts) {
            add(counted("cuda", count, "stream"),
                [count](Trial& trial, const Description& description) {
                    return run_on_cuda_streams(trial, description, count);
                });
        }
        add("cuda_graph", run_as_cuda_graph);
    }
#endif
    return *this;
}

const Contest& Contest::clmulti() const {
    add("clmulti", run_on_shared_runtime);
    for (const auto& [name, pair] : pairs_of_devices(suite_.target())) {
        add("clmulti_" + name, on_runtime_with(pair));
    }
    return *this;
}

const Contest& Contest::clmulti_recorded() const {
    add("clmulti_recorded", on_library({.recorded = true}));
    for (const auto& [name, pair] : pairs_of_devices(suite_.target())) {
        add("clmulti_recorded_" + name, on_library({.recorded = true}, pair));
    }
    return *this;
}

const Contest& Contest::clmulti_hinted() const {
    return add("clmulti_hinted", on_library({.hinted = true}))
        .add("clmulti_recorded_hinted", on_library({.recorded = true, .hinted = true}));
}

const Contest& Contest::clmulti_unbatched() const {
    Options options = suite_.target().options();
    options.batching = false;
    return add("clmulti_unbatched", on_runtime_with(options));
}

const Contest& Contest::clmulti_without_svm() const {
    Options options = suite_.target().options();
    options.svm = false;
    return suite_.target().device.has_svm ? add("clmulti_without_svm", on_runtime_with(options))
                                          : *this;
}

} // namespace clmulti::bench
