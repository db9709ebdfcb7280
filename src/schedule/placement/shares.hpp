// Cuts the range of a split launch into pieces.
#pragma once

#include "common/device_index.hpp"

#include <functional>

namespace clmulti::detail {

struct Piece {
    DeviceIndex device{};
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Gives each device one stretch of [0, size) in proportion to its share, cut at multiples of
/// `step`. A stretch longer than `longest(piece)` is cut again; such pieces are listed in turns, so
/// that a device which waits for memory does not hold up the rest.
std::vector<Piece> cut_into_pieces(std::size_t size, std::size_t step,
                                   const PerDevice<double>& shares,
                                   const std::function<std::size_t(const Piece&)>& longest);

} // namespace clmulti::detail
