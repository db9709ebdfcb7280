// Reads a program's tokens one declaration at a time, once for each way the device may see it.
#pragma once

#include "program/parse/tree.hpp"

namespace clmulti::detail {

/// The tokens hold alternatives, `(| a |, b |)`, where the device decides an #if or a macro. Those
/// that hold whole declarations are all read, one after another. Inside a declaration one
/// alternative is followed, and the declaration is read again until every combination has been.
class Cursor {
public:
    /// Throws Unclear.
    explicit Cursor(const Tree& tree);

    /// False at the end of the program.
    bool start_declaration();
    /// At the end of a declaration: goes back to its start if a combination is still unread.
    bool repeat_declaration();
    /// Asked before each further reading: whether that would cost more than is linear.
    bool is_repeated_too_often();
    /// Goes on to the next declaration instead.
    void stop_repeating();

    const Token& peek(unsigned ahead = 0);
    /// That of peek().
    Position position() { return position_ = resolve(position_); }
    /// Where the declaration starts, which may be at the opening of alternatives.
    Position start() const { return start_; }
    /// One past the last token taken.
    Position end() const { return end_; }
    Position take();
    bool accept(std::string_view text);
    void rewind(Position position) { position_ = position; }

private:
    struct Choice {
        std::uint32_t id = 0;
        std::size_t taken = 0;
        std::size_t alternatives = 0;
    };
    /// Of a token that opens, divides or closes alternatives.
    struct Link {
        Position open = 0;
        /// The next such token of the same set.
        Position next = 0;
    };

    Position resolve(Position position);
    Position choose(Position open);
    Position after_close(Position divider) const;
    bool holds_declarations(Position open) const;

    const Tree& at_;
    std::unordered_map<Position, Link> links_;
    std::vector<Choice> choices_;
    Position position_ = 0;
    Position end_ = 0;
    Position start_ = 0;
    /// Where the first reading of the declaration ended.
    Position first_end_ = 0;
    std::size_t readings_ = 0;
    std::size_t reread_tokens_ = 0;
};

} // namespace clmulti::detail
