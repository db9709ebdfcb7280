#include "probe/measure/user_kernel.hpp"

#include <clmulti/clmulti.hpp>

#include "probe/judge/verdict.hpp"
#include "probe/measure/arguments.hpp"
#include "probe/measure/timing.hpp"

#include <fmt/format.h>

#include <cstring>

namespace clmulti::probe {
namespace {

constexpr Rounds user_rounds{.fewest = 3, .most = 15, .budget_ms = 400};

Range range_of(const UserKernelSettings& settings) {
    const std::vector<std::size_t>& g = settings.global;
    Range range(g[0]);
    if (g.size() > 1) {
        range = g.size() == 2 ? Range(g[0], g[1]) : Range(g[0], g[1], g[2]);
    }
    std::vector<std::size_t> local = settings.local;
    local.resize(3, 1);
    return settings.local.empty() ? range : range.local(local[0], local[1], local[2]);
}

/// One argument of one launch, with what it refers to.
struct MadeArgument {
    std::shared_ptr<void> storage;
    Argument argument;
    /// For buffers: restores the first contents, and hashes the present ones.
    std::function<void()> reset = [] {};
    std::function<std::size_t()> hash = [] { return 0; };
};

/// Structs and halves, for which the host has no type, travel as unsigned integers.
ElementType carrier_of(ElementType component) {
    if (component.scalar == Scalar::Other) {
        return element_type_of<std::uint8_t>();
    }
    return component == ElementType{Scalar::Floating, 2} ? element_type_of<std::uint16_t>()
                                                         : component;
}

template <class T> MadeArgument holding(T object) {
    const auto storage = std::make_shared<T>(std::move(object));
    return {storage, *storage};
}

template <class T> MadeArgument make_argument(const Runtime& runtime, const PlannedArgument& plan) {
    std::vector<T> element(plan.bytes.size() / sizeof(T));
    std::memcpy(element.data(), plan.bytes.data(), plan.bytes.size());
    if (plan.parameter.kind == Parameter::Kind::Value) {
        return plan.parameter.component == element_type_of<T>() && element.size() == 1
                   ? holding(element.front())
                   : MadeArgument{nullptr, Argument::from_bytes(plan.bytes)};
    }
    if (plan.parameter.kind == Parameter::Kind::Local) {
        return holding(Local<T>(plan.count * element.size()));
    }
    const Buffer<T> buffer = runtime.buffer<T>(plan.count * element.size());
    MadeArgument made = holding(buffer);
    made.reset = [buffer, element] {
        std::vector<T> host(buffer.size());
        for (auto next = host.begin(); next != host.end();) {
            next = std::copy(element.begin(), element.end(), next);
        }
        buffer.write(host);
    };
    made.hash = [buffer] {
        const std::vector<T> host = buffer.read();
        return std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(host.data()), buffer.size_bytes()});
    };
    return made;
}

void check_memory(const std::vector<PlannedArgument>& plan, std::size_t launches,
                  const DeviceInfo& device) {
    double bytes = 0;
    for (const PlannedArgument& argument : plan) {
        bytes += static_cast<double>(argument.count) * static_cast<double>(argument.bytes.size());
    }
    bytes *= static_cast<double>(launches);
    if (bytes > static_cast<double>(device.memory_bytes) / 2) {
        throw UsageError(
            fmt::format("{} launches need {:.0f} MiB of buffers, more than half of the "
                        "device's {} MiB. Lower --kernels, --global or the counts",
                        launches, bytes / (1 << 20), device.memory_bytes >> 20));
    }
}

Options on_device(Options options, const DeviceInfo& device) {
    options.devices = std::to_string(device.index);
    return options;
}

/// The kernel in a runtime of its own, with separate buffers for every launch.
class Launches {
public:
    Launches(const DeviceInfo& device, const Settings& settings, Options options)
        : runtime_(on_device(std::move(options), device)), range_(range_of(*settings.user_kernel)) {
        const UserKernelSettings& user = *settings.user_kernel;
        try {
            kernel_ = runtime_.build_file(user.source, user.build_flags).kernel(user.name);
        } catch (const Error& error) {
            throw UsageError(error.what());
        }
        plan_ = plan_arguments(kernel_.parameters(), user);
        check_memory(plan_, settings.kernels, device);
    }

