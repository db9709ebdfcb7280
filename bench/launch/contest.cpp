#include "launch/contest.hpp"

#include "harness/data.hpp"
#include "harness/device_sets.hpp"

namespace clmulti::bench {
namespace {

const Loaded& shared_kernels(Trial& trial, const Description& description) {
    return trial.shared(description.kernels.front() + description.flags,
                        [&] { return load_kernels(trial.runtime(), description); });
}

} // namespace

Problem solve(Trial& trial, Description description) {
    Problem problem{std::move(description), {}};
    {
        const RunnerPtr runner = run_on_queues(trial, problem.description, 1);
        runner->load();
        runner->run();
        problem.expected = runner->read();
    }
    if (problem.expected == problem.description.initial) {
        throw std::runtime_error("wrong result: the launches changed nothing");
    }
    return problem;
}

Seconds time_runner(Trial& trial, Runner& runner, std::span<const float> expected, bool reload) {
    Rounds rounds{[&] { runner.run(); }};
    bool cleared = false;
    rounds.clear = [&] { cleared = false; };
    rounds.before_each = [&] {
        if (!std::exchange(cleared, true) || reload) {
            runner.load();
        }
        runner.before_round();
    };
    rounds.after_each = [&] { runner.after_round(); };
    runner.configure(rounds);
    const Seconds time = trial.time(rounds);
    runner.add_counters(trial.result());
    if (runner.is_exact()) {
        expect_same(runner.read(), expected);
    } else {
        trial.result().counters["difference"] = expect_close(runner.read(), expected);
    }
    return time;
}

Seconds time_team(Trial& trial, const std::vector<Problem>& parts,
                  RunnerPtr (*make_team)(std::vector<RunnerPtr>),
                  const std::function<RunnerPtr(std::size_t part)>& make_member) {
    std::vector<RunnerPtr> members;
    std::vector<float> expected;
    for (const Problem& part : parts) {
        members.push_back(make_member(members.size()));
        expected.insert(expected.end(), part.expected.begin(), part.expected.end());
    }
    return time_runner(trial, *make_team(std::move(members)), expected);
}

RunnerPtr run_on_shared_runtime(Trial& trial, const Description& description) {
    return run_live(shared_kernels(trial, description), description);
}

Contest::MakeRunner on_runtime_with(const Options& options) {
    return [options](Trial& trial, const Description& description) {
        return run_live(load_kernels(runtime_with(trial, options), description), description);
    };
}

Contest::Contest(Suite& suite, std::string workload, MakeProblem make_problem)
    : suite_(suite), workload_(std::move(workload)), make_problem_(std::move(make_problem)) {}

const Contest&
Contest::add_custom(const std::string& name,
                    const std::function<void(Trial&, const Problem&)>& contender) const {
    suite_.add(workload_, name, [contest = *this, contender](Trial& trial) {
        contender(trial,
                  trial.shared(contest.workload_, [&] { return contest.make_problem_(trial); }));
    });
    return *this;
}

const Contest& Contest::add(const std::string& name, const MakeRunner& make_runner) const {
    return add_custom(name, [make_runner](Trial& trial, const Problem& problem) {
        time_runner(trial, *make_runner(trial, problem.description), problem);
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
        add("starpu", run_on_starpu);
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
    add("clmulti_recorded", [](Trial& trial, const Description& description) {
        return run_recorded(shared_kernels(trial, description), description);
    });
    for (const auto& [name, pair] : pairs_of_devices(suite_.target())) {
        add("clmulti_recorded_" + name,
            [options = pair](Trial& trial, const Description& description) {
                return run_recorded(load_kernels(runtime_with(trial, options), description),
                                    description);
            });
    }
    return *this;
}

const Contest& Contest::clmulti_with(const std::string& name, const Options& options) const {
    return add(name, [options](Trial&, const Description& description) {
        return run_live(load_kernels(Runtime(options), description), description);
    });
}

} // namespace clmulti::bench
