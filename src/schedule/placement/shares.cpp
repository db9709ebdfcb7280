#include "schedule/placement/shares.hpp"

#include "common/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clmulti::detail {

std::vector<Piece> cut_into_pieces(std::size_t size, std::size_t step,
                                   const PerDevice<double>& shares,
                                   const std::function<std::size_t(const Piece&)>& longest) {
    const auto steps = static_cast<double>(divide_up(size, step));
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::vector<std::pair<double, Piece>> by_progress;
    double covered = 0;
    std::size_t begin = 0;
    for (std::size_t d = 0; d < shares.size(); ++d) {
        covered += shares[device_at(d)];
        const auto rounded = static_cast<std::size_t>(std::round(covered / total * steps));
        const std::size_t end = covered < total ? std::min(rounded * step, size) : size;
        if (end <= begin) {
            continue;
        }
        const std::size_t length = std::max(longest({device_at(d), begin, end}), step);
        // Pieces of one size can reuse each other's memory.
        const std::size_t count =
            length >= end - begin ? 1 : divide_up(end - begin, length / step * step);
        const std::size_t stride = round_up(divide_up(end - begin, count), step);
        for (std::size_t at = begin; at < end; at += stride) {
            by_progress.push_back(
                {static_cast<double>(at - begin) / static_cast<double>(end - begin),
                 {device_at(d), at, std::min(at + stride, end)}});
        }
        begin = end;
    }
    std::ranges::stable_sort(by_progress, {}, &std::pair<double, Piece>::first);
    std::vector<Piece> pieces;
    pieces.reserve(by_progress.size());
    for (const auto& [progress, piece] : by_progress) {
        pieces.push_back(piece);
    }
    return pieces;
}

} // namespace clmulti::detail
