#include "probe/measure/axpy_sin.hpp"

#include <clmulti/clmulti.hpp>

#include "axpy_sin.cl.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numbers>

namespace clmulti::probe {
namespace {

constexpr int full_iterations = 5000;
constexpr double scaled_launch_ms = 2;
/// One size for every launch, since some drivers compile again for each.
constexpr std::size_t usual_group_size = 64;
constexpr std::size_t most_axpy_queues = 64;

constexpr double host_budget_ms = 2000;
/// The host's sine rounds differently from the device's.
constexpr float host_tolerance = 2e-3F;

/// One round can take seconds, so the callers warm up with a single sine instead.
Rounds axpy_rounds(double ways) {
    return {.fewest = 1, .most = 15, .budget_ms = 250 * ways, .warm_up = false};
}

/// Distinct values in (0, 1.5), with neighbours far apart.
std::vector<float> distinct_inputs(std::size_t count) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i) {
        const double turn = static_cast<double>(i + 1) * std::numbers::phi;
        values[i] = static_cast<float>(0.001 + 1.49 * (turn - std::floor(turn)));
    }
    return values;
}

} // namespace

AxpySinTest::AxpySinTest(raw::Session session, const Settings& settings)
    : session_(std::move(session)), queue_(session_.context, session_.device),
      kernel_(raw::build(session_, kernels::axpy_sin), "axpy_sin"),
      group_size_(std::min(usual_group_size,
                           kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(session_.device))) {
    shape_.kernels = settings.kernels;
    shape_.queues = std::min(settings.kernels, most_axpy_queues);
    shape_.size = settings.size.value_or(default_axpy_size);
    inputs_ = distinct_inputs(shape_.kernels * shape_.size);
    scale_to_device(settings);
    inputs_.resize(shape_.kernels * shape_.size);

    pairs_ = make_pairs(shape_.kernels, shape_.size);
    for (const Pair& pair : pairs_) {
        enqueue(queue_, pair, shape_.iterations);
        queue_.finish();
    }
    expected_ = read_outputs(pairs_);
}

void AxpySinTest::scale_to_device(const Settings& settings) {
    if (settings.iterations) {
        shape_.iterations = *settings.iterations;
        return;
    }
    Pair pair = make_pairs(1, shape_.size).front();
    const auto lone_ms = [&](int iterations) {
        return time_ms([&] {
            enqueue(queue_, pair, iterations);
            queue_.finish();
        });
    };
    shape_.iterations = calibrate(lone_ms, scaled_launch_ms, full_iterations);
    // A simulator needs too long even for one sine.
    if (!settings.size && shape_.iterations == 1) {
        shape_.size = group_size_;
    }
}

std::vector<AxpySinTest::Pair> AxpySinTest::make_pairs(std::size_t count, std::size_t size) {
    const auto buffer = [&](cl_mem_flags access, float* values) {
        return cl::Buffer(session_.context, access | CL_MEM_COPY_HOST_PTR, size * sizeof(float),
                          values);
    };
    std::vector<float> zeros(size);
    std::vector<Pair> pairs;
    pairs.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        pairs.push_back({buffer(CL_MEM_READ_ONLY, &inputs_[i * size]),
                         buffer(CL_MEM_READ_WRITE, zeros.data()), size});
    }
    return pairs;
}

void AxpySinTest::enqueue(const cl::CommandQueue& queue, const Pair& pair, int iterations) {
    raw::set_arguments(kernel_, static_cast<cl_long>(pair.size), iterations, pair.x, pair.y);
    const std::size_t global = Range(pair.size).local(group_size_).round_up().global_size()[0];
    queue.enqueueNDRangeKernel(kernel_, cl::NullRange, global, group_size_);
}

std::vector<float> AxpySinTest::read_outputs(const std::vector<Pair>& pairs) const {
    std::vector<float> outputs(inputs_.size());
    float* next = outputs.data();
    for (const Pair& pair : pairs) {
        queue_.enqueueReadBuffer(pair.y, CL_TRUE, 0, pair.size * sizeof(float), next);
        next += pair.size;
    }
    return outputs;
}

void AxpySinTest::check(const char* way, const std::vector<float>& outputs) const {
    // Many sines bring all inputs close to one value, so a tolerance would hide swapped rows.
    for (std::size_t i = 0; i < expected_.size(); ++i) {
        if (std::bit_cast<cl_uint>(outputs.at(i)) != std::bit_cast<cl_uint>(expected_[i])) {
            throw std::runtime_error(
                fmt::format("wrong result {}: item {} of launch {} is {}, and {} in a lone launch",
                            way, i % shape_.size, i / shape_.size, outputs[i], expected_[i]));
        }
    }
}

