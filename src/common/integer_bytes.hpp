// Reads an integer whose type is known only at run time.
#pragma once

#include <cstdint>
#include <cstring>

namespace clmulti::detail {

template <class T> T value_at(const void* bytes) {
    T value{};
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// The integer of 1, 2, 4 or 8 bytes, widened. An unsigned one from 2^63 on comes back negative.
inline std::int64_t integer_at(const void* bytes, std::uint64_t size, bool is_signed) {
    switch (size) {
    case 1:
        return is_signed ? value_at<std::int8_t>(bytes) : value_at<std::uint8_t>(bytes);
    case 2:
        return is_signed ? value_at<std::int16_t>(bytes) : value_at<std::uint16_t>(bytes);
    case 4:
        return is_signed ? value_at<std::int32_t>(bytes)
                         : std::int64_t{value_at<std::uint32_t>(bytes)};
    default:
        return value_at<std::int64_t>(bytes);
    }
}

} // namespace clmulti::detail
