// Splits OpenCL C into preprocessing tokens.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace clmulti::detail {

/// The source does something that reading tokens cannot follow. The message is a clause for users.
class Unclear : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Token {
    enum class Kind : std::uint8_t { End, Name, Number, Quoted, Mark };
    static constexpr std::uint32_t nowhere = std::numeric_limits<std::uint32_t>::max();

    std::string_view text{};
    /// Where it is spelt, which may be in a macro's body; `nowhere` if pasted or from a flag.
    std::uint32_t offset = nowhere;
    Kind kind = Kind::End;
    bool starts_line : 1 = false;
    bool after_space : 1 = false;
    bool from_macro : 1 = false;
    /// It stands for one of several numbers or types, depending on the device.
    bool uncertain : 1 = false;
    /// A macro's name met inside that macro, which is never expanded.
    bool spent : 1 = false;
    /// On either_open. The device takes the same alternative wherever this number is the same.
    std::uint16_t choice = 0;

    bool is_name() const { return kind == Kind::Name; }
    std::size_t end() const { return offset + text.size(); }
    bool operator==(std::string_view spelling) const { return text == spelling; }
    bool among(std::initializer_list<std::string_view> spellings) const;
    bool starts_with_any(std::initializer_list<std::string_view> prefixes) const;
};

using Tokens = std::vector<Token>;

/// A macro or an #if that depends on the device gives `(| first |, second |)`.
inline constexpr std::string_view either_open = "(|";
inline constexpr std::string_view either_or = "|,";
inline constexpr std::string_view either_close = "|)";

inline Token mark_token(std::string_view text) { return {.text = text, .kind = Token::Kind::Mark}; }

/// Accepts any text whose lines end in `\n`. Tokens point into it.
class Lexer {
public:
    explicit Lexer(std::string_view text) : text_(text) {}

    /// Kind::End at the end, where it starts a line.
    Token next();

    /// Where the line after the last token but one starts, if the last token starts a line.
    std::size_t last_line_start() const { return line_start_; }

    /// Whether a trigraph, a digraph or a token split over two lines was read wrongly.
    bool misread() const { return misread_; }

private:
    char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
    std::size_t splice_length(std::size_t position) const;
    bool skip_splice();
    void skip_line_comment();
    void skip_block_comment();
    void skip_space(Token& token);
    void skip_number();
    void skip_quoted();
    void skip_mark();

    std::string_view text_;
    std::size_t position_ = 0;
    std::size_t line_start_ = 0;
    bool misread_ = false;
};

Tokens tokenize(std::string_view text);

} // namespace clmulti::detail
