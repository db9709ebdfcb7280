#include "program/merge/member_source.hpp"

#include "common/table.hpp"
#include "program/analyse/analysis.hpp"
#include "program/parse/vocabulary.hpp"
#include "program/rewrite/heads.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clmulti::detail {
namespace {

std::vector<const Variable*> declared_in(const Function& kernel, TokenRange declaration) {
    std::vector<const Variable*> variables;
    std::ranges::copy_if(kernel.variables, std::back_inserter(variables), [&](const Variable* v) {
        return v->declared.space == Space::Local && v->name >= declaration.first &&
               v->name < declaration.last;
    });
    return variables;
}

/// Declares a pointer or a value from `clmulti_word(word)` onwards.
std::string from_words(const std::string& declaration, const Parameter& parameter,
                       std::size_t word) {
    const std::string variable = as_variable(declaration, parameter);
    if (parameter.kind != Parameter::Kind::Value) {
        return fmt::format("{}= clmulti_pointer_to(clmulti_word({})); ", variable, word);
    }
    std::string words;
    for (std::size_t w = 0; w < words_for(parameter); ++w) {
        words += fmt::format("clmulti_word({}), ", word + w);
    }
    // The size is checked because it was asked of one device only.
    return fmt::format(
        "union {{ clmulti_Word clmulti_words[{0}]; {1}; }} clmulti_{2} = {{{{{3}}}}}; "
        "{1}= clmulti_{2}.{4}; typedef char clmulti_size_{2}[sizeof({4}) == {5} ? 1 : "
        "-1]; ",
        words_for(parameter), variable, word, words, parameter.name, parameter.size);
}

/// An earlier member may have written the buffer, which `constant` memory would not show.
std::string as_global(const std::string& declaration) {
    std::string text;
    for (const Token& token : tokenize(declaration)) {
        text.append(token.among({"constant", "__constant"}) ? "__global const" : token.text) += ' ';
    }
    return text;
}

/// The kernel's own head, with its attributes, ends as a prototype that nothing uses. The body then
/// belongs to a new function.
NewHead function_head(const MemberSource& member) {
    return {{fmt::format("void); clmulti_function void clmulti_body_{}(clmulti_Item clmulti_item",
                         member.index),
             "const clmulti_Word* clmulti_arguments",
             "clmulti_Pool clmulti_pool clmulti_slab_parameters"},
            " enum { clmulti_end_0 }; "};
}

NewHead member_head(const std::vector<std::string>& declarations, const MemberSource& member,
                    MemberRole role) {
    const bool is_kernel = role == MemberRole::Kernel;
    NewHead head = is_kernel ? NewHead{{"clmulti_table_parameters"}, " clmulti_begin() "}
                             : function_head(member);
    std::size_t word = 0;
    for (std::size_t p = 0; p < declarations.size(); ++p) {
        const Parameter& parameter = member.signature->parameters[p];
        if (!is_shared_in_a_batch(parameter)) {
            head.prologue += from_words(declarations[p], parameter, word);
        } else if (is_kernel) {
            head.parameters.push_back(declarations[p]);
        } else if (parameter.kind == Parameter::Kind::Constant) {
            head.prologue += from_words(as_global(declarations[p]), parameter, word);
        } else {
            head.prologue += fmt::format("{}= clmulti_local_address((uint)clmulti_word({})); ",
                                         as_variable(declarations[p], parameter), word);
        }
        word += words_for(parameter);
    }
    head.prologue += is_kernel ? "clmulti_skip() " : "";
    return head;
}

bool depends_on_launch_or_group(const Token& name) {
    return depends_on_launch(name) || (reveals_groups(name) && !is_group_function(name));
}

/// Lines of their own after a token, which leave line numbers as they were.
void insert_directives(const Tree& at, Editor& editor, Position after, const std::string& lines) {
    editor.insert_after(after, fmt::format("\n{}#line {}\n", lines, at.line_of(after).line));
}

/// Only kernels can declare `local` variables. With `#define tile (*pointer)`, the declaration of
/// `tile` declares a pointer instead, which is then aimed at the fused kernel's local memory.
void move_local_variables(const Tree& at, Editor& editor, const Function& kernel,
                          std::size_t room) {
    std::string before;
    std::string after;
    std::size_t count = 0;
    for (const TokenRange declaration : kernel.local_declarations) {
        if (at[declaration.last - 1].from_macro || at[kernel.whole.last - 1].from_macro) {
            throw Unclear("a macro ends the declaration of a `local` variable; writing out the "
                          "semicolon would help");
        }
        std::string aiming;
        for (const Variable* variable : declared_in(kernel, declaration)) {
            const std::string_view name = at[variable->name].text;
            if (std::ranges::count(kernel.variables, name,
                                   [&](const Variable* each) { return at[each->name].text; }) > 1) {
                throw Unclear(fmt::format("its `local` variable `{}` shares its name with another "
                                          "variable; renaming one would help",
                                          name));
            }
            for (Position i = declaration.first; i < declaration.last; ++i) {
                if (at[i] == "=") {
                    throw Unclear(fmt::format("the declaration of its `local` variable `{}` also "
                                              "initialises another; two declarations would help",
                                              name));
                }
            }
            before += fmt::format("{0}#undef {1}\n#define {1} (*clmulti_local_{1})\n",
                                  save_macro(name), name);
            after += restore_macro(name);
            aiming += fmt::format(" clmulti_local_{0} = clmulti_local_address(clmulti_end_{1}); "
                                  "enum {{ clmulti_end_{2} = (clmulti_end_{1} + sizeof({0}) + {3} "
                                  "- 1) / {3} * {3} }}; "
                                  "typedef char clmulti_fits_{2}[clmulti_end_{2} <= {4} ? 1 : -1];",
                                  name, count, count + 1, local_alignment, room);
            ++count;
        }
        editor.insert_after(declaration.last - 1, aiming);
    }
    if (count > 0) {
        insert_directives(at, editor, kernel.list.close, before);
        insert_directives(at, editor, kernel.whole.last - 1, after);
    }
}

} // namespace

