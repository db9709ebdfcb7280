// The scheduler alone, placing launches on eight simulated devices of unequal speed.
#include "harness/suite.hpp"
#include "simulation/timed_machine.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace clmulti::bench {
namespace {

namespace simulation = detail::simulation;

/// Chains of launches, each on a buffer of its own. One launch long, they are independent.
struct Chains {
    std::size_t count = 0;
    std::size_t length = 0;
    /// Submits the first launch of every chain, then the second, instead of chain after chain.
    bool in_stages = false;
};

/// Eight devices, and the size of each chain's launches.
struct Scene {
    detail::Devices devices;
    /// Work-items a second. What the devices claim has nothing to do with it.
    detail::PerDevice<double> rates;
    std::vector<std::size_t> sizes;
};

Scene random_scene(const Chains& chains, std::mt19937& random) {
    Scene scene;
    for (std::size_t d = 0; d < 8; ++d) {
        scene.devices.push_back({.name = "simulated",
                                 .prefers_pinned = true,
                                 .kernel_lanes = 8,
                                 .filling_items = 64 * detail::kib,
                                 .capacity_bytes = 2048 * detail::mib,
                                 .max_allocation_bytes = 512 * detail::mib,
                                 .nominal_speed = static_cast<double>(1 + random() % 6)});
        scene.rates.push_back(static_cast<double>(100 + random() % 700) * 1e6);
    }
    // From 16 Ki to 1 Mi work-items, evenly on a logarithmic scale.
    scene.sizes.resize(chains.count);
    std::ranges::generate(scene.sizes, [&] {
        const double position = static_cast<double>(random()) / std::mt19937::max();
        return static_cast<std::size_t>(std::exp2(14 + 6 * position));
    });
    return scene;
}

std::size_t work_items_in(const Chains& chains, const Scene& scene) {
    return chains.length * std::reduce(scene.sizes.begin(), scene.sizes.end());
}

/// No schedule beats all devices kept busy, nor the longest chain on the fastest device.
double least_seconds(const Chains& chains, const Scene& scene) {
    const double all_busy = static_cast<double>(work_items_in(chains, scene)) /
                            std::reduce(scene.rates.begin(), scene.rates.end());
    const double longest = static_cast<double>(chains.length * std::ranges::max(scene.sizes)) /
                           std::ranges::max(scene.rates);
    return std::max(all_busy, longest);
}

/// The time of each round. All use the same buffers.
std::vector<double> simulate(const Chains& chains, const Scene& scene, std::size_t rounds) {
    simulation::TimedMachine machine(scene.devices, scene.rates);
    simulation::FakeKernel& kernel = machine.new_kernel();
    std::vector<detail::Command> launches;
    launches.reserve(scene.sizes.size());
    for (const std::size_t size : scene.sizes) {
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
    if (machine.work_items_done != rounds * work_items_in(chains, scene)) {
        throw std::runtime_error("launches were lost or repeated");
    }
    return times;
}

double least_seconds(const Chains& chains, const std::vector<Scene>& scenes) {
    return std::transform_reduce(scenes.begin(), scenes.end(), 0.0, std::plus(),
                                 [&](const Scene& scene) { return least_seconds(chains, scene); });
}

/// Reports the sum, over the scenes, of the median of the rounds that follow the warming up.
void simulate_all(Trial& trial, const Chains& chains, const std::vector<Scene>& scenes) {
    constexpr std::size_t warm_up_rounds = 3;
    const std::size_t warm_rounds = trial.target().quick ? 1 : 7;
    double total = 0;
    double first_total = 0;
    double worst = 0;
    for (const Scene& scene : scenes) {
        const std::vector<double> times = simulate(chains, scene, warm_up_rounds + warm_rounds);
        const double warm = median({times.begin() + warm_up_rounds, times.end()});
        total += warm;
        first_total += times.front();
        worst = std::max(worst, warm / least_seconds(chains, scene));
    }
    trial.result() = {Seconds(total),
                      {{"rounds", static_cast<double>(warm_rounds)},
                       {"first_round_over_bound", first_total / least_seconds(chains, scenes)},
                       {"worst_scene_over_bound", worst}}};
}

const Workloads simulated_devices([](Suite& suite) {
    std::mt19937 random(1);
    for (const auto& [name, shape] : {std::pair("independent", Chains{512, 1}),
                                      {"chains", {128, 8}},
                                      {"stages", {128, 8, true}},
                                      {"few_chains", {32, 32}}}) {
        const std::string workload = std::string("simulated_8_devices.") + name;
        std::vector<Scene> scenes(suite.target().quick ? 1 : 16);
        std::ranges::generate(scenes,
                              [&random, chains = shape] { return random_scene(chains, random); });
        suite.add(workload, "lower_bound", [least = least_seconds(shape, scenes)](Trial& trial) {
            trial.result().time = Seconds(least);
        });
        suite.add(workload, "clmulti",
                  [chains = shape, scenes](Trial& trial) { simulate_all(trial, chains, scenes); });
    }
});

} // namespace
} // namespace clmulti::bench
