// What hazard maps remember of a use.
#pragma once

#include "schedule/model/ids.hpp"

namespace clmulti::detail {

/// A step, and the depth within it of the launches that made the use; see Member::depth.
enum class Stamp : std::uint64_t { None = 0 };

inline constexpr unsigned stamp_depth_shift = 48;

constexpr Stamp stamp_of(StepId step, std::uint32_t depth = 0) {
    return Stamp{number(step) | std::uint64_t{depth} << stamp_depth_shift};
}
constexpr StepId step_in(Stamp stamp) {
    return StepId{number(stamp) & ((std::uint64_t{1} << stamp_depth_shift) - 1)};
}
constexpr std::uint32_t depth_in(Stamp stamp) {
    return static_cast<std::uint32_t>(number(stamp) >> stamp_depth_shift);
}

} // namespace clmulti::detail
