#include "program/footprint/regions.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace clmulti::detail {
namespace {

std::int64_t bytes_of(const Region& region) {
    return region.stripes.bytes_in(region.end - region.begin);
}

/// The width of a region as stripes of that pitch, which is no less than the pitch if it has none.
std::int64_t width_at(const Region& region, std::int64_t pitch) {
    const bool is_striped = !region.stripes.is_solid() && region.stripes.pitch % pitch == 0;
    return is_striped ? region.stripes.width : region.end - region.begin;
}

/// The least region that holds both.
Region hull_of(const Region& one, const Region& other) {
    const Region& a = one.begin <= other.begin ? one : other;
    const Region& b = one.begin <= other.begin ? other : one;
    Region hull = a;
    hull.end = std::max(a.end, b.end);
    hull.stripes = {};
    const std::int64_t pitch = a.stripes.pitch == b.stripes.pitch
                                   ? a.stripes.pitch
                                   : std::gcd(a.stripes.pitch, b.stripes.pitch);
    if (pitch == 0) {
        return hull;
    }
    // Columns are counted from a's first. b lies to the right of that, or else to the left in the
    // next row.
    const std::int64_t column = (b.begin - a.begin) % pitch;
    const std::int64_t to_right = std::max(width_at(a, pitch), column + width_at(b, pitch));
    const std::int64_t to_left = std::max(width_at(a, pitch) + pitch - column, width_at(b, pitch));
    const std::int64_t width = std::min(to_right, to_left);
    if (width < pitch) {
        hull.begin -= to_left < to_right ? pitch - column : 0;
        hull.end = hull.begin + (hull.end - 1 - hull.begin) / pitch * pitch + width;
        hull.stripes = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(pitch)};
    }
    return hull;
}

} // namespace

Stripes stripes_of(std::int64_t width, std::span<Repeat> repeats) {
    // There are seldom more than two, for which a general sort is slow.
    for (std::size_t next = 1; next < repeats.size(); ++next) {
        for (std::size_t r = next; r > 0 && repeats[r].bytes < repeats[r - 1].bytes; --r) {
            std::swap(repeats[r], repeats[r - 1]);
        }
    }
    Stripes best;
    double best_share = 1;
    for (std::size_t r = 0; r < repeats.size(); ++r) {
        std::int64_t pitch = repeats[r].bytes;
        for (std::size_t outer = r + 1; outer < repeats.size() && width < pitch; ++outer) {
            pitch = std::gcd(pitch, repeats[outer].bytes);
        }
        const double share = static_cast<double>(width) / static_cast<double>(pitch);
        if (share < best_share && pitch <= std::numeric_limits<std::uint32_t>::max()) {
            best_share = share;
            best = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(pitch)};
        }
        width += repeats[r].bytes * repeats[r].steps;
    }
    return best;
}

void add_region(Regions& regions, std::size_t first, Region region) {
    while (regions.size() > first) {
        std::size_t nearest = first;
        Region best;
        std::int64_t least_waste = std::numeric_limits<std::int64_t>::max();
        for (std::size_t r = first; r < regions.size() && least_waste > 0; ++r) {
            const Region hull = hull_of(regions[r], region);
            const std::int64_t waste = bytes_of(hull) - bytes_of(regions[r]) - bytes_of(region);
            if (waste < least_waste) {
                least_waste = waste;
                nearest = r;
                best = hull;
            }
        }
        if (least_waste > 0 && regions.size() - first < Footprint::most_regions) {
            break;
        }
        region = best;
        regions[nearest] = regions.back();
        regions.pop_back();
    }
    regions.push_back(region);
}

} // namespace clmulti::detail
