#include "program/parse/tree.hpp"

#include "program/parse/parser.hpp"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <sstream>

namespace clmulti::detail {

Variable* root_variable(const Node& expression) {
    const Node* node = &expression;
    while (node->is(Node::Kind::Member) || node->is(Node::Kind::Component) ||
           (node->is(Node::Kind::Index) && (*node)[0].type->is(Type::Kind::Array))) {
        node = node->children[0];
    }
    return node->is(Node::Kind::Variable) ? node->variable : nullptr;
}

Tree::Tree(const Preprocessed& source, std::uint64_t address_bytes)
    : source_(source), unclear_(source.unclear), types_(address_bytes) {
    try {
        if (unclear_.empty()) {
            index_lines();
            Parser(*this).read_program();
        }
    } catch (const Unclear& reason) {
        unclear_ = reason.what();
        functions_.clear();
    }
    for (std::size_t f = 0; f < functions_.size(); ++f) {
        by_name_[(*this)[functions_[f].name].text].push_back(f);
    }
}

const Token& Tree::operator[](Position position) const {
    static constexpr Token outside;
    return position < source_.tokens.size() ? source_.tokens[position] : outside;
}

std::span<const std::size_t> Tree::functions_named(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::span<const std::size_t>() : found->second;
}

void Tree::index_lines() {
    constexpr std::string_view directive = "#line ";
    const std::string_view text = source_.text;
    LineStart next;
    while (next.offset < text.size()) {
        lines_.push_back(next);
        const std::string_view line =
            text.substr(next.offset, text.find('\n', next.offset) - next.offset);
        next.offset += static_cast<std::uint32_t>(line.size() + 1);
        ++next.line;
        if (line.starts_with(directive)) {
            std::from_chars(line.data() + directive.size(), line.data() + line.size(), next.line);
            if (const std::size_t quote = line.find('"'); quote != std::string_view::npos) {
                next.quoted_file = line.substr(quote);
            }
        }
    }
}

SourceLine Tree::line_of(Position position) const {
    // A macro's tokens are spelt in its definition, so the user's next token stands for them.
    constexpr Position longest_search = 1000;
    Position plain = position;
    const auto is_spelt_here = [&](Position at) {
        return !(*this)[at].from_macro && (*this)[at].offset != Token::nowhere;
    };
    while (plain - position < longest_search && !is_spelt_here(plain)) {
        ++plain;
    }
    const std::uint32_t offset = (*this)[is_spelt_here(plain) ? plain : position].offset;
    const auto after = std::ranges::upper_bound(lines_, offset, {}, &LineStart::offset);
    SourceLine result;
    if (after != lines_.begin()) {
        std::istringstream(std::string(after[-1].quoted_file)) >> std::quoted(result.file);
        result.line = after[-1].line;
    }
    return result;
}

} // namespace clmulti::detail