std::string save_macro(std::string_view name) {
    return fmt::format("#pragma push_macro(\"{}\")\n", name);
}

std::string restore_macro(std::string_view name) {
    return fmt::format("#undef {0}\n#pragma pop_macro(\"{0}\")\n", name);
}

std::size_t variable_bytes_of(const Tree& tree, const Signature& signature, std::size_t reported) {
    // The source does not give every size, and the driver leaves out variables that it can do
    // without. If the guess from both is too small, the fused kernel does not compile.
    std::size_t most = 0;
    for (const std::size_t index : definitions_of(tree, signature.name)) {
        const Function& kernel = tree.functions()[index];
        std::size_t bytes = 0;
        bool knows_all = true;
        for (const Variable* variable : declared_in(kernel, kernel.whole)) {
            bytes += round_up(std::max<std::size_t>(variable->type().size, 1), local_alignment);
            knows_all &= variable->type().size != 0;
        }
        most = std::max(most, bytes + (knows_all ? 0 : round_up(reported, local_alignment)));
    }
    return most;
}

std::string members_source(const Tree& tree, std::span<const MemberSource> members,
                           MemberRole role) {
    std::vector<std::size_t> roots;
    Names kernels;
    for (const MemberSource& member : members) {
        std::ranges::copy(definitions_of(tree, member.signature->name), std::back_inserter(roots));
        kernels.insert(member.signature->name);
    }
    Editor editor(tree, roots);
    for (const MemberSource& member : members) {
        rewrite_heads(tree, editor, *member.signature, [&](const auto& declarations) {
            return member_head(declarations, member, role);
        });
        if (role == MemberRole::Function) {
            for (const std::size_t index : definitions_of(tree, member.signature->name)) {
                move_local_variables(tree, editor, tree.functions()[index], member.variable_bytes);
            }
        }
    }
    pass_item(tree, editor, kernels,
              role == MemberRole::Kernel ? depends_on_launch : depends_on_launch_or_group);
    return editor.result();
}

} // namespace clmulti::detail
