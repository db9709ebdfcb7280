#include "program/parse/outline.hpp"

#include "program/parse/vocabulary.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

constexpr std::size_t deepest_bracket = 256;

bool is_unclosed_quote(const Token& token) {
    if (token.kind != Token::Kind::Quoted || token.offset == Token::nowhere) {
        return false;
    }
    const std::string_view start = token.text.substr(0, token.text.size() - 1);
    const std::size_t escapes = start.size() - (start.find_last_not_of('\\') + 1);
    return start.empty() || token.text.back() != start.front() || escapes % 2 != 0;
}

void drop_pragma_operators(Tokens& tokens) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i] == "_Pragma" && i + 3 < tokens.size() && tokens[i + 3] == ")") {
            if (tokens[i + 2].text.find("_macro") != std::string_view::npos) {
                throw Unclear("it has an unusual _Pragma");
            }
            i += 3;
        } else {
            tokens[kept++] = tokens[i];
        }
    }
    tokens.resize(kept);
}

} // namespace

Outline::Outline(Preprocessed source) : source_(std::move(source)) {
    try {
        if (unclear().empty()) {
            drop_pragma_operators(source_.tokens);
            pair_brackets();
            read_types();
            read_declarations();
        }
    } catch (const Unclear& reason) {
        source_.unclear = reason.what();
        functions_.clear();
    }
    for (std::size_t i = 0; i < functions_.size(); ++i) {
        by_name_[(*this)[functions_[i].name].text].push_back(i);
    }
}

const Token& Outline::operator[](std::size_t position) const {
    static constexpr Token outside;
    return position < source_.tokens.size() ? source_.tokens[position] : outside;
}

std::size_t Outline::partner(std::size_t position) const {
    return position < partners_.size() ? partners_[position] : position;
}

bool Outline::opens(std::size_t position) const { return partner(position) > position; }
bool Outline::closes(std::size_t position) const { return partner(position) < position; }

std::span<const std::size_t> Outline::functions_named(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::span<const std::size_t>() : found->second;
}

void Outline::pair_brackets() {
    constexpr std::array<std::string_view, 4> opening{"(", "[", "{", either_open};
    constexpr std::array<std::string_view, 4> closing{")", "]", "}", either_close};
    const Tokens& tokens = source_.tokens;
    std::vector<std::uint32_t> open;
    bool paired = true;
    for (std::uint32_t i = 0; i < tokens.size() && paired; ++i) {
        if (is_unclosed_quote(tokens[i])) {
            throw Unclear("a quotation has no end");
        }
        partners_.push_back(i);
        if (const auto* kind = std::ranges::find(closing, tokens[i].text); kind != closing.end()) {
            paired = !open.empty() && tokens[open.back()] ==
                                          opening[static_cast<std::size_t>(kind - closing.begin())];
            if (paired) {
                std::swap(partners_[i], partners_[open.back()]);
                open.pop_back();
            }
        }
        enclosing_.push_back(open.empty() ? Token::nowhere : open.back());
        if (std::ranges::find(opening, tokens[i].text) != opening.end()) {
            open.push_back(i);
            paired = open.size() <= deepest_bracket;
        }
    }
    if (!paired || !open.empty()) {
        throw Unclear("its brackets pair up only once the device has decided an #if");
    }
}

std::vector<TokenRange> Outline::items(std::size_t open) const {
    const std::size_t close = partner(open);
    if (close <= open + 1 || (close == open + 2 && (*this)[open + 1] == "void")) {
        return {};
    }
    std::vector<TokenRange> found{{open + 1, close}};
    for (std::size_t i = open + 1; i < close; i = partner(i) + 1) {
        if ((*this)[i] == ",") {
            found.back().last = i;
            found.push_back({i + 1, close});
        }
    }
    return found;
}

bool Outline::branches(std::size_t open) const {
    const auto inside = std::span(source_.tokens).subspan(open + 1, partner(open) - open);
    return std::ranges::any_of(inside, [](const Token& token) { return token.after_branch; });
}

std::size_t Outline::declared_name(TokenRange parameter) const {
    const std::vector<std::size_t> names = declarators(parameter);
    return names.empty() ? Token::nowhere : names.back();
}

/// The names that a declaration introduces: the last one before each `=`, `,` or the end.
std::vector<std::size_t> Outline::declarators(TokenRange statement) const {
    const Outline& at = *this;
    std::vector<std::size_t> names;
    bool named = false;
    bool in_value = false;
    for (std::size_t i = statement.first; i < statement.last; ++i) {
        if (at[i] == ",") {
            named = in_value = false;
        } else if (opens(i) &&
                   (in_value || at[i] != "(" || is_attribute(at[i - 1]) || is_typeof(at[i - 1]))) {
            i = partner(i);
        } else if (at[i] == "=") {
            in_value = true;
        } else if (!in_value && at[i].is_name() && !is_attribute(at[i]) &&
                   !at[i].among({"struct", "union", "enum"}) &&
                   !at[i - 1].among({"struct", "union", "enum"})) {
            names.resize(names.size() + (named ? 0 : 1));
            names.back() = i;
            named = true;
        }
    }
    return names;
}

bool Outline::mentions(TokenRange range, const Names& names) const {
    for (std::size_t i = range.first; i < range.last; ++i) {
        if (names.contains((*this)[i].text)) {
            return true;
        }
    }
    return false;
}

