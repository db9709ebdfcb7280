#include "program/rewrite/rewrite.hpp"

#include "batch_prelude.cl.hpp"
#include "common/batch_row.hpp"
#include "program/analyse/analysis.hpp"
#include "program/parse/vocabulary.hpp"
#include "program/rewrite/editor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

namespace clmulti::detail {
namespace {

/// A new parameter list, and the statements that declare the old parameters from it.
struct NewHead {
    std::vector<std::string> parameters;
    std::string prologue;
};

[[noreturn]] void refuse_macro_head() {
    throw Unclear("its head is made by a macro; writing out the parameter list and the opening "
                  "brace would help");
}

/// The words of one parameter as its author wrote them, fit to declare a variable.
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

/// Replaces the head of each definition of the kernel by `make_head(declarations)`.
template <class MakeHead>
void rewrite_heads(const Tree& at, Editor& editor, const Signature& signature, MakeHead make_head) {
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

/// Another form is another program, with variables of its own. Unclear source counts as having
/// some.
void require_stateless(const Signature& signature) {
    if (signature.has_program_state) {
        throw Unclear("it uses a writable program-scope or static variable; making that "
                      "`constant`, or passing it as a buffer, would help");
    }
}

using Names = std::unordered_set<std::string_view>;

/// The names of the functions that call a work-item function, directly or not.
Names functions_needing_item(const Tree& at, const Editor& editor) {
    std::unordered_map<std::string_view, std::vector<std::string_view>> callers;
    std::vector<std::string_view> work;
    for (std::size_t f = 0; f < at.functions().size(); ++f) {
        const Function& function = at.functions()[f];
        for (const Mention& mention : function.mentions) {
            const Token& name = at[mention.name];
            const bool is_called = mention.list.open != Token::nowhere;
            if (editor.keeps(f) && depends_on_launch(name)) {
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

/// Gives those functions the work-item as a first parameter. One that is missed does not compile.
void pass_item(const Tree& at, Editor& editor, std::string_view kernel) {
    const std::string parameter = "clmulti_Item clmulti_item";
    Names needing = functions_needing_item(at, editor);
    needing.erase(kernel);
    for (std::size_t f = 0; f < at.functions().size(); ++f) {
        const Function& function = at.functions()[f];
        if (!editor.keeps(f)) {
            continue;
        }
        if (needing.contains(at[function.name].text)) {
            put_first(at, editor, function.list, parameter);
        }
        for (const Mention& mention : function.mentions) {
            if (mention.list.open != Token::nowhere && needing.contains(at[mention.name].text)) {
                put_first(at, editor, mention.list, mention.declares ? parameter : "clmulti_item");
            }
        }
    }
}

NewHead batched_head(const std::vector<std::string>& declarations, const Signature& signature,
                     bool has_inline_rows) {
    NewHead head;
    if (has_inline_rows) {
        head.parameters.emplace_back("clmulti_Rows clmulti_rows");
    }
    head.parameters.emplace_back("clmulti_Table __restrict clmulti_table");
    std::size_t word = row_header_words;
    for (std::size_t p = 0; p < declarations.size(); ++p) {
        const Parameter& parameter = signature.parameters[p];
        const std::string variable = as_variable(declarations[p], parameter);
        if (parameter.kind == Parameter::Kind::Global) {
            head.prologue += fmt::format("{}= clmulti_address({}); ", variable, word);
        } else if (parameter.kind == Parameter::Kind::Value) {
            std::string words;
            for (std::size_t w = 0; w < words_for(parameter); ++w) {
                words += fmt::format("clmulti_word({}), ", word + w);
            }
            // The size is checked because it was asked of one device only.
            head.prologue += fmt::format(
                "union {{ clmulti_Word clmulti_words[{0}]; {1}; }} clmulti_{2} = {{{{{3}}}}}; "
                "{1}= clmulti_{2}.{4}; typedef char clmulti_size_{2}[sizeof({4}) == {5} ? 1 : "
                "-1]; ",
                words_for(parameter), variable, p, words, parameter.name, parameter.size);
        } else {
            head.parameters.push_back(declarations[p]);
        }
        word += words_for(parameter);
    }
    // Kernels with large structs seldom use all of them.
    constexpr std::size_t most_early_words = 24;
    std::string early = "0";
    for (std::size_t w = 0; w < std::min(word, most_early_words); ++w) {
        early += fmt::format(" ^ clmulti_word({})", w);
    }
    head.prologue = " clmulti_begin() " + head.prologue;
    if (!needs_exact_rows(signature, has_inline_rows)) {
        head.prologue += fmt::format(
            "clmulti_skip({}, {}) ",
            signature.sees_groups ? "clmulti_group_is_outside" : "clmulti_item_is_outside", early);
    }
    return head;
}

std::string prelude_for(const Signature& signature, std::size_t inline_row_bytes) {
    std::size_t row_words = row_header_words;
    for (const Parameter& parameter : signature.parameters) {
        row_words += words_for(parameter);
    }
    std::string loads;
    for (std::size_t w = 0; w < row_words; ++w) {
        loads += fmt::format(" clmulti_load(from, {})", w);
    }
    return fmt::format("#define clmulti_inline_words {}\n"
                       "#define clmulti_row_words {}\n"
                       "#define clmulti_each_word(from){}\n"
                       "#define clmulti_big_endian {:d}\n{}",
                       inline_row_bytes / sizeof(Word), row_words, loads,
                       std::endian::native == std::endian::big, kernels::batch_prelude);
}

NewHead offset_head(const std::vector<std::string>& declarations, const Signature& signature,
                    bool by_address) {
    NewHead head{declarations, " "};
    for (std::size_t p = 0; p < declarations.size(); ++p) {
        const Parameter& parameter = signature.parameters[p];
        if (is_buffer(parameter)) {
            const char* space = parameter.kind == Parameter::Kind::Global ? "global" : "constant";
            head.parameters[p] = fmt::format("__{} char* clmulti_base_{}", space, p);
            head.parameters.push_back(fmt::format("unsigned long clmulti_offset_{}", p));
            // Compilers take a null base to stay null under pointer arithmetic, but not as an
            // integer.
            const char* as_number =
                parameter.kind == Parameter::Kind::Global ? "(__typeof__(sizeof(0)))" : "";
            head.prologue += fmt::format(
                "{0}= (__{1} void*)({3}clmulti_base_{2} + clmulti_offset_{2}); ",
                as_variable(declarations[p], parameter), space, p, by_address ? as_number : "");
        }
    }
    return head;
}

} // namespace

std::string batched_source(const Tree& tree, const Signature& signature,
                           std::size_t inline_row_bytes) {
    if (const std::string reason = why_unclear(tree, signature.name); !reason.empty()) {
        throw Unclear(reason);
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
    Editor editor(tree, definitions_of(tree, signature.name));
    rewrite_heads(tree, editor, signature, [&](const auto& declarations) {
        return batched_head(declarations, signature, inline_row_bytes > 0);
    });
    pass_item(tree, editor, signature.name);
    return prelude_for(signature, inline_row_bytes) + editor.result();
}

std::string offset_source(const Tree& tree, const Signature& signature, bool by_address) {
    require_stateless(signature);
    Editor editor(tree, definitions_of(tree, signature.name));
    rewrite_heads(tree, editor, signature, [&](const auto& declarations) {
        return offset_head(declarations, signature, by_address);
    });
    return editor.result();
}

bool may_lack_parameters(const Preprocessed& source) {
    bool is_in_head = false;
    std::string_view before;
    for (const Token& token : source.tokens) {
        is_in_head =
            token.among({"kernel", "__kernel"}) || (is_in_head && !token.among({"{", ";"}));
        if (is_in_head && token == ")" && (before == "(" || before == "void")) {
            return true;
        }
        before = token.text;
    }
    return false;
}

std::string source_with_placeholders(const Tree& tree) {
    std::map<Position, std::pair<Position, std::string>, std::greater<>> lists;
    const auto fill = [&](const Brackets& list, std::string contents) {
        if (list.open != Token::nowhere && !tree[list.open].from_macro &&
            !tree[list.close].from_macro) {
            lists[list.open] = {list.close, std::move(contents)};
        }
    };
    const std::string parameter = fmt::format("int {}", placeholder_parameter);
    Names padded;
    for (const Function& function : tree.functions()) {
        if (function.is_kernel && function.list.is_empty && !tree[function.list.open].from_macro) {
            fill(function.list, parameter);
            padded.insert(tree[function.name].text);
        }
    }
    for (const Function& function : tree.functions()) {
        for (const Mention& mention : function.mentions) {
            if (mention.list.is_empty && padded.contains(tree[mention.name].text)) {
                fill(mention.list, mention.declares ? parameter : "0");
            }
        }
    }
    std::string text = padded.empty() ? "" : tree.source().text;
    for (const auto& [open, rest] : lists) {
        const std::size_t first = tree[open].end();
        text.replace(first, tree[rest.first].offset - first, rest.second);
    }
    return text;
}

std::string declarations_source(const Tree& tree) { return Editor(tree, {}).result(); }

} // namespace clmulti::detail
