// Loops of small CLBlast calls on one queue, each call with buffers of its own.
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "unmodified/jobs.hpp"

#include <clblast.h>

namespace clmulti::bench {
namespace {

/// Gets two inputs and an output, all of one size.
using Routine = clblast::StatusCode (*)(cl_command_queue queue, cl_mem a, cl_mem b, cl_mem output);

constexpr std::size_t matrix_order = 64;
constexpr std::size_t operand_size = matrix_order * matrix_order;

clblast::StatusCode axpy(cl_command_queue queue, cl_mem x, cl_mem /*unused*/, cl_mem y) {
    return clblast::Axpy(operand_size, 0.5F, x, 0, 1, y, 0, 1, &queue);
}

clblast::StatusCode gemm(cl_command_queue queue, cl_mem a, cl_mem b, cl_mem c) {
    constexpr std::size_t n = matrix_order;
    return clblast::Gemm(clblast::Layout::kRowMajor, clblast::Transpose::kNo,
                         clblast::Transpose::kNo, n, n, n, 1.0F, a, 0, n, b, 0, n, 0.0F, c, 0, n,
                         &queue);
}

Job routine_job(Trial& trial, Routine routine) {
    const std::size_t calls = trial.target().size(256, 32, 4);
    const cl::CommandQueue queue(trial.session().context, trial.session().device);
    std::vector<cl::Buffer> buffers(3 * calls);
    std::ranges::generate(buffers,
                          [&] { return raw_buffer<float>(trial.session(), operand_size); });
    const auto run = [=] {
        for (std::size_t i = 0; i < buffers.size(); i += 3) {
            const clblast::StatusCode status =
                routine(queue(), buffers[i](), buffers[i + 1](), buffers[i + 2]());
            if (status != clblast::StatusCode::kSuccess) {
                throw cl::Error(static_cast<cl_int>(status), "a call of CLBlast");
            }
        }
        queue.finish();
    };
    const auto restore = [=] {
        for (std::size_t i = 0; i < buffers.size(); ++i) {
            upload(queue, buffers[i], random_floats(operand_size, i));
        }
        queue.finish();
    };
    const auto results = [=] {
        std::vector<float> values(calls * operand_size);
        for (std::size_t i = 0; i < calls; ++i) {
            download(queue, buffers[3 * i + 2],
                     std::span(values).subspan(i * operand_size, operand_size));
        }
        return values;
    };
    return {run, restore, results};
}

} // namespace

std::vector<JobKind> clblast_jobs() {
    return {{"clblast.axpy", [](Trial& trial) { return routine_job(trial, axpy); }},
            {"clblast.gemm", [](Trial& trial) { return routine_job(trial, gemm); }}};
}

} // namespace clmulti::bench
