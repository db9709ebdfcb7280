// Changes to the heads of kernels and their helpers, which a kernel's other forms share. Each
// function throws Unclear, with the reason in words for users, when the change cannot be made.
#pragma once

#include "common/signature.hpp"
#include "program/rewrite/editor.hpp"

#include <functional>

namespace clmulti::detail {

/// A new parameter list, and the statements that declare the old parameters from it.
struct NewHead {
    std::vector<std::string> parameters;
    std::string prologue;
};

/// Takes the text of each parameter.
using MakeHead = std::function<NewHead(const std::vector<std::string>&)>;
using Names = std::unordered_set<std::string_view>;
using TokenTest = bool (*)(const Token&);

/// Another form is another program, with variables of its own. Unclear source counts as having
/// some.
void require_stateless(const Signature& signature);
/// The same, and a table can hold the kernel's arguments.
void require_mergeable(const Signature& signature);

/// The words of one parameter as its author wrote them, fit to declare a variable.
std::string as_variable(const std::string& declaration, const Parameter& parameter);

/// Replaces the head of each definition of the kernel.
void rewrite_heads(const Tree& at, Editor& editor, const Signature& signature,
                   const MakeHead& make_head);

/// For one of the program's functions whose calls are all about to change. Throws Unclear if some
/// of those may be calls of a built-in function.
void require_no_overload(const Token& function);

/// Gives the work-item as a first parameter to the functions, other than `kernels`, that can reach
/// a built-in for which `needs_item` holds. One that is missed does not compile.
void pass_item(const Tree& at, Editor& editor, const Names& kernels, TokenTest needs_item);

} // namespace clmulti::detail