double AxpySinTest::run(const std::vector<Pair>& pairs, const raw::Queues& queues, int iterations) {
    for (const Pair& pair : pairs) {
        queue_.enqueueFillBuffer(pair.y, 0.0F, 0, pair.size * sizeof(float));
    }
    queue_.finish();
    return time_ms([&] {
        for (std::size_t i = 0; i < pairs.size(); ++i) {
            enqueue(queues[i], pairs[i], iterations);
        }
        queues.flush();
        queues.finish();
    });
}

double AxpySinTest::run_checked(const char* way, const std::vector<Pair>& pairs,
                                const raw::Queues& queues) {
    const double ms = run(pairs, queues, shape_.iterations);
    check(way, read_outputs(pairs));
    return ms;
}

void AxpySinTest::time_plain_opencl(AxpySin& result) {
    const raw::Queues one(session_, 1);
    const raw::Queues several(session_, shape_.queues);
    const std::vector<Pair> whole = make_pairs(1, inputs_.size());
    run(whole, one, 1);
    run(pairs_, several, 1);
    const auto samples =
        sample_in_turn({[&] { return run_checked("in the combined launch", whole, one); },
                        [&] { return run_checked("on one queue", pairs_, one); },
                        [&] { return run_checked("on several queues", pairs_, several); }},
                       axpy_rounds(3));
    result.combined_ms = median(samples[0]);
    result.serial_ms = median(samples[1]);
    result.parallel_ms = median(samples[2]);
}

double AxpySinTest::clmulti_ms(const DeviceInfo& device) const {
    const Runtime runtime(Options{.devices = std::to_string(device.index)});
    const Kernel kernel = runtime.build(kernels::axpy_sin).kernel("axpy_sin");
    kernel.prepare();
    std::vector<Buffer<float>> xs;
    std::vector<Buffer<float>> ys;
    for (std::size_t i = 0; i < shape_.kernels; ++i) {
        xs.push_back(runtime.buffer(std::span(inputs_).subspan(i * shape_.size, shape_.size)));
        ys.push_back(runtime.buffer<float>(shape_.size));
    }
    const Range range = Range(shape_.size).local(group_size_).round_up();
    const auto launch = [&](std::size_t i, int iterations) {
        return runtime.launch(kernel, range, shape_.size, iterations, xs[i], ys[i]);
    };
    const auto round = [&](int iterations) {
        for (const Buffer<float>& y : ys) {
            y.fill(0);
        }
        runtime.wait();
        const Stopwatch watch;
        for (std::size_t i = 0; i < shape_.kernels; ++i) {
            launch(i, iterations);
        }
        runtime.wait();
        return watch.ms();
    };
    // The lone and the batched form may each be compiled at their first use.
    launch(0, 1).wait();
    round(1);
    round(1);
    const double ms = median(sample([&] { return round(shape_.iterations); }, axpy_rounds(1)));
    std::vector<float> outputs(inputs_.size());
    for (std::size_t i = 0; i < shape_.kernels; ++i) {
        ys[i].read_into(std::span(outputs).subspan(i * shape_.size, shape_.size));
    }
    check("through clmulti", outputs);
    return ms;
}

void AxpySinTest::time_host_loop(AxpySin& result) const {
    // Reading the clock after every item would cost more than an item of a few sines.
    const std::size_t between_looks = 1 + full_iterations / shape_.iterations;
    const Stopwatch watch;
    std::size_t done = 0;
    while (done < inputs_.size() && (done % between_looks != 0 || watch.ms() < host_budget_ms)) {
        float value = inputs_[done];
        for (int turn = 0; turn < shape_.iterations; ++turn) {
            value = std::sin(value);
        }
        if (!(std::abs(value - expected_[done]) <= host_tolerance)) {
            throw std::runtime_error(
                fmt::format("wrong result in a lone launch: item {} is {}, and {} on the host",
                            done, expected_[done], value));
        }
        ++done;
    }
    result.host_share = static_cast<double>(done) / static_cast<double>(inputs_.size());
    result.host_ms = watch.ms() / result.host_share;
}

} // namespace clmulti::probe
