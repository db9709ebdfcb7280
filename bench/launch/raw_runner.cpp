// Runs a description with plain OpenCL.
#include "launch/plan.hpp"
#include "launch/raw_launch.hpp"
#include "launch/runner.hpp"

namespace clmulti::bench {
namespace {

class RawRunner final : public PhaseRunner {
public:
    RawRunner(const raw::Session& session, const cl::Program& program,
              const Description& description, raw::Queues queues, Plan plan,
              AfterEachLaunch habit = AfterEachLaunch::Nothing)
        : PhaseRunner(description), description_(description), plan_(std::move(plan)),
          queues_(std::move(queues)), kernels_(kernels_of(program, description)),
          events_(plan_.size()), habit_(habit) {
        for (const Elements& buffer : description.buffers) {
            buffers_.emplace_back(session.context, CL_MEM_READ_WRITE, buffer.count * sizeof(float));
            memory_.push_back(buffers_.back()());
        }
    }

    void load() override {
        for (std::size_t i = 0; i < buffers_.size(); ++i) {
            const std::span<const float> values = description_.initial_of(i);
            queues_[0].enqueueWriteBuffer(buffers_[i], CL_FALSE, 0, values.size_bytes(),
                                          values.data());
        }
        queues_[0].finish();
    }

    void clear_cell(Cell cell) override {
        static constexpr float zero = 0;
        queues_[0].enqueueWriteBuffer(buffers_[cell.buffer], CL_FALSE, cell.index * sizeof(zero),
                                      sizeof(zero), &zero);
    }

    float read_cell(Cell cell) override {
        float value = 0;
        queues_[0].enqueueReadBuffer(buffers_[cell.buffer], CL_TRUE, cell.index * sizeof(value),
                                     sizeof(value), &value);
        return value;
    }

    void submit(std::size_t phase) override {
        const auto [first, count] = phases()[phase].launches;
        for (std::size_t i = first; i < first + count; ++i) {
            const Launch& launch = description_.launches[i];
            const Step& step = plan_[i];
            waits_.clear();
            for (const std::size_t earlier : step.waits) {
                waits_.push_back(events_[earlier]());
            }
            const cl::CommandQueue& queue = queues_[step.queue];
            cl::Event unused;
            cl_event* event = habit_ == AfterEachLaunch::Event ? &unused() : nullptr;
            if (const cl_int status =
                    enqueue_launch(queue(), kernels_[launch.kernel](), launch, memory_, waits_,
                                   step.signals ? &events_[i]() : event)) {
                throw cl::Error(status, "launching a kernel");
            }
            // A queue must be flushed before another waits for its event.
            if (step.signals && queues_.size() > 1) {
                queue.flush();
            }
            if (habit_ == AfterEachLaunch::Finish) {
                queue.finish();
            }
        }
        // With one queue, a user's clFinish would do; but a team's members must all be under way.
        if (queues_.size() > 1 || in_team_) {
            queues_.flush();
        }
    }

    void wait() override { queues_.finish(); }

    void after_round() override { std::ranges::fill(events_, cl::Event()); }

    std::vector<float> read() override {
        std::vector<float> values(description_.initial.size());
        for (std::size_t i = 0; i < buffers_.size(); ++i) {
            const Elements& part = description_.buffers[i];
            queues_[0].enqueueReadBuffer(buffers_[i], CL_FALSE, 0, part.count * sizeof(float),
                                         &values[part.first]);
        }
        queues_[0].finish();
        return values;
    }

    void join_team() override { in_team_ = true; }

private:
    const Description& description_;
    Plan plan_;
    raw::Queues queues_;
    std::vector<cl::Kernel> kernels_;
    std::vector<cl::Buffer> buffers_;
    std::vector<cl_mem> memory_;
    std::vector<cl::Event> events_;
    std::vector<cl_event> waits_;
    AfterEachLaunch habit_;
    bool in_team_ = false;
};

} // namespace

RunnerPtr run_on_queues(const raw::Session& session, const cl::Program& program,
                        const Description& description, std::size_t queues) {
    return std::make_unique<RawRunner>(session, program, description, raw::Queues(session, queues),
                                       plan_by_lanes(description, queues));
}

RunnerPtr run_on_queues(Trial& trial, const Description& description, std::size_t queues) {
    return run_on_queues(trial.session(), trial.program(description.source, description.flags),
                         description, queues);
}

RunnerPtr run_on_one_queue(Trial& trial, const Description& description, AfterEachLaunch habit) {
    return std::make_unique<RawRunner>(
        trial.session(), trial.program(description.source, description.flags), description,
        raw::Queues(trial.session(), 1), plan_by_lanes(description, 1), habit);
}

RunnerPtr run_out_of_order(Trial& trial, const Description& description) {
    const raw::Session& session = trial.session();
    if (!raw::has_out_of_order_queues(session)) {
        throw Unavailable("the device has no out-of-order queue");
    }
    return std::make_unique<RawRunner>(
        session, trial.program(description.source, description.flags), description,
        raw::Queues(session, 1, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        plan_by_dependencies(description));
}

} // namespace clmulti::bench
