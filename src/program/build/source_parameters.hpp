// A kernel's parameters as its source declares them, for a driver that will not say.
#pragma once

#include <clmulti/kernel.hpp>

#include "program/parse/tree.hpp"

namespace clmulti::detail {

/// The name, the type's name, the kind and `writes` of each, as a driver would give them. Throws an
/// Error if the source does not show `count` parameters for certain.
std::vector<Parameter> parameters_in_source(const Tree& tree, std::string_view kernel,
                                            std::size_t count);

} // namespace clmulti::detail
