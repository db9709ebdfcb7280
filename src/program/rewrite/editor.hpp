// Changes to a program's text, given by token, that keep its line numbers.
#pragma once

#include "program/parse/tree.hpp"

#include <map>

namespace clmulti::detail {

class Editor {
public:
    /// Starts by dropping the functions that `roots` do not need, where that is simple. They would
    /// only take time to compile.
    Editor(const Tree& tree, std::vector<std::size_t> roots);

    /// By index into Tree::functions().
    bool keeps(std::size_t function) const { return kept_[function]; }

    /// The text between two tokens that no macro made: one line, without comments or directives.
    std::string text_between(Position before, Position after) const;

    /// The tokens may be spelt in a macro, which then changes for all its uses. Throws Unclear if
    /// they are spelt nowhere, or if two changes conflict.
    void replace_between(Position before, Position after, const std::string& text);
    void insert_after(Position position, const std::string& text);
    /// After the opening brace of a function and the pragmas that must come first.
    void insert_in_body(Position brace, const std::string& text);

    std::string result() const;

private:
    struct Change {
        std::size_t end = 0;
        std::string text;
    };

    /// Nothing else in the program can tell whether it is there.
    bool can_be_left_out(const Function& function) const;
    /// No macro made its ends, and it holds no directive that matters outside it.
    bool is_plain(TokenRange range) const;
    bool stands_alone(const Function& function) const;
    Tokens spelt_between(Position before, Position after) const;
    void change(std::size_t begin, std::size_t end, const std::string& text);
    std::string_view slice(std::size_t begin, std::size_t end) const;

    const Tree& at_;
    std::vector<bool> kept_;
    std::map<std::size_t, Change> changes_;
};

} // namespace clmulti::detail
