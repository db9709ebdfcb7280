#include "program/rewrite/rewrite.hpp"

#include "program/analyse/analysis.hpp"
#include "program/rewrite/heads.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clmulti::detail {
namespace {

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
