#include "program/rewrite/editor.hpp"

#include "program/analyse/analysis.hpp"

#include <algorithm>

namespace clmulti::detail {

Editor::Editor(const Tree& tree, std::vector<std::size_t> roots)
    : at_(tree), kept_(tree.functions().size()) {
    const std::deque<Function>& functions = tree.functions();
    // The readings of one function under a device's #if share its text, and so its fate.
    std::unordered_map<Position, std::vector<std::size_t>> by_end;
    for (std::size_t f = 0; f < functions.size(); ++f) {
        by_end[functions[f].whole.last].push_back(f);
    }
    for (const auto& [end, readings] : by_end) {
        const Function& first = functions[readings.front()];
        const bool are_alike = std::ranges::all_of(readings, [&](std::size_t f) {
            return functions[f].whole.first == first.whole.first && functions[f].name == first.name;
        });
        if (!are_alike || !can_be_left_out(first)) {
            roots.insert(roots.end(), readings.begin(), readings.end());
        }
    }
    std::unordered_set<std::string_view> mentioned;
    for (const Mention& mention : tree.outer_mentions()) {
        if (mentioned.insert(at_[mention.name].text).second) {
            std::ranges::copy(tree.functions_named(at_[mention.name].text),
                              std::back_inserter(roots));
        }
    }
    for (const std::size_t f : reachable_from(tree, std::move(roots))) {
        kept_[f] = true;
    }
    for (std::size_t f = 0; f < functions.size(); ++f) {
        if (!kept_[f]) {
            change(at_[functions[f].whole.first].offset, at_[functions[f].whole.last - 1].end(),
                   "");
        }
    }
}

bool Editor::can_be_left_out(const Function& function) const {
    for (Position i = function.whole.first; i < function.whole.last; ++i) {
        if (at_[i].text.find("__COUNTER__") != std::string_view::npos ||
            (at_[i] == "_Pragma" && !at_[i + 2].starts_with_any({"\"unroll", "\"nounroll"}))) {
            return false;
        }
    }
    return !function.shares_declaration && is_plain(function.whole) && stands_alone(function);
}

/// False if a macro that expands to nothing here, but perhaps not on the device, comes before it.
bool Editor::stands_alone(const Function& function) const {
    Position before = function.whole.first - 1;
    while (!at_[before].from_macro && at_[before].among({either_open, either_or, either_close})) {
        --before;
    }
    return !at_[before].from_macro && spelt_between(before, function.whole.first).empty();
}

std::string_view Editor::slice(std::size_t begin, std::size_t end) const {
    return std::string_view(at_.source().text).substr(begin, end - begin);
}

bool Editor::is_plain(TokenRange range) const {
    const Token& first = at_[range.first];
    const Token& last = at_[range.last - 1];
    if (first.from_macro || last.from_macro || last.offset == Token::nowhere) {
        return false;
    }
    const Tokens spelt = tokenize(slice(first.offset, last.end()));
    for (std::size_t i = 0; i + 1 < spelt.size(); ++i) {
        if ((spelt[i] == "#" && spelt[i + 1] != "pragma") ||
            (spelt[i] == "pragma" && !spelt[i + 1].among({"unroll", "nounroll"}))) {
            return false;
        }
    }
    return true;
}

/// Leaves out directives. A branch that is not taken holds nothing else.
Tokens Editor::spelt_between(Position before, Position after) const {
    Tokens tokens = tokenize(
        slice(at_[before].kind == Token::Kind::End ? 0 : at_[before].end(), at_[after].offset));
    bool in_directive = false;
    std::erase_if(tokens, [&](const Token& token) {
        in_directive = token.starts_line ? token == "#" : in_directive;
        return in_directive;
    });
    return tokens;
}

std::string Editor::text_between(Position before, Position after) const {
    std::string text;
    for (const Token& token : spelt_between(before, after)) {
        text.append(token.text).append(" ");
    }
    return text;
}

void Editor::change(std::size_t begin, std::size_t end, const std::string& text) {
    if (std::max(begin, end) >= Token::nowhere || end < begin) {
        throw Unclear("a function that needs work-item ids is declared or called by a -D flag; "
                      "moving that macro into the source would help");
    }
    const auto [entry, is_new] = changes_.try_emplace(begin, Change{end, text});
    if (!is_new && (entry->second.end != end || entry->second.text != text)) {
        throw Unclear("one macro makes functions that need different changes");
    }
}

void Editor::replace_between(Position before, Position after, const std::string& text) {
    // Conditionals that start and end in between go with the rest. Other directives must stay.
    int depth = 0;
    const Tokens spelt =
        at_[before].from_macro ? Tokens{} : tokenize(slice(at_[before].end(), at_[after].offset));
    for (std::size_t i = 0; i + 1 < spelt.size() && depth >= 0; ++i) {
        if (spelt[i] == "#") {
            depth += spelt[i + 1].text.starts_with("if") ? 1 : 0;
            depth -= spelt[i + 1] == "endif" ? 1 : 0;
            depth = spelt[i + 1].among({"define", "undef", "pragma"}) ? -1 : depth;
        }
    }
    if (depth != 0) {
        throw Unclear("a parameter list holds a directive; moving that out of it would help");
    }
    change(at_[before].end(), at_[after].offset, text);
}

void Editor::insert_after(Position position, const std::string& text) {
    change(at_[position].end(), at_[position].end(), text);
}

void Editor::insert_in_body(Position brace, const std::string& text) {
    const std::size_t start = at_[brace].end();
    Lexer lexer(slice(start, at_.source().text.size()));
    std::size_t place = start;
    for (Token token = lexer.next(); token == "#";) {
        bool must_lead = false;
        for (token = lexer.next(); !token.starts_line; token = lexer.next()) {
            must_lead |= token.among({"FP_CONTRACT", "fp"});
        }
        if (!must_lead) {
            break;
        }
        place = start + token.offset;
    }
    // A directive that follows must still start its line.
    const bool before_directive = place != start && slice(place, place + 1) == "#";
    change(place, place, before_directive ? text + '\n' : text);
}

std::string Editor::result() const {
    std::string text;
    std::size_t done = 0;
    for (const auto& [begin, change] : changes_) {
        if (begin < done) {
            throw Unclear("one macro makes functions that need different changes");
        }
        text.append(slice(done, begin)).append(change.text);
        std::string_view dropped = slice(begin, change.end);
        if (const std::size_t mark = dropped.rfind("\n#line "); mark != std::string_view::npos) {
            const std::size_t next_line = dropped.find('\n', mark + 1) + 1;
            text.append(dropped.substr(mark, next_line - mark));
            dropped.remove_prefix(next_line);
        }
        // Continued lines, since the change may be inside a #define.
        for (auto lines = std::ranges::count(dropped, '\n'); lines > 0; --lines) {
            text += " \\\n";
        }
        done = change.end;
    }
    return text.append(slice(done, at_.source().text.size()));
}

} // namespace clmulti::detail
