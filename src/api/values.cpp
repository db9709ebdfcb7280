#include "api/values.hpp"

#include "common/integer_bytes.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <limits>

namespace clmulti::detail {
namespace {

template <class T> bool store(T value, Word* words) {
    std::memcpy(words, &value, sizeof value);
    return true;
}

struct Integer {
    bool negative = false;
    std::uint64_t magnitude = 0;
};

Integer integer_of(ElementType type, const void* value) {
    const bool is_signed = type.scalar == Scalar::Signed;
    const std::int64_t number = integer_at(value, type.size, is_signed);
    const auto bits = static_cast<std::uint64_t>(number);
    return is_signed && number < 0 ? Integer{true, 0 - bits} : Integer{false, bits};
}

double floating_of(ElementType type, const void* value) {
    if (type.size == sizeof(float)) {
        return value_at<float>(value);
    }
    return type.size == sizeof(double) ? value_at<double>(value)
                                       : static_cast<double>(value_at<long double>(value));
}

std::uint64_t largest_of(ElementType type) {
    return UINT64_MAX >> (64 - 8 * type.size + (type.scalar == Scalar::Signed ? 1 : 0));
}

bool store_integer(Integer value, ElementType to, Word* words) {
    if (value.negative ? to.scalar != Scalar::Signed || value.magnitude - 1 > largest_of(to)
                       : value.magnitude > largest_of(to)) {
        return false;
    }
    const std::uint64_t bits = value.negative ? 0 - value.magnitude : value.magnitude;
    switch (to.size) {
    case 1:
        return store(static_cast<std::uint8_t>(bits), words);
    case 2:
        return store(static_cast<std::uint16_t>(bits), words);
    case 4:
        return store(static_cast<std::uint32_t>(bits), words);
    default:
        return store(bits, words);
    }
}

bool store_floating(double value, ElementType to, Word* words) {
    if (to.size == sizeof(double)) {
        return store(value, words);
    }
    const bool overflows =
        std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max();
    return !overflows && store(static_cast<float>(value), words);
}

/// An integer fits a floating type that holds it exactly.
bool store_exactly(Integer value, ElementType to, Word* words) {
    const int digits = to.size == sizeof(double) ? std::numeric_limits<double>::digits
                                                 : std::numeric_limits<float>::digits;
    const int needed = 64 - std::countl_zero(value.magnitude) - std::countr_zero(value.magnitude);
    const auto magnitude = static_cast<double>(value.magnitude);
    return needed <= digits && store_floating(value.negative ? -magnitude : magnitude, to, words);
}

bool is_scalar(const Parameter& parameter) {
    return parameter.component.scalar != Scalar::Other &&
           parameter.component.size == parameter.size;
}

/// C++20 has no such type, so the host passes its bits.
bool is_half(const Parameter& parameter) {
    return parameter.component == ElementType{Scalar::Floating, 2} && parameter.size == 2;
}

} // namespace

[[gnu::noinline]] bool convert_value(const Parameter& parameter, ElementType type,
                                     const void* value, Word* words) {
    if (!is_scalar(parameter) || is_half(parameter)) {
        const bool is_bytes =
            type.scalar == Scalar::Other || (is_half(parameter) && type.scalar != Scalar::Signed);
        if (is_bytes && type.size == parameter.size) {
            std::memcpy(words, value, type.size);
            return true;
        }
        return false;
    }
    const ElementType to = parameter.component;
    if (type.scalar == Scalar::Other) {
        return false;
    }
    if (type.scalar == Scalar::Floating) {
        return to.scalar == Scalar::Floating && store_floating(floating_of(type, value), to, words);
    }
    return type.size <= sizeof(Word) &&
           (to.scalar == Scalar::Floating ? store_exactly(integer_of(type, value), to, words)
                                          : store_integer(integer_of(type, value), to, words));
}

std::string describe_value(ElementType type, const void* value) {
    if (type.scalar == Scalar::Other) {
        return fmt::format("a struct of {} bytes", type.size);
    }
    if (type.scalar == Scalar::Floating) {
        return type.size == sizeof(float) ? fmt::format("the float {}", value_at<float>(value))
                                          : fmt::format("the double {}", floating_of(type, value));
    }
    const Integer integer = integer_of(type, value);
    return fmt::format("the integer {}{}", integer.negative ? "-" : "", integer.magnitude);
}

std::string values_accepted_by(const Parameter& parameter) {
    const ElementType type = parameter.component;
    if (is_half(parameter)) {
        return "the bits of a half, as a cl_half";
    }
    if (!is_scalar(parameter)) {
        return fmt::format("a struct or vector of {} bytes", parameter.size);
    }
    if (type.scalar == Scalar::Floating) {
        return fmt::format(
            "a floating value in the range of {0}, or an integer that a {0} holds exactly",
            type.size == sizeof(float) ? "float" : "double");
    }
    return type.scalar == Scalar::Signed
               ? fmt::format("an integer from -{} to {}", largest_of(type) + 1, largest_of(type))
               : fmt::format("an integer from 0 to {}", largest_of(type));
}

} // namespace clmulti::detail
