// Plays one random program on a runtime and on the host, and compares the two.
#pragma once

#include "random/mirror.hpp"

#include <gtest/gtest.h>

namespace random_program {

struct Terms {
    /// Of buffers.
    std::size_t least = Chooser::least_size;
    std::size_t most = 1500;
    /// Whether some programs have buffers above 1 MiB.
    bool large = true;
    /// The driver may fail, so an Error may take the place of a result.
    bool errors_allowed = false;
    /// Off where one's command could fail unseen, since the marker behind it would complete.
    bool native_tasks = true;
    /// Set when single calls may need more than the memory limit, and be refused for that.
    std::optional<std::size_t> tight_limit{};
};

/// `lent` is a slice for this program alone, of a buffer whose other slices other threads use.
/// A failure lists the calls that were made.
testing::AssertionResult play(const Rig& rig, std::uint64_t seed, const Terms& terms,
                              const Words& lent);

} // namespace random_program
