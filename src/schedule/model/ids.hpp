// Names for the things that the scheduler counts.
#pragma once

#include <cstdint>
#include <type_traits>

namespace clmulti::detail {

/// The position of a call in program order.
enum class Ticket : std::uint64_t {};

/// Steps are numbered as they are opened, which within one window is not the order they run in.
enum class StepId : std::uint64_t { None = 0 };

/// An in-order queue of a device, numbered over all devices.
enum class LaneIndex : std::uint32_t { None = 0xffffffff };

/// Tells the buffers of a runtime apart, so it is wide enough never to repeat.
enum class BufferId : std::uint64_t {};

template <class Id> constexpr std::underlying_type_t<Id> number(Id id) {
    return static_cast<std::underlying_type_t<Id>>(id);
}

template <class Id> constexpr Id advanced(Id id, std::uint64_t count) {
    return static_cast<Id>(number(id) + count);
}

} // namespace clmulti::detail
