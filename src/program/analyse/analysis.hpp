// What a kernel can see and write, as far as its tokens show.
#pragma once

#include "common/signature.hpp"
#include "program/parse/outline.hpp"

namespace clmulti::detail {

inline bool is_buffer(const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::Global || parameter.kind == Parameter::Kind::Constant;
}

/// Marks, by index into Outline::functions(), the functions in `roots` and all that they may call.
std::vector<bool> reachable_from(const Outline& outline, std::vector<std::size_t> roots);

/// The definitions of a function: several where an #if depends on the device.
std::vector<std::size_t> definitions_of(const Outline& outline, std::string_view name);

/// Why nothing can be told about this kernel, or empty.
std::string why_unclear(const Outline& outline, std::string_view kernel);

/// Takes a signature as the driver declares it. Clears the flags that the source rules out, and
/// sets `writes` for each pointer to const that could be written all the same.
void analyse(const Outline& outline, Signature& signature);

} // namespace clmulti::detail
