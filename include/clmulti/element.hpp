// What the library knows of a host type, to check it against a kernel's parameter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace clmulti {

/// `Other` is a struct, a vector union, or anything else that is only bytes.
enum class Scalar : std::uint8_t { Other, Signed, Unsigned, Floating };

struct ElementType {
    Scalar scalar = Scalar::Other;
    std::uint32_t size = 0;

    friend bool operator==(const ElementType&, const ElementType&) = default;
};

/// A type whose bytes mean the same on a device.
template <class T>
concept Element = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T>;

template <class T>
concept Number = std::is_arithmetic_v<T>;

template <class T> constexpr ElementType element_type_of() {
    if constexpr (std::is_enum_v<T> && !std::is_same_v<T, std::byte>) {
        return element_type_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_floating_point_v<T>) {
        return {Scalar::Floating, sizeof(T)};
    } else if constexpr (std::is_integral_v<T>) {
        return {std::is_signed_v<T> ? Scalar::Signed : Scalar::Unsigned, sizeof(T)};
    } else {
        return {Scalar::Other, sizeof(T)};
    }
}

} // namespace clmulti
