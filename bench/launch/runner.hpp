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

    /// The values that the host read between launches in the last round.
    virtual std::vector<float> answers() const { return {}; }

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
    /// Describes the rounds since it was last called.
    virtual void add_counters(Result& /*result*/) {}
    /// False when another compiler built its kernels and rounds their results otherwise.
    virtual bool is_exact() const { return true; }

    /// Whether it has had a turn, in which it was warmed up and its results were checked.
    bool is_proven = false;
};

/// Runs a description's host loop, so that the loop is the same for every contender.
class PhaseRunner : public Runner {
public:
    explicit PhaseRunner(const Description& description)
        : phases_(description.phases.empty()
                      ? std::vector<Phase>{{{0, description.launches.size()}}}
                      : description.phases) {}

    void start() final {
        answers_.clear();
        for (std::size_t index = 0; index < phases_.size(); ++index) {
            const Phase& phase = phases_[index];
            if (phase.cleared) {
                clear_cell(*phase.cleared);
            }
            submit(index);
            if (phase.asked) {
                answers_.push_back(read_cell(*phase.asked));
            }
            if (phase.is_done && phase.is_done(answers_.back())) {
                return;
            }
        }
    }

    std::vector<float> answers() const final { return answers_; }

protected:
    /// At least one.
    const std::vector<Phase>& phases() const { return phases_; }

    /// Only read_cell() waits.
    virtual void clear_cell(Cell cell) = 0;
    virtual void submit(std::size_t phase) = 0;
    virtual float read_cell(Cell cell) = 0;

private:
    std::vector<Phase> phases_;
    std::vector<float> answers_;
};

using RunnerPtr = std::unique_ptr<Runner>;

/// Plain OpenCL on in-order queues, with events only where lanes depend on each other.
RunnerPtr run_on_queues(const raw::Session& session, const cl::Program& program,
                        const Description& description, std::size_t queues);
/// The same on the trial's device.
RunnerPtr run_on_queues(Trial& trial, const Description& description, std::size_t queues);
/// Habits of programs with one queue. They do nothing with the event but release it.
enum class AfterEachLaunch : std::uint8_t { Nothing, Event, Finish };
RunnerPtr run_on_one_queue(Trial& trial, const Description& description, AfterEachLaunch habit);
RunnerPtr run_out_of_order(Trial& trial, const Description& description);

/// Builds and prepares the description's kernels. The result has no buffers yet.
Loaded load_kernels(const Runtime& runtime, const Description& description);

/// How the library is called.
struct Calling {
    /// As a graph for each phase.
    bool recorded = false;
    /// With in() and only() wherever they are true.
    bool hinted = false;
};

RunnerPtr run_on_library(Loaded kernels, const Description& description, Calling calling = {});

/// Several runners as one, whose results follow each other.
RunnerPtr run_together(std::vector<RunnerPtr> members);
/// The same, with each member started by a thread of its own.
RunnerPtr run_from_threads(std::vector<RunnerPtr> members);

/// These exist only where their libraries were found, and throw Unavailable on other devices.
RunnerPtr run_on_starpu(Trial& trial, const Description& description);
RunnerPtr run_on_cuda_streams(Trial& trial, const Description& description, std::size_t streams);
RunnerPtr run_as_cuda_graph(Trial& trial, const Description& description);

} // namespace clmulti::bench
