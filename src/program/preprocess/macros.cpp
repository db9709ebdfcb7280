#include "program/preprocess/macros.hpp"

#include "common/immortal.hpp"
#include "program/parse/vocabulary.hpp"

#include <algorithm>
#include <utility>

namespace clmulti::detail {
namespace {

constexpr std::size_t most_definitions = 32;
constexpr std::size_t most_expanded_tokens = 4'000'000;
constexpr std::size_t deepest_arguments = 100;

void add_definitions(Definitions& to, const Definitions& more) {
    for (const Macro* macro : more) {
        if (std::ranges::find(to, macro) == to.end()) {
            to.push_back(macro);
        }
    }
    if (to.size() > most_definitions) {
        throw Unclear("a macro has too many definitions");
    }
}

/// Each is one number or numeric type, or each holds only hints: one of them is then analysed like
/// any other.
bool are_alike(const Definitions& definitions) {
    const auto all = [&](auto test) {
        return std::ranges::all_of(definitions, [&](const Macro* macro) {
            return macro != nullptr && !macro->takes_arguments && test(macro->body);
        });
    };
    const auto is_hint = [](const Token& token) {
        return token.among({"inline", "__inline", "restrict", "__restrict", "__restrict__"});
    };
    return all([](const Tokens& body) {
               return body.size() == 1 &&
                      (body[0].kind == Token::Kind::Number || numeric_type(body[0].text));
           }) ||
           all([&](const Tokens& body) { return std::ranges::all_of(body, is_hint); });
}

void append(Tokens& to, std::span<const Token> more) {
    to.insert(to.end(), more.begin(), more.end());
}

/// `call` includes its parentheses.
std::vector<std::span<const Token>> split_call(const Macro& macro, std::span<const Token> call) {
    std::vector<std::span<const Token>> arguments;
    std::size_t start = 1;
    int depth = 0;
    for (std::size_t i = 1; i + 1 < call.size(); ++i) {
        depth += call[i].among({"(", either_open}) ? 1 : 0;
        depth -= call[i].among({")", either_close}) ? 1 : 0;
        const bool in_rest = macro.variadic && arguments.size() + 1 == macro.parameters.size();
        if (depth == 0 && call[i] == "," && !in_rest) {
            arguments.push_back(call.subspan(start, i - start));
            start = i + 1;
        }
    }
    arguments.push_back(call.subspan(start, call.size() - 1 - start));
    arguments.resize(macro.parameters.size());
    return arguments;
}

} // namespace

void MacroTable::define(std::span<const Token> line) {
    if (line.empty()) {
        throw Unclear("a #define has no name");
    }
    Macro& macro = macros_.emplace_back();
    std::size_t i = 1;
    if (i < line.size() && line[i] == "(" && !line[i].after_space) {
        macro.takes_arguments = true;
        for (++i; i < line.size() && line[i] != ")"; ++i) {
            macro.variadic |= line[i] == "...";
            if (line[i].is_name() || (line[i] == "..." && !line[i - 1].is_name())) {
                macro.parameters.emplace(line[i].is_name() ? line[i].text : "__VA_ARGS__",
                                         macro.parameters.size());
            }
        }
        ++i;
    }
    append(macro.body, line.subspan(std::min(i, line.size())));
    set(line.front().text, {&macro});
}

const Definitions& MacroTable::find(std::string_view name) const {
    const Definitions& none = immortal([] { return Definitions{nullptr}; });
    const auto found = table_.find(name);
    return found == table_.end() ? none : found->second;
}

void MacroTable::set(std::string_view name, Definitions definitions) {
    if (forked()) {
        forks_.back().replaced.try_emplace(name, find(name));
    }
    table_[name] = std::move(definitions);
    changed_at_[name] = ++changes_;
}

std::size_t MacroTable::changed_at(std::string_view name) const {
    const auto found = changed_at_.find(name);
    return found == changed_at_.end() ? 0 : found->second;
}

void MacroTable::end_branch() {
    Fork& fork = forks_.back();
    for (auto& [name, before] : std::exchange(fork.replaced, {})) {
        Outcome& outcome = fork.outcomes[name];
        add_definitions(outcome.definitions, std::exchange(table_[name], std::move(before)));
        ++outcome.branches;
    }
    ++fork.branches;
}

void MacroTable::join() {
    Fork fork = std::move(forks_.back());
    forks_.pop_back();
    for (auto& [name, outcome] : fork.outcomes) {
        if (outcome.branches < fork.branches) {
            add_definitions(outcome.definitions, find(name));
        }
        set(name, std::move(outcome.definitions));
    }
}

Tokens Expander::expand(std::span<const Token> tokens) {
    active_ = {};
    return rescan(tokens, 0);
}

std::uint16_t Expander::choice_for(std::string_view question, std::size_t moment) {
    if (choices_.size() > std::numeric_limits<std::uint16_t>::max()) {
        throw Unclear("too much of it depends on the device");
    }
    const auto next = static_cast<std::uint16_t>(choices_.size());
    return choices_.try_emplace({std::string(question), moment}, next).first->second;
}

void Expander::spend(std::size_t tokens) {
    spent_ += tokens;
    if (spent_ > most_expanded_tokens) {
        throw Unclear("its macros expand to too much text");
    }
}

// The stack holds what is still to be read, last token first. A Kind::End token lies under each
// expansion and names the macro, which may be expanded again from there on.
Tokens Expander::rescan(std::span<const Token> tokens, std::size_t depth) {
    if (depth > deepest_arguments) {
        throw Unclear("its macros are nested too deeply");
    }
    Tokens result;
    Tokens stack(tokens.rbegin(), tokens.rend());
    while (!stack.empty()) {
        Token token = stack.back();
        stack.pop_back();
        if (token.kind == Token::Kind::End) {
            active_.erase(token.text);
            continue;
        }
        const Definitions& definitions = table_.find(token.is_name() ? token.text : "");
        token.spent = token.spent || (token.is_name() && active_.contains(token.text));
        const auto any = [&](bool takes_arguments) {
            return !token.spent && std::ranges::any_of(definitions, [&](const Macro* macro) {
                return macro != nullptr && macro->takes_arguments == takes_arguments;
            });
        };
        const Tokens call = any(true) && opens_call(stack) ? take_call(stack) : Tokens{};
        if (call.empty() && !any(false)) {
            result.push_back(token);
            continue;
        }
        const Tokens replacement = replace(token, call, depth);
        active_.insert(token.text);
        stack.push_back({.text = token.text});
        stack.insert(stack.end(), replacement.rbegin(), replacement.rend());
    }
    return result;
}

bool Expander::opens_call(Tokens& stack) {
    for (; !stack.empty() && stack.back().kind == Token::Kind::End; stack.pop_back()) {
        active_.erase(stack.back().text);
    }
    return !stack.empty() && stack.back() == "(";
}

Tokens Expander::take_call(Tokens& stack) {
    Tokens call;
    for (int depth = 0; call.empty() || depth > 0; stack.pop_back()) {
        depth += opens_call(stack) ? 1 : 0;
        if (stack.empty()) {
            throw Unclear("the arguments of a macro do not end before the next directive");
        }
        depth -= stack.back() == ")" ? 1 : 0;
        Token& token = call.emplace_back(stack.back());
        token.spent = token.spent || active_.contains(token.text);
    }
    spend(call.size());
    return call;
}

Tokens Expander::replace(const Token& name, const Tokens& call, std::size_t depth) {
    const Definitions& definitions = table_.find(name.text);
    const bool alike = definitions.size() == 1 || are_alike(definitions);
    Tokens result;
    for (const Macro* macro : std::span(definitions).first(alike ? 1 : definitions.size())) {
        if (!alike) {
            result.push_back(mark_token(result.empty() ? either_open : either_or));
        }
        if (macro == nullptr || (macro->takes_arguments && call.empty())) {
            result.push_back(name);
        } else {
            append(result, substitute(*macro, call, depth));
        }
        if (macro == nullptr || !macro->takes_arguments) {
            append(result, call);
        }
    }
    if (!alike) {
        result.push_back(mark_token(either_close));
        result.front().choice = choice_for(name.text, table_.changed_at(name.text));
    }
    for (Token& token : result) {
        token.from_macro = true;
        token.uncertain = token.uncertain || (alike && definitions.size() > 1);
    }
    if (!result.empty()) {
        result.front().after_space = name.after_space;
    }
    spend(result.size() + definitions.size());
    return result;
}

Tokens Expander::substitute(const Macro& macro, const Tokens& call, std::size_t depth) {
    const auto arguments =
        macro.takes_arguments ? split_call(macro, call) : std::vector<std::span<const Token>>{};
    const Tokens& body = macro.body;
    spend(body.size() + arguments.size());
    Tokens result;
    bool left_is_empty = true;
    for (std::size_t i = 0; i < body.size(); ++i) {
        const bool pasted = body[i] == "##" && i + 1 < body.size();
        i += pasted ? 1 : 0;
        const bool quoted = macro.takes_arguments && body[i] == "#" && i + 1 < body.size();
        i += quoted ? 1 : 0;
        Tokens piece{body[i]};
        if (const auto found = macro.parameters.find(body[i].text);
            found != macro.parameters.end()) {
            const std::span<const Token> given = arguments[found->second];
            spend(given.size());
            const bool as_given = pasted || quoted || (i + 1 < body.size() && body[i + 1] == "##");
            piece = as_given ? Tokens(given.begin(), given.end()) : rescan(given, depth + 1);
        }
        if (quoted) {
            piece = {stringify(piece)};
        }
        spend(piece.size());
        if (pasted && !left_is_empty) {
            paste(result, piece);
        } else {
            append(result, piece);
            left_is_empty = piece.empty();
        }
    }
    return result;
}

void Expander::paste(Tokens& left, std::span<const Token> right) {
    if (left.empty() || right.empty() || left.back() == ",") {
        // `, ## __VA_ARGS__` drops its comma when there are no arguments.
        if (right.empty() && !left.empty() && left.back() == ",") {
            left.pop_back();
        }
        append(left, right);
        return;
    }
    Token& joined = left.back();
    spend(joined.text.size() + right.front().text.size());
    const Tokens made =
        tokenize(storage_.emplace_back(std::string(joined.text).append(right.front().text)));
    const bool uncertain = joined.uncertain || right.front().uncertain;
    if (made.size() != 1 ||
        (uncertain && made[0].kind != Token::Kind::Number && !numeric_type(made[0].text) &&
         !made[0].starts_with_any({"convert_", "as_", "vload", "vstore"}))) {
        throw Unclear("it pastes tokens (##) that depend on the device");
    }
    joined = {.text = made[0].text, .kind = made[0].kind, .uncertain = uncertain};
    append(left, right.subspan(1));
}

/// Only a computed #include looks inside the result, so nothing is escaped.
Token Expander::stringify(std::span<const Token> tokens) {
    std::string& text = storage_.emplace_back("\"");
    bool uncertain = false;
    for (const Token& token : tokens) {
        spend(token.text.size());
        text.append(token.after_space && text.size() > 1 ? " " : "").append(token.text);
        uncertain |= token.uncertain || token == either_open;
    }
    return {.text = text += '"', .kind = Token::Kind::Quoted, .uncertain = uncertain};
}

} // namespace clmulti::detail
