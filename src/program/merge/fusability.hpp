// Which kernels can be fused, and with which others.
#pragma once

#include "common/signature.hpp"
#include "program/build/program_code.hpp"

namespace clmulti::detail {

/// Why the signature rules out fusing, in words for users, or empty.
std::string why_not_fusable(const Signature& signature);

/// The rest of the reasons, which take the syntax tree to see. Throws Unclear.
void require_fusable(const Tree& tree, const Signature& signature);

/// Throws Unclear if the kernel can reach a function that Quirks::estimates_in_two_ways affects.
void require_no_estimates(const Tree& tree, const Signature& signature);

/// A program's flags, in the two parts that a fused kernel's source treats differently.
struct SharedFlags {
    /// The -D and -U flags as directives, which can hold for one program of several.
    std::string definitions;
    std::string rest;
};
SharedFlags shared_flags(const ProgramCode& code);

/// Never 0, and equal for programs that can share one source. It does not parse.
std::size_t family_of(const ProgramCode& code);

} // namespace clmulti::detail
