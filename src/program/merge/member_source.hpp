// Rewrites kernels so that they take their arguments and their work-item from a row of a table.
#pragma once

#include "common/signature.hpp"
#include "program/parse/tree.hpp"

namespace clmulti::detail {

struct MemberSource {
    const Signature* signature = nullptr;
    /// Its place in the fused kernel. Its function is named `clmulti_body_` and this.
    std::size_t index = 0;
    /// Bytes at the start of the fused kernel's local memory that hold its `local` variables.
    std::size_t variable_bytes = 0;
};

/// Room for the kernel's `local` variables, of which the driver says that they take `reported`.
std::size_t variable_bytes_of(const Tree& tree, const Signature& signature, std::size_t reported);

/// What a member's body becomes.
enum class MemberRole : std::uint8_t {
    /// The merged kernel itself, which it can be if it is the only member and its launches are
    /// independent. It keeps its attributes, its local memory and its work-groups.
    Kernel,
    /// A function of a work-item, the argument words and the local memory.
    Function,
};

/// The program's text, with those kernels rewritten. Throws Unclear.
std::string members_source(const Tree& tree, std::span<const MemberSource> members,
                           MemberRole role);

/// Directives that save what a name means to the preprocessor, and that bring that meaning back.
std::string save_macro(std::string_view name);
std::string restore_macro(std::string_view name);

} // namespace clmulti::detail
