#include "simulation/scenes.hpp"

#include <cmath>
#include <numeric>

namespace clmulti::detail::simulation {

Scene::Scene(const Chains& shape, std::mt19937& random) : chains(shape), sizes(shape.count) {
    for (std::size_t d = 0; d < 8; ++d) {
        devices.push_back({.name = "simulated",
                           .prefers_pinned = true,
                           .kernel_lanes = 8,
                           .filling_items = 64 * kib,
                           .capacity_bytes = 2048 * mib,
                           .max_allocation_bytes = 512 * mib,
                           .nominal_speed = static_cast<double>(1 + random() % 6)});
        rates.push_back(static_cast<double>(100 + random() % 700) * 1e6);
    }
    // From 16 Ki to 1 Mi work-items, evenly on a logarithmic scale.
    std::ranges::generate(sizes, [&] {
        const double position = static_cast<double>(random()) / std::mt19937::max();
        return static_cast<std::size_t>(std::exp2(14 + 6 * position));
    });
}

std::size_t Scene::work_items() const {
    return chains.length * std::reduce(sizes.begin(), sizes.end());
}

double Scene::least_seconds() const {
    const double all_busy =
        static_cast<double>(work_items()) / std::reduce(rates.begin(), rates.end());
    const double longest =
        static_cast<double>(chains.length * std::ranges::max(sizes)) / std::ranges::max(rates);
    return std::max(all_busy, longest);
}

std::vector<double> Scene::simulate(std::size_t rounds) const {
    TimedMachine machine(devices, rates);
    FakeKernel& kernel = machine.new_kernel();
    std::vector<Command> launches;
    launches.reserve(sizes.size());
    for (const std::size_t size : sizes) {
        launches.push_back(launch_of(kernel, {}, machine.new_buffer(size)));
    }
    std::vector<double> times(rounds);
    std::ranges::generate(times, [&] {
        return machine.time([&] {
            for (std::size_t i = 0; i < chains.count * chains.length; ++i) {
                machine.submit(launches[chains.in_stages ? i % chains.count : i / chains.length]);
            }
        });
    });
    if (machine.work_items_done != rounds * work_items()) {
        throw std::runtime_error("launches were lost or repeated");
    }
    return times;
}

} // namespace clmulti::detail::simulation
