// Small changes to a program's source. Each function throws Unclear, with the reason in words for
// users, when the form cannot be made.
#pragma once

#include "common/signature.hpp"
#include "program/parse/tree.hpp"

namespace clmulti::detail {

/// A program whose kernel of the same name is as BuiltKernel::with_offsets() describes.
/// With `by_address`, a `global` pointer may be null and its offset a whole address.
std::string offset_source(const Tree& tree, const Signature& signature, bool by_address = false);

/// The program with as few functions as can be, for asking the compiler about its types.
std::string declarations_source(const Tree& tree);

/// False if the program surely has no kernel without parameters, which takes no parsing to see.
bool may_lack_parameters(const Preprocessed& source);

/// The program with an `int` parameter given to each of these kernels, which have none. It works
/// through macros, and so on any source.
std::string source_with_placeholders(std::string_view source, std::span<const std::string> kernels);

} // namespace clmulti::detail
