#include "program/rewrite/heads.hpp"

#include "program/parse/vocabulary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace clmulti::detail {
namespace {

[[noreturn]] void refuse_macro_head() {
    throw Unclear("its head is made by a macro; writing out the parameter list and the opening "
                  "brace would help");
}

/// The text of each parameter, which leaves macros in it for the device to expand.
std::vector<std::string> declarations_in(const Tree& at, const Editor& editor,
                                         const Function& kernel, const Signature& signature) {
    if (at[kernel.list.open].from_macro || at[kernel.list.close].from_macro ||
        at[kernel.brace].from_macro) {
        refuse_macro_head();
    }
    for (Position i = kernel.list.open; i < kernel.brace; ++i) {
        if (!at[i].from_macro && at[i].among({either_open, either_or, either_close})) {
            throw Unclear("its parameter list depends on an #if that only the device can decide; a "
                          "typedef or macro for what varies would help");
        }
    }
    std::vector<std::string> declarations;
    Position before = kernel.list.open;
    for (const TokenRange& parameter : kernel.parameters) {
        if (at[parameter.last].from_macro) {
            refuse_macro_head();
        }
        declarations.push_back(editor.text_between(before, parameter.last));
        before = parameter.last;
    }
    if (declarations.size() != signature.parameters.size()) {
        throw Unclear("its definitions, of which the device picks one, differ in their parameters");
    }
    return declarations;
}

/// The names of the functions that call a work-item function, directly or not.
Names functions_needing_item(const Tree& at, const Editor& editor, TokenTest needs_item) {
    std::unordered_map<std::string_view, std::vector<std::string_view>> callers;
    std::vector<std::string_view> work;
    for (std::size_t f = 0; f < at.functions().size(); ++f) {
        const Function& function = at.functions()[f];
        for (const Mention& mention : function.mentions) {
            const Token& name = at[mention.name];
            const bool is_called = mention.list.open != Token::nowhere;
            if (editor.keeps(f) && needs_item(name)) {
                if (!is_called || !at.functions_named(name.text).empty()) {
                    throw Unclear(fmt::format("it does more with `{}` than call it", name.text));
                }
                work.push_back(at[function.name].text);
            } else if (editor.keeps(f) && is_called) {
                callers[name.text].push_back(at[function.name].text);
            }
        }
    }
    Names needing;
    while (!work.empty()) {
        const std::string_view name = work.back();
        work.pop_back();
        if (needing.insert(name).second) {
            work.insert(work.end(), callers[name].begin(), callers[name].end());
        }
    }
    return needing;
}

/// Puts `item` before what the brackets hold, or in place of their `void`.
void put_first(const Tree& at, Editor& editor, const Brackets& list, const std::string& item) {
    if (list.is_empty && at[list.open + 1] == "void") {
        editor.replace_between(list.open, list.close, item);
    } else {
        editor.insert_after(list.open, list.is_empty ? item : item + ", ");
    }
}

} // namespace

void require_stateless(const Signature& signature) {
    if (signature.has_program_state) {
        throw Unclear("it uses a writable program-scope or static variable; making that "
                      "`constant`, or passing it as a buffer, would help");
    }
}

void require_mergeable(const Signature& signature) {
    if (!signature.why_unclear.empty()) {
        throw Unclear(signature.why_unclear);
    }
    require_stateless(signature);
    for (const Parameter& parameter : signature.parameters) {
        if (parameter.kind == Parameter::Kind::Image ||
            parameter.kind == Parameter::Kind::Sampler) {
            throw Unclear(fmt::format("its parameter `{}` is an image or a sampler, which a batch "
                                      "cannot vary; a buffer in its place would help",
                                      parameter.name));
        }
    }
}

std::string as_variable(const std::string& declaration, const Parameter& parameter) {
    const Tokens tokens = tokenize(declaration);
    std::string text;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i] == parameter.name && i + 1 < tokens.size() && tokens[i + 1] == "[") {
            // An array parameter is a pointer.
            text += fmt::format("(*{}) ", parameter.name);
            for (int depth = 0; ++i < tokens.size();) {
                depth += (tokens[i] == "[" ? 1 : 0) - (tokens[i] == "]" ? 1 : 0);
                if (depth == 0) {
                    break;
                }
            }
        } else if (!tokens[i].among({"private", "__private", "register"})) {
            text.append(tokens[i].text).append(" ");
        }
    }
    return text;
}

void rewrite_heads(const Tree& at, Editor& editor, const Signature& signature,
                   const MakeHead& make_head) {
    for (const std::size_t index : at.functions_named(signature.name)) {
        const Function& kernel = at.functions()[index];
        if (!kernel.is_defined()) {
            if (editor.keeps(index)) {
                editor.insert_after(kernel.name, "_clmulti_prototype");
            }
            continue;
        }
        const NewHead head = make_head(declarations_in(at, editor, kernel, signature));
        editor.replace_between(kernel.list.open, kernel.list.close,
                               fmt::format("{}", fmt::join(head.parameters, ", ")));
        editor.insert_in_body(kernel.brace, head.prologue);
    }
}

void require_no_overload(const Token& function) {
    if (is_standard_function(function)) {
        throw Unclear(fmt::format("its program overloads the built-in function `{}`; another name "
                                  "would help",
                                  function.text));
    }
}

void pass_item(const Tree& at, Editor& editor, const Names& kernels, TokenTest needs_item) {
    const std::string parameter = "clmulti_Item clmulti_item";
    Names needing = functions_needing_item(at, editor, needs_item);
    std::erase_if(needing, [&](std::string_view name) { return kernels.contains(name); });
    for (std::size_t f = 0; f < at.functions().size(); ++f) {
        const Function& function = at.functions()[f];
        if (!editor.keeps(f)) {
            continue;
        }
        if (needing.contains(at[function.name].text)) {
            require_no_overload(at[function.name]);
            put_first(at, editor, function.list, parameter);
        }
        for (const Mention& mention : function.mentions) {
            if (mention.list.open != Token::nowhere && needing.contains(at[mention.name].text)) {
                put_first(at, editor, mention.list, mention.declares ? parameter : "clmulti_item");
            }
        }
    }
}

} // namespace clmulti::detail
