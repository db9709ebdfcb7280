// One contender's turn at one workload: what it is given, and how it is timed.
#pragma once

#include <clmulti/clmulti.hpp>

#include "harness/cache.hpp"
#include "raw/queues.hpp"

#include <chrono>
#include <functional>
#include <map>
#include <stdexcept>

namespace clmulti::bench {

using Seconds = std::chrono::duration<double>;

/// The device under test, and how thoroughly to test it.
struct Target {
    DeviceInfo device;
    /// Small sizes and two rounds: enough to check results, not to time them.
    bool quick = false;
    /// Multiplies the time spent on each contender.
    double effort = 1;
    /// The contenders of a workload share that time out over this many turns, which they take in
    /// rotation, so that a disturbance of the machine hits all alike.
    std::size_t turns = 3;
    /// How long the library must show no change before it counts as warm.
    double settle_seconds = 0.2;

    bool is_gpu() const {
        return device.kind == DeviceKind::Gpu || device.kind == DeviceKind::Accelerator;
    }

    /// The size that suits this run.
    std::size_t size(std::size_t on_gpu, std::size_t on_cpu, std::size_t when_quick) const {
        return quick ? when_quick : is_gpu() ? on_gpu : on_cpu;
    }

    /// The library's defaults, on this device alone.
    Options options() const { return {.devices = std::to_string(device.index)}; }
};

/// Thrown by a contender that cannot run here. It is reported, but is no failure.
struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Totals that show whether the library is still adapting to a workload.
struct Progress {
    std::uint64_t programs = 0;
    std::uint64_t driver_launches = 0;
};

/// Waits for the compiles that are under way for these kernels first.
Progress progress_of(const Runtime& runtime, std::span<const Kernel> kernels);

struct Rounds {
    /// The only part that is timed. It returns when its work is done.
    std::function<void()> run;
    /// Restores inputs and clears outputs before the last round, whose results are then checked.
    std::function<void()> clear = [] {};
    std::function<void()> before_each = [] {};
    std::function<void()> after_each = [] {};
    /// Warming up lasts until both are reached.
    std::size_t warm_up_rounds = 1;
    Seconds warm_up_time{0.02};
    /// With this, warming up lasts until the library has settled: for a while it has loaded no
    /// program, and has found no way to need fewer driver launches.
    std::function<Progress()> progress{};
    std::function<void()> after_warm_up = [] {};
    /// It was warmed up in an earlier turn, so one round is enough.
    bool is_warm = false;
};

struct Result {
    Seconds time{};
    std::map<std::string, double> counters;
};

/// The middle value, or the lower of the middle two.
double median(std::vector<double> values);

Seconds time_once(const std::function<void()>& work);

class Trial {
public:
    Trial(const Target& target, Cache& of_device, Cache& of_family, Cache& of_workload)
        : target_(target), of_device_(of_device), of_family_(of_family), of_workload_(of_workload) {
    }

    const Target& target() const { return target_; }

    /// Plain OpenCL on the target, shared by all workloads.
    const raw::Session& session();
    const cl::Program& program(std::string_view source, const std::string& flags = {});

    /// A runtime with default options, shared by the workloads of one family.
    const Runtime& runtime();

    /// Any other set-up that the family shares. See Cache::get().
    template <class Make> auto& shared(std::string_view name, Make make) {
        return of_family_.get(name, make);
    }

    /// The same for set-up that lasts only until another workload begins.
    template <class Make> auto& kept(std::string_view name, Make make) {
        return of_workload_.get(name, make);
    }

    /// Warms up, repeats, and sets the result to the median time, which it returns too.
    Seconds time(const Rounds& rounds);

    Result& result() { return result_; }

private:
    const Target& target_;
    Cache& of_device_;
    Cache& of_family_;
    Cache& of_workload_;
    Result result_;
};

} // namespace clmulti::bench
