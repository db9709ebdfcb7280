// A seeded random sequence of OpenCL calls, and playing it.
#pragma once

#include "layer/sequence/script.hpp"
#include "layer/sequence/world.hpp"

namespace layer_test {

struct Sequence {
    /// With all of its steps.
    explicit Sequence(std::uint64_t its_seed);

    std::uint64_t seed;
    /// The numbers of the steps to take. Each makes its choices from the seed and its own number.
    std::vector<std::size_t> steps;
};

/// The transcripts of its threads, one after another. A call that must succeed and fails throws.
Transcript play(World& world, const Sequence& sequence);

} // namespace layer_test
