// The ways to run a description, behind one interface.
#pragma once

#include "harness/trial.hpp"
#include "launch/description.hpp"

namespace clmulti::bench {

/// Its description must outlive it.
class Runner {
public:
    Runner() = default;
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    virtual ~Runner() = default;

    /// Gives the buffers their first contents, and waits.
    virtual void load() = 0;
    /// Submits every launch.
    virtual void start() = 0;
    virtual void wait() = 0;
    /// The buffers, one after another.
    virtual std::vector<float> read() = 0;

    void run() {
        start();
        wait();
    }

    /// Called around each round, outside the timed region.
    virtual void before_round() {}
    virtual void after_round() {}

    /// Tells it that others will be waited for first.
    virtual void join_team() {}
    /// Adjusts how the runner is timed.
    virtual void configure(Rounds& /*rounds*/) const {}
    virtual void add_counters(Result& /*result*/) const {}
    /// False when another compiler built its kernels and rounds their results otherwise.
    virtual bool is_exact() const { return true; }
};

using RunnerPtr = std::unique_ptr<Runner>;

/// Plain OpenCL on in-order queues, with events only where lanes depend on each other.
RunnerPtr run_on_queues(const raw::Session& session, const cl::Program& program,
                        const Description& description, std::size_t queues);
/// The same on the trial's device.
RunnerPtr run_on_queues(Trial& trial, const Description& description, std::size_t queues);
RunnerPtr run_out_of_order(Trial& trial, const Description& description);

/// Builds and prepares the description's kernels. The result has no buffers yet.
Loaded load_kernels(const Runtime& runtime, const Description& description);
RunnerPtr run_live(Loaded kernels, const Description& description);
RunnerPtr run_recorded(Loaded kernels, const Description& description);

/// Several runners as one, whose results follow each other.
RunnerPtr run_together(std::vector<RunnerPtr> members);
/// The same, with each member started by a thread of its own.
RunnerPtr run_from_threads(std::vector<RunnerPtr> members);

/// These exist only where their libraries were found, and throw Unavailable on other devices.
RunnerPtr run_on_starpu(Trial& trial, const Description& description);
RunnerPtr run_on_cuda_streams(Trial& trial, const Description& description, std::size_t streams);
RunnerPtr run_as_cuda_graph(Trial& trial, const Description& description);

} // namespace clmulti::bench
