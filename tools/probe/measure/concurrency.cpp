#include "probe/measure/concurrency.hpp"

#include "probe/judge/timestamps.hpp"
#include "probe/judge/verdict.hpp"
#include "probe/measure/timing.hpp"

#include <fmt/format.h>

#include <bit>

namespace clmulti::probe {
namespace {

constexpr std::size_t fewest_launches = 4;
constexpr std::size_t most_sweep_queues = 64;
constexpr std::size_t most_factor_queues = 16;
constexpr Rounds sweep_rounds{.fewest = 5, .most = 7, .budget_ms = 900};
/// An inconclusive sweep is taken again, at most this often and only within this time.
constexpr int sweep_attempts = 3;
constexpr double retry_budget_ms = 1800;
constexpr int witness_rounds = 3;

/// A GPU's compute unit can hold several kernels; a CPU's holds one.
std::size_t queues_for(const DeviceInfo& device, std::size_t per_core, std::size_t most) {
    if (device.kind == DeviceKind::Gpu || device.kind == DeviceKind::Accelerator) {
        return most;
    }
    return std::clamp(std::bit_ceil(per_core * device.compute_units), fewest_launches, most);
}

Witness consult_device(Spinner& spinner, std::size_t count) {
    const raw::Queues plain(spinner.session(), count);
    const raw::Queues profiled(spinner.session(), count, CL_QUEUE_PROFILING_ENABLE);
    const std::vector<Operands> apart = spinner.operands(count);
    const std::vector<Operands> meeting(count, spinner.operands(1).front());
    std::vector<ProfiledRun> runs(witness_rounds);
    for (ProfiledRun& run : runs) {
        spinner.time_together(plain, meeting);
        std::vector<cl::Event> events;
        run.wall_ms = spinner.time_together(profiled, apart, &events);
        for (std::size_t i = 0; i < count; ++i) {
            run.stamps.push_back({i, events[i].getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                                  events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>()});
        }
    }
    Witness witness = read_timestamps(runs);
    // A driver may give each launch a copy of the room, which then shows nothing.
    const Room room = spinner.read_room(meeting.front());
    witness.handshake_peak = room.inside == 0 && room.most_inside <= count ? room.most_inside : 0;
    return witness;
}

/// Launches that were dropped would pass for overlap.
void check_all_ran(const Spinner& spinner, const std::vector<Operands>& operands,
                   std::size_t expected) {
    for (const Operands& one : operands) {
        if (const Room room = spinner.read_room(one); room.finished != expected) {
            throw std::runtime_error(
                fmt::format("the driver ran {} of {} launches", room.finished, expected));
        }
    }
}

/// One way of submitting kernels, ready to be timed again and again.
struct Submission {
    raw::Queues queues;
    std::vector<Operands> operands;
    bool events = false;
    bool flush = true;
};

/// Times them in turn with one kernel alone, whose samples go to `baseline`.
std::vector<std::vector<double>> sample_submissions(Spinner& spinner,
                                                    const std::vector<Submission>& submissions,
                                                    const Rounds& rounds, Concurrency& baseline) {
    std::vector<Timed> contenders;
    contenders.reserve(submissions.size() + 1);
    for (const Submission& way : submissions) {
        contenders.emplace_back([&] {
            std::vector<cl::Event> events;
            return spinner.time_together(way.queues, way.operands, way.events ? &events : nullptr,
                                         way.flush);
        });
    }
    contenders.emplace_back([&] { return spinner.time_alone(spinner.kernel_ms()); });
    auto samples = sample_in_turn(contenders, rounds);
    baseline.idle_ms = spinner.idle_ms();
    baseline.alone_ms = samples.back();
    samples.pop_back();
    return samples;
}

Concurrency sweep_queues(Spinner& spinner, std::size_t most_queues) {
    std::vector<Submission> points;
    for (std::size_t count = 1; count <= most_queues; count *= 2) {
        points.push_back({raw::Queues(spinner.session(), count),
                          spinner.operands(std::max(count, fewest_launches))});
    }
    Concurrency result;
    const auto samples = sample_submissions(spinner, points, sweep_rounds, result);
    for (std::size_t i = 0; i < points.size(); ++i) {
        check_all_ran(spinner, points[i].operands, samples[i].size() + 1);
        result.sweep.push_back({points[i].queues.size(), points[i].operands.size(), samples[i]});
    }
    return result;
}

std::vector<Operands> operands_for(const Spinner& spinner, Variant variant, std::size_t count) {
    std::vector<Operands> operands = spinner.operands(count);
    if (variant == Variant::SharedInput) {
        for (Operands& one : operands) {
            one.seed = operands.front().seed;
        }
    } else if (variant == Variant::SubBuffers) {
        const std::size_t bits = spinner.session().device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>();
        const std::size_t stride = std::max(bits / 8, sizeof(Room));
        cl::Buffer whole = spinner.zeros(count * stride, CL_MEM_READ_WRITE);
        for (std::size_t i = 0; i < count; ++i) {
            const cl_buffer_region region{i * stride, sizeof(Room)};
            operands[i].room = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
        }
    }
    return operands;
}

Submission submission_for(const Spinner& spinner, Variant variant, const raw::Queues& plain) {
    Submission way{plain, operands_for(spinner, variant, plain.size()),
                   variant == Variant::Events || variant == Variant::Profiling,
                   variant != Variant::NoFlush};
    if (variant == Variant::Profiling) {
        way.queues = raw::Queues(spinner.session(), plain.size(), CL_QUEUE_PROFILING_ENABLE);
    } else if (variant == Variant::OutOfOrder) {
        way.queues = raw::Queues(spinner.session(), 1, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    }
    return way;
}

} // namespace

Concurrency measure_concurrency(Spinner& spinner, const DeviceInfo& device) {
    const Stopwatch watch;
    for (int attempt = 1;; ++attempt) {
        Concurrency result = sweep_queues(spinner, queues_for(device, 4, most_sweep_queues));
        result.witness = consult_device(spinner, queues_for(device, 1, most_factor_queues));
        result = judge_concurrency(std::move(result));
        if (result.verdict != Verdict::Inconclusive || attempt == sweep_attempts ||
            watch.ms() > retry_budget_ms) {
            return result;
        }
        // What disturbed the sweep may have made the kernel seem far slower than it is.
        spinner.find_speed();
    }
}

std::vector<Factor> measure_factors(Spinner& spinner, const DeviceInfo& device, Verdict verdict) {
    const raw::Queues plain(spinner.session(), queues_for(device, 1, most_factor_queues));
    std::vector<Variant> variants{Variant::Flushed,   Variant::NoFlush,     Variant::Events,
                                  Variant::Profiling, Variant::SharedInput, Variant::SubBuffers};
    const bool has_out_of_order = raw::has_out_of_order_queues(spinner.session());
    if (has_out_of_order) {
        variants.push_back(Variant::OutOfOrder);
    }
    std::vector<Submission> ways;
    ways.reserve(variants.size());
    for (const Variant variant : variants) {
        ways.push_back(submission_for(spinner, variant, plain));
    }
    Concurrency baseline;
    const auto samples =
        sample_submissions(spinner, ways, {.fewest = 4, .most = 7, .budget_ms = 800}, baseline);

    const Spread reference = kernels_at_once(baseline, plain.size(), samples.front());
    std::vector<Factor> factors;
    for (std::size_t i = 0; i < variants.size(); ++i) {
        const Spread at_once = kernels_at_once(baseline, plain.size(), samples[i]);
        factors.push_back(
            {variants[i], plain.size(), at_once, judge_effect(verdict, reference, at_once)});
    }
    if (!has_out_of_order) {
        factors.push_back({.variant = Variant::OutOfOrder, .effect = Effect::Unsupported});
    }
    return factors;
}

LaunchCost measure_launch_cost(Spinner& spinner) {
    const int launches = static_cast<int>(std::clamp(20 / spinner.idle_ms(), 10.0, 1000.0));
    const auto stream = [&] {
        for (int i = 0; i < launches; ++i) {
            spinner.enqueue_own(0);
        }
        spinner.queue().finish();
    };
    const auto streams = sample([&] { return time_ms(stream); }, {});
    const auto singles = sample([&] { return spinner.time_alone(0); }, {.most = 101});
    return {median(streams) * 1e3 / launches, median(singles) * 1e3};
}

} // namespace clmulti::probe
