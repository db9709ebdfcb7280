#include "program/rewrite/rewrite.hpp"

#include "batch_prelude.cl.hpp"
#include "common/batch_row.hpp"
#include "program/analyse/analysis.hpp"
#include "program/parse/vocabulary.hpp"
#include "program/rewrite/heads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace clmulti::detail {
namespace {

NewHead batched_head(const std::vector<std::string>& declarations, const Signature& signature,
                     bool has_inline_rows) {
    NewHead head{{"clmulti_table_parameters"}, ""};
    std::size_t word = row_header_words;
    for (std::size_t p = 0; p < declarations.size(); ++p) {
        const Parameter& parameter = signature.parameters[p];
        if (parameter.kind == Parameter::Kind::Global || parameter.kind == Parameter::Kind::Value) {
            head.prologue += from_words(declarations[p], parameter, word);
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

std::string prelude_for(const Signature& signature) {
    std::size_t row_words = row_header_words;
    for (const Parameter& parameter : signature.parameters) {
        row_words += words_for(parameter);
    }
    std::string loads;
    for (std::size_t w = 0; w < row_words; ++w) {
        loads += fmt::format(" clmulti_load(from, {})", w);
    }
    return fmt::format("#define clmulti_row_words {}\n"
                       "#define clmulti_each_word(from){}\n"
                       "#define clmulti_big_endian {:d}\n{}",
                       row_words, loads, std::endian::native == std::endian::big,
                       kernels::batch_prelude);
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
                           const TableFormat& format) {
    if (const std::string reason = why_unclear(tree, signature.name); !reason.empty()) {
        throw Unclear(reason);
    }
    require_mergeable(signature);
    Editor editor(tree, definitions_of(tree, signature.name));
    rewrite_heads(tree, editor, signature, [&](const auto& declarations) {
        return batched_head(declarations, signature, format.inline_bytes > 0);
    });
    pass_item(tree, editor, {signature.name}, depends_on_launch);
    return merged_prelude(format, prelude_for(signature)) + editor.result();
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
    return !source.unclear.empty();
}

std::string source_with_placeholders(std::string_view source,
                                     std::span<const std::string> kernels) {
    std::string text = "#define clmulti_nothing\n";
    for (const std::string& name : kernels) {
        text += fmt::format("#undef {0}\n#define {0}(none) {0}(int clmulti_placeholder)\n", name);
    }
    // A call gets an argument, and an empty macro after its name keeps the other from it.
    const Tokens tokens = tokenize(source);
    std::size_t done = 0;
    int depth = 0;
    for (std::size_t i = 1; i + 2 < tokens.size(); ++i) {
        depth += (tokens[i] == "{" ? 1 : 0) - (tokens[i] == "}" ? 1 : 0);
        if (depth > 0 && tokens[i - 1] != "void" && tokens[i + 1] == "(" && tokens[i + 2] == ")" &&
            std::ranges::count(kernels, tokens[i].text) > 0) {
            text += fmt::format("{}{} clmulti_nothing(0",
                                source.substr(done, tokens[i].offset - done), tokens[i].text);
            done = tokens[i + 1].end();
        }
    }
    return text.append(source.substr(done));
}

std::string declarations_source(const Tree& tree) { return Editor(tree, {}).result(); }

} // namespace clmulti::detail
