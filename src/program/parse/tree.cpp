#include "program/parse/tree.hpp"

#include "program/parse/parser.hpp"

#include <algorithm>

namespace clmulti::detail {

Variable* root_variable(const Node& expression) {
    const Node* node = &expression;
    while (node->is(Node::Kind::Member) || node->is(Node::Kind::Component) ||
           (node->is(Node::Kind::Index) && (*node)[0].type->is(Type::Kind::Array))) {
        node = node->children[0];
    }
    return node->is(Node::Kind::Variable) ? node->variable : nullptr;
}

Level::Level(std::uint32_t& count, std::uint32_t deepest) : count_(count) {
    if (count_ == deepest) {
        throw Unclear("its brackets or statements are nested too deeply");
    }
    ++count_;
}

Tree::Tree(const Preprocessed& source, std::uint64_t address_bytes)
    : source_(source), unclear_(source.unclear), types_(address_bytes) {
    try {
        if (unclear_.empty()) {
            lines_ = user_lines_of(source.text);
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
    const auto after = std::ranges::upper_bound(lines_, offset, {}, &UserLine::offset);
    return after == lines_.begin() ? SourceLine{} : SourceLine{after[-1].file(), after[-1].number};
}

} // namespace clmulti::detail
