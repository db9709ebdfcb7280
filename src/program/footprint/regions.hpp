// The geometry of regions: finding rectangles, and joining neighbours.
#pragma once

#include "common/footprint.hpp"

namespace clmulti::detail {

/// An access is repeated `steps` more times, `bytes` apart. Both are positive.
struct Repeat {
    std::int64_t bytes;
    std::int64_t steps;
};

/// The thinnest stripes that hold `width` bytes, repeated in all those ways. Sorts `repeats`.
Stripes stripes_of(std::int64_t width, std::span<Repeat> repeats);

/// Adds a proved region to those from `first` on, which are of its parameter and direction. It
/// joins one of them where that wastes nothing, or where there would be too many.
void add_region(Regions& regions, std::size_t first, Region region);

} // namespace clmulti::detail
