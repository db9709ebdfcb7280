// Turns kernels into functions that a fused kernel can call.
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

/// The program's text, with those kernels as functions of a work-item, their argument words and
/// the local memory. Throws Unclear.
std::string members_source(const Tree& tree, std::span<const MemberSource> members);

/// Directives that save what a name means to the preprocessor, and that bring that meaning back.
std::string save_macro(std::string_view name);
std::string restore_macro(std::string_view name);

} // namespace clmulti::detail
