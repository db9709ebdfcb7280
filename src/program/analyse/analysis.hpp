// What a kernel can see and touch, as far as its source shows.
#pragma once

#include "common/signature.hpp"
#include "program/parse/tree.hpp"

namespace clmulti::detail {

/// The functions in `roots` and all that they may call, as indices into Tree::functions().
std::vector<std::size_t> reachable_from(const Tree& tree, std::vector<std::size_t> roots);

/// The definitions of a function: several where an #if depends on the device.
std::vector<std::size_t> definitions_of(const Tree& tree, std::string_view name);

/// Why nothing can be told about this kernel, or empty.
std::string why_unclear(const Tree& tree, std::string_view kernel);

/// What may be assumed of the devices that a kernel is built for.
enum class Likeness : std::uint8_t {
    /// Every type has the size that the first of them reports.
    Alike,
    Unlike,
    /// Their addresses differ in width, and the arithmetic of only one is followed.
    UnlikeInWidth
};

/// Takes a signature as the driver declares it. Clears the flags that the source rules out, sets
/// `reads` and `writes` for each buffer, and makes the footprint.
void analyse(const Tree& tree, Signature& signature, Likeness devices = Likeness::Alike);

} // namespace clmulti::detail
