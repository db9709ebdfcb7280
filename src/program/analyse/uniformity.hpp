// Whether all work-items of a group go through a kernel's barriers together.
#pragma once

#include "program/parse/tree.hpp"

namespace clmulti::detail {

/// See Signature::barriers_are_uniform. `reached` lists the functions that the kernel can reach,
/// which have all been parsed.
bool barriers_are_uniform(const Tree& tree, std::span<const std::size_t> reached,
                          std::string_view kernel);

} // namespace clmulti::detail
