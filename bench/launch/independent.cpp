#include "launch/independent.hpp"

#include "axpy_sin.cl.hpp"
#include "exact.cl.hpp"
#include "harness/data.hpp"

#include <cmath>

namespace clmulti::bench {

LoopKernel axpy_sin_kernel() { return {kernels::axpy_sin, "axpy_sin"}; }

LoopKernel churn_kernel() { return {kernels::exact, "churn"}; }

Description describe(const Independent& shape) {
    const std::size_t count = shape.launches;
    const std::size_t size = shape.size;
    const auto iterations = static_cast<std::int32_t>(shape.iterations);
    Description description{shape.kernel.source, {shape.kernel.name}};
    const std::vector<float> inputs = random_floats(count * size, shape.seed);
    for (std::size_t i = 0; i < count; ++i) {
        description.add_buffer(std::span(inputs).subspan(i * size, size));
    }
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t y = description.add_zeros(size);
        description.launches.push_back(
            {0, size, {static_cast<std::int64_t>(size), iterations, reads(i), writes(y)}, i});
    }
    description.calls = [=](const Loaded& loaded) {
        const auto& [runtime, kernels, buffers] = loaded;
        for (std::size_t i = 0; i < count; ++i) {
            runtime.launch(kernels[0], size, size, iterations, buffers[i], buffers[count + i]);
        }
    };
    return description;
}

std::size_t iterations_for(Trial& trial, Independent shape, Seconds wanted) {
    // Fixed costs make each estimate too low, by less every time.
    shape.iterations = 16;
    for (int estimate = 0; estimate < 4; ++estimate) {
        const Description description = describe(shape);
        const RunnerPtr runner = run_on_queues(trial, description, 1);
        runner->load();
        Seconds best = Seconds::max();
        for (int round = 0; round < 3; ++round) {
            best = std::min(best, time_once([&] { runner->run(); }));
        }
        const double scaled = static_cast<double>(shape.iterations) * (wanted / best);
        shape.iterations = static_cast<std::size_t>(std::max(1.0, std::round(scaled)));
    }
    return shape.iterations;
}

} // namespace clmulti::bench
