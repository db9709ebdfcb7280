// Converts a host value to a kernel parameter's type.
#pragma once

#include <clmulti/kernel.hpp>

#include "common/signature.hpp"

#include <cstring>

namespace clmulti::detail {

/// False, with `words` unspecified, when the value does not suit the parameter.
bool convert_value(const Parameter& parameter, ElementType type, const void* value, Word* words);

/// The same, with the usual case of equal types inline.
inline bool pack_value(const Parameter& parameter, ElementType type, const void* value,
                       Word* words) {
    if (type == parameter.component && type.size == parameter.size) {
        if (type.size == sizeof(std::uint32_t)) {
            std::memcpy(words, value, sizeof(std::uint32_t));
            return true;
        }
        if (type.size == sizeof(Word)) {
            std::memcpy(words, value, sizeof(Word));
            return true;
        }
    }
    return convert_value(parameter, type, value, words);
}

/// "the integer 3", "the floating value 1.5", "a 12-byte struct".
std::string describe_value(ElementType type, const void* value);
/// "an integer from 0 to 255".
std::string values_accepted_by(const Parameter& parameter);

} // namespace clmulti::detail
