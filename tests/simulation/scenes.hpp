// Random machines of eight unequal devices, and chains of launches to time on them.
#pragma once

#include "simulation/timed_machine.hpp"

#include <random>

namespace clmulti::detail::simulation {

/// Chains of launches, each on a buffer of its own. One launch long, they are independent.
struct Chains {
    std::size_t count = 0;
    std::size_t length = 0;
    /// Submits the first launch of every chain, then the second, instead of chain after chain.
    bool in_stages = false;
};

/// Eight devices, and the size of each chain's launches.
struct Scene {
    Scene(const Chains& shape, std::mt19937& random);

    /// No schedule beats all devices kept busy, nor the longest chain on the fastest device.
    double least_seconds() const;
    /// The simulated time of each round. All use the same buffers.
    std::vector<double> simulate(std::size_t rounds) const;
    std::size_t work_items() const;

    Chains chains;
    Devices devices;
    /// Work-items a second. What the devices claim has nothing to do with it.
    PerDevice<double> rates;
    std::vector<std::size_t> sizes;
};

} // namespace clmulti::detail::simulation
