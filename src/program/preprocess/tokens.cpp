#include "program/preprocess/tokens.hpp"

#include <algorithm>
#include <array>

namespace clmulti::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool continues_name(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

} // namespace

bool Token::among(std::initializer_list<std::string_view> spellings) const {
    return std::ranges::find(spellings, text) != spellings.end();
}

bool Token::starts_with_any(std::initializer_list<std::string_view> prefixes) const {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

/// The length of a backslash that continues a line, with its line end, or 0.
std::size_t Lexer::splice_length(std::size_t position) const {
    if (at(position) != '\\') {
        return 0;
    }
    std::size_t end = position + 1;
    while (is_blank(at(end))) {
        ++end;
    }
    return at(end) == '\n' ? end + 1 - position : 0;
}

bool Lexer::skip_splice() {
    const char before = at(position_ - 1);
    const std::size_t start = position_;
    while (const std::size_t length = splice_length(position_)) {
        position_ += length;
    }
    if (position_ == start) {
        return false;
    }
    constexpr std::string_view joining = "+-*/<>=&|#!%^";
    const char after = at(position_);
    misread_ |= (continues_name(before) && continues_name(after)) ||
                (is_one_of(before, joining) && is_one_of(after, joining));
    return true;
}

void Lexer::skip_line_comment() {
    while (position_ < text_.size() && text_[position_] != '\n') {
        misread_ |= text_[position_] == '?' && text_.substr(position_ + 1).starts_with("?/\n");
        position_ += std::max<std::size_t>(splice_length(position_), 1);
    }
}

void Lexer::skip_block_comment() {
    for (position_ += 2; position_ < text_.size();) {
        if (text_[position_++] == '*') {
            position_ += splice_length(position_);
            if (at(position_) == '/') {
                ++position_;
                return;
            }
        }
    }
    misread_ = true;
}

void Lexer::skip_space(Token& token) {
    while (true) {
        const char c = at(position_);
        if (c == '\n' || is_blank(c)) {
            if (c == '\n' && !token.starts_line) {
                token.starts_line = true;
                line_start_ = position_ + 1;
            }
            ++position_;
        } else if (c == '/' && at(position_ + 1) == '/') {
            skip_line_comment();
        } else if (c == '/' && at(position_ + 1) == '*') {
            skip_block_comment();
        } else if (skip_splice()) {
            continue;
        } else {
            return;
        }
        token.after_space = true;
    }
}

void Lexer::skip_number() {
    while (continues_name(at(position_)) || at(position_) == '.' ||
           (is_one_of(at(position_), "+-") && is_one_of(at(position_ - 1), "eEpP"))) {
        ++position_;
    }
}

/// An unclosed quote, as in the prose of an #error, ends with its line.
void Lexer::skip_quoted() {
    const char quote = text_[position_++];
    while (position_ < text_.size() && text_[position_] != '\n') {
        const char c = text_[position_];
        position_ += c == '\\' ? std::max<std::size_t>(splice_length(position_), 2) : 1;
        if (c == quote) {
            break;
        }
    }
    position_ = std::min(position_, text_.size());
}

void Lexer::skip_mark() {
    static constexpr std::array<std::string_view, 23> long_marks{
        "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
        "&&",  "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##"};
    const Token rest{.text = text_.substr(position_)};
    if (!is_one_of(at(position_ + 1), "<>.+-=&|#%:?")) {
        ++position_;
        return;
    }
    misread_ |= rest.starts_with_any({"<%", "%>", "<:", ":>", "%:", "??"});
    const auto* mark = std::ranges::find_if(
        long_marks, [&](std::string_view spelling) { return rest.text.starts_with(spelling); });
    position_ += mark == long_marks.end() ? 1 : mark->size();
}

Token Lexer::next() {
    Token token{.starts_line = position_ == 0};
    skip_space(token);
    const std::size_t start = position_;
    const char c = at(start);
    if (start == text_.size()) {
        line_start_ = token.starts_line ? line_start_ : start;
        token.starts_line = true;
    } else if (is_digit(c) || (c == '.' && is_digit(at(start + 1)))) {
        token.kind = Token::Kind::Number;
        skip_number();
    } else if (continues_name(c)) {
        token.kind = Token::Kind::Name;
        while (continues_name(at(position_))) {
            ++position_;
        }
    } else if (c == '"' || c == '\'') {
        token.kind = Token::Kind::Quoted;
        skip_quoted();
    } else {
        token.kind = Token::Kind::Mark;
        skip_mark();
    }
    token.text = text_.substr(start, position_ - start);
    token.offset = static_cast<std::uint32_t>(start);
    return token;
}

Tokens tokenize(std::string_view text) {
    Tokens tokens;
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != Token::Kind::End; token = lexer.next()) {
        tokens.push_back(token);
    }
    return tokens;
}

} // namespace clmulti::detail
