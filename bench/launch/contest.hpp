// Timing runners against each other on one description, and checking what they compute.
#pragma once

#include "harness/suite.hpp"
#include "launch/runner.hpp"

namespace clmulti::bench {

/// A description, with what its launches compute one at a time on the trial's device.
struct Problem {
    Description description{};
    std::vector<float> expected{};
    /// See Runner::answers().
    std::vector<float> answers{};
};

Problem solve(Trial& trial, Description description);

/// Times the runner. In its first turn this also warms it up and checks its results.
Seconds time_runner(Trial& trial, Runner& runner, const Problem& problem);

/// Times a team with a member for each part.
Seconds time_team(Trial& trial, const std::vector<Problem>& parts,
                  RunnerPtr (*make_team)(std::vector<RunnerPtr>),
                  const std::function<RunnerPtr(std::size_t part)>& make_member);

/// Adds contenders to one workload. The problem is made when the first of them runs.
class Contest {
public:
    using MakeProblem = std::function<Problem(Trial&)>;
    using MakeRunner = std::function<RunnerPtr(Trial&, const Description&)>;

    Contest(Suite& suite, std::string workload, MakeProblem make_problem);

    /// The runner lives until the workload's last turn is over.
    const Contest& add(const std::string& name, const MakeRunner& make_runner) const;
    /// For a contender that does more than time one runner on the problem.
    const Contest& add_custom(const std::string& name,
                              const std::function<void(Trial&, const Problem&)>& contender) const;

    const Contest& raw_queues(const std::vector<std::size_t>& counts) const;
    /// Adds nothing where CUDA was not built in or cannot use the device.
    const Contest& cuda(const std::vector<std::size_t>& stream_counts) const;
    /// Those two, an out-of-order queue and StarPU.
    const Contest& all_rivals(const std::vector<std::size_t>& queue_counts,
                              const std::vector<std::size_t>& stream_counts) const;
    /// These two add a further contender for each of pairs_of_devices().
    const Contest& clmulti() const;
    const Contest& clmulti_recorded() const;
    /// Live and recorded.
    const Contest& clmulti_hinted() const;
    const Contest& clmulti_unbatched() const;
    /// Adds nothing where the device has no SVM anyway.
    const Contest& clmulti_without_svm() const;

private:
    Suite& suite_;
    std::string workload_;
    MakeProblem make_problem_;
};

/// Live launches on the runtime and the kernels that the family shares.
RunnerPtr run_on_shared_runtime(Trial& trial, const Description& description);
/// Live launches on runtime_with() those options.
Contest::MakeRunner on_runtime_with(const Options& options);

} // namespace clmulti::bench
