// The scheduler alone, placing launches on eight simulated devices of unequal speed.
#include "harness/suite.hpp"
#include "simulation/timed_machine.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <random>

namespace clmulti::bench {
namespace {

namespace simulation = detail::simulation;

/// Millions of work-items a second. What the devices claim has little to do with it.
constexpr std::array<double, 8> simulated_rates{300, 100, 800, 200, 650, 150, 500, 400};
constexpr std::array<double, 8> claimed_speeds{4, 4, 3, 6, 2, 1, 6, 3};

/// Chains of launches, each on a buffer of its own. One launch long, they are independent.
struct Chains {
    std::size_t count = 0;
    std::size_t length = 0;
    /// Submits the first launch of every chain, then the second, instead of chain after chain.
    bool in_stages = false;
};

/// From 16 Ki to 1 Mi work-items, evenly on a logarithmic scale.
std::vector<std::size_t> chain_sizes(const Chains& chains, std::mt19937& random) {
    std::vector<std::size_t> sizes(chains.count);
    std::ranges::generate(sizes, [&] {
        const double position = static_cast<double>(random()) / std::mt19937::max();
        return static_cast<std::size_t>(std::exp2(14 + 6 * position));
    });
    return sizes;
}

std::size_t work_items_in(const Chains& chains, const std::vector<std::size_t>& sizes) {
    return chains.length * std::reduce(sizes.begin(), sizes.end());
}

/// No schedule beats all devices kept busy, nor the longest chain on the fastest device.
double least_seconds(const Chains& chains, const std::vector<std::size_t>& sizes) {
    const double all_busy = static_cast<double>(work_items_in(chains, sizes)) /
                            std::reduce(simulated_rates.begin(), simulated_rates.end());
    const double longest = static_cast<double>(chains.length * std::ranges::max(sizes)) /
                           std::ranges::max(simulated_rates);
    return std::max(all_busy, longest) * 1e-6;
}

simulation::TimedMachine eight_devices() {
    detail::Devices devices;
    detail::PerDevice<double> rates;
    for (std::size_t d = 0; d < simulated_rates.size(); ++d) {
        devices.push_back({.name = "simulated",
                           .prefers_pinned = true,
                           .kernel_lanes = 8,
                           .filling_items = 64 * detail::kib,
                           .capacity_bytes = 2048 * detail::mib,
                           .max_allocation_bytes = 512 * detail::mib,
                           .nominal_speed = claimed_speeds[d]});
        rates.push_back(simulated_rates[d] * 1e6);
    }
    return {devices, rates};
}

/// Reports the median of the rounds that follow the warming up. All use the same buffers.
void simulate(Trial& trial, const Chains& chains, const std::vector<std::size_t>& sizes) {
    constexpr std::size_t warm_up_rounds = 3;
    const std::size_t rounds = warm_up_rounds + (trial.target().quick ? 1 : 7);

    simulation::TimedMachine machine = eight_devices();
    simulation::FakeKernel& kernel = machine.new_kernel();
    std::vector<detail::Command> launches;
    launches.reserve(sizes.size());
    for (const std::size_t size : sizes) {
        launches.push_back(simulation::launch_of(kernel, {}, machine.new_buffer(size)));
    }
    std::vector<double> times(rounds);
    std::ranges::generate(times, [&] {
        return machine.time([&] {
            for (std::size_t i = 0; i < chains.count * chains.length; ++i) {
                machine.submit(launches[chains.in_stages ? i % chains.count : i / chains.length]);
            }
        });
    });
    if (machine.work_items_done != rounds * work_items_in(chains, sizes)) {
        throw std::runtime_error("launches were lost or repeated");
    }
    const std::vector<double> warm(times.begin() + warm_up_rounds, times.end());
    const double least = least_seconds(chains, sizes);
    trial.result() = {Seconds(median(warm)),
                      {{"rounds", static_cast<double>(warm.size())},
                       {"first_round_over_bound", times.front() / least},
                       {"worst_warm_over_bound", std::ranges::max(warm) / least}}};
}

const Workloads simulated_devices([](Suite& suite) {
    std::mt19937 random(1);
    for (const auto& [name, shape] : {std::pair("independent", Chains{512, 1}),
                                      {"chains", {128, 8}},
                                      {"stages", {128, 8, true}}}) {
        const std::string workload = std::string("simulated_8_devices.") + name;
        const std::vector<std::size_t> sizes = chain_sizes(shape, random);
        suite.add(workload, "lower_bound", [least = least_seconds(shape, sizes)](Trial& trial) {
            trial.result().time = Seconds(least);
        });
        suite.add(workload, "clmulti",
                  [chains = shape, sizes](Trial& trial) { simulate(trial, chains, sizes); });
    }
});

} // namespace
} // namespace clmulti::bench