/// The name before the one parameter list of a head, or 0 if it declares no function.
std::size_t Outline::function_name(TokenRange head) const {
    const Outline& at = *this;
    std::size_t name = 0;
    for (std::size_t i = head.first; i < head.last; i = std::max(partner(i), i) + 1) {
        if (at[i].among({"=", "typedef"})) {
            return 0;
        }
        if (at[i].is_name() && at[i + 1] == "(" && at[i + 2] != "*" && !is_attribute(at[i]) &&
            !is_type_word(at[i])) {
            if (name != 0) {
                throw Unclear("the head of a function depends on the device");
            }
            name = i;
        }
    }
    return name;
}

void Outline::read_declarations() {
    const Outline& at = *this;
    std::size_t first = 0;
    bool has_record = false;
    for (std::size_t i = 0; i < source_.tokens.size(); ++i) {
        if (at[i] == either_open && mentions({i, partner(i)}, {";", "{"})) {
            throw Unclear("a macro that makes declarations depends on the device");
        }
        if (at[i] == "{" && has_record && at[i - 1] == ")" && !mentions({first, i}, {"="})) {
            throw Unclear("the head of a function defines a type");
        }
        if (at[i] == "{" && !has_record) {
            const std::size_t name = function_name({first, i});
            has_record = name == 0;
            if (name != 0) {
                functions_.push_back({{first, partner(i) + 1}, name, i});
                first = partner(i) + 1;
            } else if (!mentions({first, i}, {"=", "struct", "union", "enum"})) {
                throw Unclear("the head of a function is unusual or depends on the device");
            }
        } else if (at[i] == ";") {
            read_statement({first, i});
            first = i + 1;
            has_record = false;
        }
        i = partner(i);
    }
    if (first != source_.tokens.size()) {
        throw Unclear("its last declaration has no end");
    }
}

void Outline::read_statement(TokenRange statement) {
    const Outline& at = *this;
    if (const std::size_t name = function_name(statement); name != 0) {
        functions_.push_back({{statement.first, statement.last + 1}, name, 0});
        return;
    }
    bool fixed = false;
    bool in_value = false;
    bool writable = mentions(statement, state) || mentions(statement, pointer_types);
    for (std::size_t i = statement.first; i <= statement.last; ++i) {
        if (at[i] == "typedef") {
            return;
        }
        in_value = at[i] == "=" || (in_value && at[i] != ",");
        fixed = at[i].among({"constant", "__constant", "const", "sampler_t"}) ||
                (fixed && (in_value || at[i] != "*"));
        writable |= at[i].among({"=", ",", ";"}) && !fixed;
        i = at[i] == either_open || (at[i] == "(" && at[i + 1] == "*") ? i
                                                                       : std::max(partner(i), i);
    }
    if (writable) {
        for (const std::size_t name : declarators(statement)) {
            state.insert(at[name].text);
        }
    }
}

void Outline::read_types() {
    std::size_t read_to = 0;
    for (std::size_t i = 0; i < source_.tokens.size(); ++i) {
        if (source_.tokens[i] == "typedef" && i >= read_to) {
            read_to = read_typedef(i);
        } else if (source_.tokens[i] == "{") {
            read_members(i);
        }
    }
}

std::size_t Outline::read_typedef(std::size_t keyword) {
    const Outline& at = *this;
    std::size_t end = keyword;
    bool pointer = false;
    bool array = false;
    for (; at[end] != ";" && at[end].kind != Token::Kind::End && !closes(end);
         end = partner(end) + 1) {
        pointer |= at[end] == "*" || pointer_types.contains(at[end].text);
        array |= at[end] == "[" || is_typeof(at[end]) || array_types.contains(at[end].text);
    }
    const TokenRange whole{keyword, end};
    const std::array<std::pair<Names*, bool>, 5> kinds{
        {{&types, true},
         {&pointer_types, pointer},
         {&array_types, array},
         {&local_types, mentions(whole, {"local", "__local"}) || mentions(whole, local_types)},
         {&sampler_types, mentions(whole, {"sampler_t"}) || mentions(whole, sampler_types)}}};
    for (const std::size_t name : declarators(whole)) {
        for (const auto& [names, applies] : kinds) {
            if (applies) {
                names->insert(at[name].text);
            }
        }
    }
    return end;
}

void Outline::read_members(std::size_t brace) {
    const Outline& at = *this;
    std::size_t before = brace - 1;
    while (at[before] == ")" && is_attribute(at[partner(before) - 1])) {
        before = partner(before) - 2;
    }
    if (at[before] != either_close && (!at[before].is_name() || leads_expression(at[before]))) {
        return;
    }
    // The dimensions that a typedef adds are not counted, so such a member is always an array.
    constexpr std::size_t countless = 1000;
    std::size_t hidden = 0;
    for (std::size_t i = brace + 1; i < partner(brace); ++i) {
        hidden = at[i] == ";" ? 0 : hidden;
        hidden = array_types.contains(at[i].text) || is_typeof(at[i]) ? countless : hidden;
        std::size_t rank = hidden;
        for (std::size_t next = i + 1; at[i].is_name() && at[next] == "[";
             next = partner(next) + 1) {
            ++rank;
        }
        if (rank > 0) {
            member_ranks[at[i].text] = std::max(member_ranks[at[i].text], rank);
        }
    }
}

} // namespace clmulti::detail