    const Runtime& runtime() const { return runtime_; }
    const Kernel& kernel() const { return kernel_; }
    const std::vector<PlannedArgument>& plan() const { return plan_; }

    /// Times `count` launches, each time from the buffers' first contents.
    std::vector<double> sample_ms(std::size_t count) {
        while (made_.size() < count) {
            add_launch();
        }
        return sample([&] { return run(count); }, user_rounds);
    }

    /// For each launch, the hashes of what its buffers hold.
    std::vector<std::vector<std::size_t>> outcomes() const {
        std::vector<std::vector<std::size_t>> all;
        for (const auto& launch : made_) {
            std::ranges::transform(launch, std::back_inserter(all.emplace_back()),
                                   [](const MadeArgument& made) { return made.hash(); });
        }
        return all;
    }

private:
    void add_launch() {
        auto& made = made_.emplace_back();
        auto& arguments = arguments_.emplace_back();
        for (const PlannedArgument& planned : plan_) {
            made.push_back(with_host_type(carrier_of(planned.parameter.component), [&]<class T>(T) {
                return make_argument<T>(runtime_, planned);
            }));
            arguments.push_back(made.back().argument);
        }
    }

    double run(std::size_t count) const {
        for (std::size_t i = 0; i < count; ++i) {
            std::ranges::for_each(made_[i], [](const MadeArgument& made) { made.reset(); });
        }
        runtime_.wait();
        const Stopwatch watch;
        try {
            for (std::size_t i = 0; i < count; ++i) {
                runtime_.launch_with(kernel_, range_, arguments_[i]);
            }
        } catch (const Error& error) {
            throw UsageError(error.what()); // A launch throws for misuse only.
        }
        runtime_.wait();
        return watch.ms();
    }

    Runtime runtime_;
    Range range_;
    Kernel kernel_;
    std::vector<PlannedArgument> plan_;
    std::vector<std::vector<MadeArgument>> made_;
    std::vector<std::vector<Argument>> arguments_;
};

} // namespace

void check_user_kernel(const DeviceInfo& device, const Settings& settings) {
    const Launches checked(device, settings, {.batching = false});
}

UserKernel measure_user_kernel(const DeviceInfo& device, const Settings& settings,
                               Verdict verdict) {
    UserKernel result;
    result.name = settings.user_kernel->name;
    result.launches = settings.kernels;
    result.results_match = true;
    std::vector<std::size_t> lone_outcome;
    const auto sample_all = [&](Launches& launches) {
        std::vector<double> ms = launches.sample_ms(result.launches);
        for (const auto& outcome : launches.outcomes()) {
            result.results_match = *result.results_match && outcome == lone_outcome;
        }
        return ms;
    };

    double in_turn_ms = 0;
    {
        Launches serial(device, settings, {.queues_per_device = 1, .batching = false});
        std::ranges::transform(serial.plan(), std::back_inserter(result.arguments),
                               &PlannedArgument::description);
        const std::vector<double> alone_ms = serial.sample_ms(1);
        lone_outcome = serial.outcomes().front();
        const std::vector<double> serial_ms = sample_all(serial);
        result.alone_ms = median(alone_ms);
        result.serial_ms = median(serial_ms);
        // One queue already hides the latency of short launches, which is not overlap.
        in_turn_ms =
            std::min(fastest(serial_ms), static_cast<double>(result.launches) * fastest(alone_ms));
    }
    {
        Launches parallel(device, settings, {.batching = false});
        const std::vector<double> parallel_ms = sample_all(parallel);
        result.parallel_ms = median(parallel_ms);
        result.overlap = judge_overlap(in_turn_ms, parallel_ms);
        // This kernel cannot be surer than the device that it runs on.
        if (verdict != Verdict::Yes && result.overlap.verdict != verdict) {
            result.overlap.verdict = Verdict::Inconclusive;
        }
    }
    Launches batched(device, settings, {.batching = true});
    batched.kernel().prepare();
    const double batched_ms = median(sample_all(batched));
    result.batches = batched.runtime().stats().batches > 0;
    if (*result.batches) {
        result.batched_ms = batched_ms;
    }
    result.explanation = batched.runtime().explain();
    return result;
}

} // namespace clmulti::probe
