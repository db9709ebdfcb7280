// Workloads on several devices at once: sub-devices, a GPU with a CPU, and unequal devices.
#include "exact.cl.hpp"
#include "harness/data.hpp"
#include "harness/device_sets.hpp"
#include "launch/independent.hpp"

#include <numeric>

namespace clmulti::bench {
namespace {

/// Compute-bound work as 256 launches, or as one.
Independent churn_shape(const Target& target, bool as_one) {
    constexpr std::size_t launches = 256;
    const std::size_t size = target.size(16'384, 1024, 64);
    const std::size_t iterations = target.size(4000, 48 * target.device.compute_units, 4);
    return {churn_kernel(), as_one ? 1 : launches, as_one ? launches * size : size, iterations};
}

Description describe_split(const Independent& one) {
    Description description = describe(one);
    description.calls = [one](const Loaded& loaded) {
        const auto& [runtime, kernels, buffers] = loaded;
        runtime.split(kernels[0], one.size, one.size, one.iterations, cut(buffers[0]),
                      cut(buffers[1]));
    };
    return description;
}

/// The library splits the one launch; it places the 256 by itself.
Contest churn_contest(Suite& suite, const std::string& workload, bool split) {
    const Independent shape = churn_shape(suite.target(), split);
    return {suite, workload, [=](Trial& trial) {
                return solve(trial, split ? describe_split(shape) : describe(shape));
            }};
}

/// Plain OpenCL on one of the very devices that the runtime has, in a context of its own.
RunnerPtr run_raw_on(const Device& device, const Description& description) {
    const raw::Session session = raw::open(device.info());
    return run_on_queues(session, raw::build(session, description.source), description,
                         std::min(device.info().compute_units, description.launches.size()));
}

/// An equal part of the work for each device.
void partition_by_hand(Trial& trial, const Options& options, Independent shape) {
    const Runtime& runtime = runtime_with(trial, options);
    (shape.launches > 1 ? shape.launches : shape.size) /= runtime.device_count();
    std::vector<Problem> parts;
    for (shape.seed = 0; shape.seed < runtime.device_count(); ++shape.seed) {
        parts.push_back(solve(trial, describe(shape)));
    }
    time_team(trial, parts, run_together, [&](std::size_t part) {
        return run_raw_on(runtime.device(part), parts[part].description);
    });
}

void add_sub_devices(Suite& suite, std::size_t count) {
    const Options options = divided(suite.target(), std::to_string(count));
    for (const bool split : {false, true}) {
        const Independent shape = churn_shape(suite.target(), split);
        const std::string workload =
            "sub_devices_" + std::to_string(count) + (split ? ".split" : ".independent");
        const Contest contest = churn_contest(suite, workload, split);
        contest.add("raw_1_device", [options](Trial& trial, const Description& description) {
            return run_raw_on(runtime_with(trial, options).device(0), description);
        });
        suite.add(workload, "raw_by_hand",
                  [=](Trial& trial) { partition_by_hand(trial, options, shape); });
        contest.add("clmulti", on_runtime_with(options));
    }
}

void add_gpu_and_cpu(Suite& suite, const Options& both) {
    for (const bool split : {false, true}) {
        churn_contest(suite, split ? "gpu_and_cpu.split" : "gpu_and_cpu.independent", split)
            .raw_queues({split ? 1U : 32U})
            .add("clmulti_gpu_alone", run_on_shared_runtime)
            .add("clmulti", on_runtime_with(both));
    }
}

/// Times the whole launch on each device alone, and reports what their rates add up to.
void sum_rates(Trial& trial, const Problem& problem, const Options& options) {
    const Runtime& runtime = runtime_with(trial, options);
    std::vector<double> rates;
    for (std::size_t i = 0; i < runtime.device_count(); ++i) {
        const RunnerPtr alone = run_raw_on(runtime.device(i), problem.description);
        rates.push_back(1 / time_runner(trial, *alone, problem).count());
    }
    const double total = std::reduce(rates.begin(), rates.end());
    trial.result().time = Seconds(1 / total);
    trial.result().counters["least_share"] = std::ranges::min(rates) / total;
}

void add_unequal_devices(Suite& suite, const Options& options) {
    churn_contest(suite, "unequal_devices", true)
        .add_custom(
            "summed_rates",
            [options](Trial& trial, const Problem& problem) { sum_rates(trial, problem, options); })
        .add("clmulti", on_runtime_with(options));
}

constexpr std::size_t stencil_steps = 20;

Description describe_stencil(std::size_t side) {
    Description description{kernels::exact, {"heat"}};
    description.add_buffer(random_floats(side * side, 1));
    description.add_zeros(side * side);
    for (std::size_t step = 0; step < stencil_steps; ++step) {
        description.launches.push_back(
            {0,
             {side, side},
             {static_cast<std::int32_t>(side), reads(step % 2), writes(1 - step % 2)}});
    }
    description.calls = [side](const Loaded& loaded) {
        const auto& [runtime, kernels, plates] = loaded;
        for (std::size_t step = 0; step < stencil_steps; ++step) {
            runtime.split(kernels[0], {side, side}, side, cut(plates[step % 2], side).halo(1, 1),
                          cut(plates[1 - step % 2], side));
        }
    };
    return description;
}

void add_stencil(Suite& suite, const Options& options) {
    const std::size_t side = suite.target().size(2048, 1024, 64);
    Contest(suite, "stencil", [side](Trial& trial) { return solve(trial, describe_stencil(side)); })
        .raw_queues({1})
        .add_custom("clmulti", [=](Trial& trial, const Problem& problem) {
            time_runner(trial, *on_runtime_with(options)(trial, problem.description), problem);
            // In each step, one row each way across the one border.
            trial.result().counters["halo_bytes"] =
                static_cast<double>(stencil_steps * 2 * side * sizeof(float));
        });
}

const Workloads several_devices([](Suite& suite) {
    const Target& target = suite.target();
    const std::optional<Options> pair = with_another_cpu(target);
    if (target.is_gpu() && pair) {
        add_gpu_and_cpu(suite, *pair);
    }
    add_stencil(suite, divided(target, divides_into(target, 2) ? "2" : "x2"));
    if (divides_into(target, 2)) {
        add_sub_devices(suite, 2);
    }
    if (divides_into(target, 16)) {
        add_sub_devices(suite, 4);
    }
    if (divides_into(target, 3)) {
        add_unequal_devices(suite, divided(target, "2:1"));
    } else if (target.device.kind == DeviceKind::Cpu && pair) {
        add_unequal_devices(suite, *pair);
    }
});

} // namespace
} // namespace clmulti::bench
