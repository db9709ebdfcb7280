// Many small jobs that each write 4 KB, launch a kernel and read the result back.
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "launch/independent.hpp"

namespace clmulti::bench {
namespace {

constexpr std::size_t job_size = 1024;

std::size_t jobs_in(const Problem& problem) { return problem.description.launches.size(); }

template <class T> std::span<T> job_of(std::span<T> all, std::size_t job) {
    return all.subspan(job * job_size, job_size);
}

std::span<const float> expected_outputs(const Problem& problem) {
    return std::span(problem.expected).last(jobs_in(problem) * job_size);
}

/// When `staged`, the data passes through pinned memory, where drivers copy it asynchronously.
void raw_round_trips(Trial& trial, const Problem& problem, std::size_t queue_count, bool staged) {
    const raw::Session& session = trial.session();
    const Description& description = problem.description;
    const std::size_t jobs = jobs_in(problem);
    const raw::Queues queues(session, queue_count);
    cl::Kernel kernel(trial.program(description.source), description.kernels[0].c_str());
    std::vector<cl::Buffer> buffers(2 * jobs);
    std::ranges::generate(buffers, [&] { return raw_buffer<float>(session, job_size); });
    std::vector<float> outputs(jobs * job_size);
    const RawPinned<float> staging(session, 2 * outputs.size());
    const std::span<float> arrivals = staged ? staging.values().last(outputs.size()) : outputs;

    const auto run = [&] {
        for (std::size_t job = 0; job < jobs; ++job) {
            std::span<const float> input = description.initial_of(job);
            if (staged) {
                std::ranges::copy(input, job_of(staging.values(), job).begin());
                input = job_of(staging.values(), job);
            }
            upload(queues[job], buffers[job], input, CL_FALSE);
            raw::set_arguments(kernel, cl_long{job_size}, 1, buffers[job], buffers[jobs + job]);
            queues[job].enqueueNDRangeKernel(kernel, cl::NullRange, job_size);
            download(queues[job], buffers[jobs + job], job_of(arrivals, job), CL_FALSE);
        }
        queues.flush();
        queues.finish();
        if (staged) {
            std::ranges::copy(arrivals, outputs.begin());
        }
    };
    const auto clear = [&] {
        std::ranges::fill(outputs, 0.0F);
        std::ranges::fill(staging.values(), 0.0F);
        for (const cl::Buffer& buffer : buffers) {
            upload(queues[0], buffer, job_of(staging.values(), 0), CL_FALSE);
        }
        queues.finish();
    };
    trial.time({run, clear});
    expect_same(outputs, expected_outputs(problem));
}

void library_round_trips(Trial& trial, const Problem& problem) {
    const Description& description = problem.description;
    const std::size_t jobs = jobs_in(problem);
    const Runtime& runtime = trial.runtime();
    const Kernel kernel = load_kernels(runtime, description).kernels[0];
    std::vector<Buffer<float>> buffers(2 * jobs);
    std::ranges::generate(buffers, [&] { return runtime.buffer<float>(job_size); });
    std::vector<Readback<float>> pending(jobs);
    std::vector<std::vector<float>> outputs(jobs);

    const auto run = [&] {
        for (std::size_t job = 0; job < jobs; ++job) {
            buffers[job].write(description.initial_of(job));
            runtime.launch(kernel, job_size, job_size, 1, buffers[job], buffers[jobs + job]);
            pending[job] = buffers[jobs + job].read_async();
        }
        for (std::size_t job = 0; job < jobs; ++job) {
            outputs[job] = pending[job].get();
        }
    };
    const auto clear = [&] {
        for (const Buffer<float>& buffer : buffers) {
            buffer.fill(0);
        }
        runtime.wait();
    };
    trial.time({.run = run, .clear = clear, .warm_up_time = Seconds(0.3)});
    for (std::size_t job = 0; job < jobs; ++job) {
        expect_same(outputs[job], job_of(expected_outputs(problem), job));
    }
}

const Workloads small_transfers([](Suite& suite) {
    const Independent shape{axpy_sin_kernel(), suite.target().size(1024, 1024, 32), job_size};
    const Contest contest(suite, "round_trips",
                          [shape](Trial& trial) { return solve(trial, describe(shape)); });
    for (const bool staged : {false, true}) {
        for (const std::size_t queues : {1U, 4U, 16U}) {
            contest.add_custom(counted(staged ? "raw_pinned" : "raw", queues, "queue"),
                               [=](Trial& trial, const Problem& problem) {
                                   raw_round_trips(trial, problem, queues, staged);
                               });
        }
    }
    contest.add_custom("clmulti", library_round_trips);
});

} // namespace
} // namespace clmulti::bench
