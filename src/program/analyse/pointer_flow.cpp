#include "program/analyse/pointer_flow.hpp"

#include "program/analyse/analysis.hpp"
#include "program/parse/vocabulary.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

constexpr std::size_t most_flow_steps = 20'000'000;
constexpr std::size_t deepest_call = 64;

bool yields_truth(const Token& token) {
    return token.among({"==", "!=", "<", ">", "<=", ">=", "&&", "||"});
}

bool is_control(const Token& token) { return token.among({"if", "while", "for", "switch"}); }

bool only_reads(const Token& builtin, std::size_t argument) {
    return builtin.starts_with_any({"vload", "intel_sub_group_block_read"}) ||
           builtin.among({"prefetch", "printf", "sizeof", "vec_step", "__alignof__"}) ||
           is_typeof(builtin) || (builtin.text.starts_with("async_work_group_") && argument == 1);
}

} // namespace

bool PointerFlow::may_write(std::size_t function, std::string_view parameter) {
    const std::size_t open = at_.functions()[function].name + 1;
    for (std::size_t i = open; i < at_.partner(open) && !exhausted(); ++i) {
        if (at_[i] == parameter) {
            return fate_of(function, parameter).written;
        }
    }
    return true;
}

bool PointerFlow::exhausted(std::size_t steps) {
    steps_ += steps;
    return steps_ > most_flow_steps;
}

PointerFlow::Fate PointerFlow::fate_of(std::size_t function, std::string_view name) {
    // A recursive call finds this entry.
    const auto [entry, is_new] = known_.try_emplace({function, name}, Fate{.written = true});
    if (!is_new || depth_ == deepest_call) {
        return entry->second;
    }
    ++depth_;
    const Function& code = at_.functions()[function];
    Holders holders{{name}};
    for (std::size_t h = 0; h < holders.names.size() && !holders.fate.written; ++h) {
        holders.fate.written = exhausted(code.whole.last - code.body);
        for (std::size_t i = code.body; i < code.whole.last && !holders.fate.written; ++i) {
            if (at_[i] != holders.names[h] || at_[i - 1].among({".", "->"})) {
                continue;
            }
            Step step{Step::Is::Pointer, i, i};
            while ((step.is == Step::Is::Pointer || step.is == Step::Is::Element) && !exhausted()) {
                step = step.is == Step::Is::Pointer ? after_pointer(step, holders)
                                                    : after_element(step);
            }
            holders.fate.written = step.is != Step::Is::Harmless;
        }
    }
    --depth_;
    return entry->second = holders.fate;
}

bool PointerFlow::is_type(std::size_t position) const {
    const Token& token = at_[position + (at_[position] == either_open ? 1 : 0)];
    return is_type_word(token) || is_attribute(token) || at_.types.contains(token.text);
}

bool PointerFlow::is_grouping(std::size_t open) const {
    return at_[open] == either_open ||
           (at_[open] == "(" && (!at_[open - 1].is_name() || leads_expression(at_[open - 1])));
}

bool PointerFlow::ends_cast(std::size_t close) const {
    return at_[close] == ")" && is_grouping(at_.partner(close)) &&
           (is_type(at_.partner(close) + 1) || at_[close - 1] == "*");
}

/// Whether an operator after this token is certainly binary.
bool PointerFlow::ends_operand(std::size_t position) const {
    const Token& token = at_[position];
    if (token == ")") {
        return !ends_cast(position) && !is_control(at_[at_.partner(position) - 1]);
    }
    return token == "]" || (token.kind != Token::Kind::Mark && !leads_expression(token));
}

/// False for the star of a declarator or a product.
bool PointerFlow::dereferences(std::size_t star) {
    if (at_[star] != "*" || ends_operand(star - 1)) {
        return false;
    }
    if (at_[star - 1] != ",") {
        return true;
    }
    std::size_t first = star;
    while (!at_[first - 1].among({";", "}"}) && !at_.opens(first - 1) && !exhausted()) {
        first = at_.partner(first - 1);
    }
    const bool in_statement = at_[first - 1] != "(" || at_[first - 2] == "for";
    return !in_statement || !is_type(first) || at_[first + 1] == "(";
}

PointerFlow::Step PointerFlow::after_pointer(Step step, Holders& holders) {
    const Token& before = at_[step.first - 1];
    const Token& after = at_[step.last + 1];
    if (after == "[") {
        return {Step::Is::Element, step.first, at_.partner(step.last + 1)};
    }
    if (after == "->") {
        return {Step::Is::Element, step.first, step.last};
    }
    if (after.among({"++", "--"})) {
        return {Step::Is::Pointer, step.first, step.last + 1};
    }
    if (before.among({"++", "--"})) {
        return {Step::Is::Pointer, step.first - 1, step.last};
    }
    if (dereferences(step.first - 1)) {
        return {Step::Is::Element, step.first - 1, step.last};
    }
    if (ends_cast(step.first - 1)) {
        return after_cast(step);
    }
    const bool called = before == ")" && !is_control(at_[at_.partner(step.first - 1) - 1]);
    if (called || before.among({"&", either_close}) || after.among({either_open, "."})) {
        return {Step::Is::Written};
    }
    if (after == "=" || before.among({"!", "sizeof"}) || yields_truth(before) ||
        yields_truth(after) || (after == "?" && at_[step.last + 2] != ":")) {
        return {Step::Is::Harmless};
    }
    return consumer(step, holders);
}

PointerFlow::Step PointerFlow::after_cast(Step step) const {
    const std::size_t open = at_.partner(step.first - 1);
    for (std::size_t i = open + 1; i + 1 < step.first; ++i) {
        if (at_[i] == "*" || at_.pointer_types.contains(at_[i].text)) {
            return {Step::Is::Pointer, open, step.last};
        }
    }
    return {at_[step.first - 2].among({"void", "bool"}) ? Step::Is::Harmless : Step::Is::Written};
}

PointerFlow::Step PointerFlow::after_element(Step step) {
    std::size_t rank = 0;
    while (at_[step.last + 1].among({"[", ".", "->"}) && !exhausted()) {
        if (at_[step.last + 1] == "[") {
            rank -= rank > 0 ? 1 : 0;
            step.last = at_.partner(step.last + 1);
        } else if (step.last += 2; at_[step.last].is_name()) {
            const auto found = at_.member_ranks.find(at_[step.last].text);
            rank = found == at_.member_ranks.end() ? 0 : found->second;
        } else {
            return {Step::Is::Written};
        }
    }
    const Token& before = at_[step.first - 1];
    const Token& after = at_[step.last + 1];
    if (is_assignment(after) || after.among({"++", "--", either_open}) ||
        before.among({"++", "--", either_close})) {
        return {Step::Is::Written};
    }
    if (before == "&" && !ends_operand(step.first - 2)) {
        return {Step::Is::Pointer, step.first - 1, step.last};
    }
    const std::size_t open = at_.enclosing(step.first);
    if (rank == 0 && before.among({"(", either_open, either_or}) &&
        after.among({")", either_close, either_or}) && is_grouping(open)) {
        return {Step::Is::Element, open, at_.partner(open)};
    }
    const bool is_factor =
        after.among({"*", "/"}) || before == "/" || (before == "*" && ends_operand(step.first - 2));
    const bool decays = (rank > 0 || elements_decay_) && !is_factor;
    return {decays ? Step::Is::Pointer : Step::Is::Harmless, step.first, step.last};
}

/// The pointer is an operand of a sum or a choice, whose value goes to whatever is left of it.
PointerFlow::Step PointerFlow::consumer(Step step, Holders& holders) {
    std::size_t i = step.first - 1;
    for (; !at_.opens(i) && !at_[i].among({";", ",", either_or}); i = at_.partner(i) - 1) {
        if (at_[i] == "return") {
            holders.fate.returned = true;
            return {Step::Is::Harmless};
        }
        if (exhausted() || (is_assignment(at_[i]) && !assign(i - 1, holders))) {
            return {Step::Is::Written};
        }
    }
    const std::size_t open = at_.enclosing(step.first);
    return at_[open] == either_open && at_[i] == "," ? Step{Step::Is::Written} : inside(open, step);
}

bool PointerFlow::assign(std::size_t target, Holders& holders) {
    const Token& name = at_[target];
    if (!name.is_name() || at_[target - 1].among({".", "->", either_close}) ||
        dereferences(target - 1) || at_.state.contains(name.text)) {
        return false;
    }
    if (std::ranges::find(holders.names, name.text) == holders.names.end()) {
        holders.names.push_back(name.text);
    }
    return !exhausted(holders.names.size());
}

PointerFlow::Step PointerFlow::inside(std::size_t open, Step step) {
    if (is_grouping(open)) {
        return {Step::Is::Pointer, open, at_.partner(open)};
    }
    if (at_[open] == "(") {
        return is_control(at_[open - 1]) ? Step{Step::Is::Harmless} : passed(open, step.first);
    }
    // A statement ends in a semicolon. A subscript or an initialiser does not, and the last
    // statement of `({ ... })` has a value.
    std::size_t end = step.last + 1;
    while (end < at_.partner(open) && at_[end] != ";" && !exhausted()) {
        end = at_.partner(end) + 1;
    }
    return {at_[end] == ";" && at_[open - 1] != "(" ? Step::Is::Harmless : Step::Is::Written};
}

PointerFlow::Step PointerFlow::passed(std::size_t open, std::size_t position) {
    const Token& callee = at_[open - 1];
    const std::vector<TokenRange> arguments = at_.items(open);
    const auto index = static_cast<std::size_t>(std::ranges::count_if(
        arguments, [&](const TokenRange& argument) { return argument.last <= position; }));
    const std::vector<std::size_t> definitions = definitions_of(at_, callee.text);
    if (exhausted(at_.partner(open) - open + at_.functions_named(callee.text).size())) {
        return {Step::Is::Written};
    }
    if (definitions.empty()) {
        return {only_reads(callee, index) ? Step::Is::Harmless : Step::Is::Written};
    }
    bool returned = false;
    for (const std::size_t definition : definitions) {
        const std::size_t list = at_.functions()[definition].name + 1;
        const std::vector<TokenRange> parameters = at_.items(list);
        const bool lines_up = !exhausted(at_.partner(list) - list) && index < parameters.size() &&
                              parameters.size() == arguments.size() && !at_.branches(list);
        const Token& name = at_[lines_up ? at_.declared_name(parameters[index]) : Token::nowhere];
        const Fate fate = name.is_name() ? fate_of(definition, name.text) : Fate{.written = true};
        if (fate.written) {
            return {Step::Is::Written};
        }
        returned |= fate.returned;
    }
    return {returned ? Step::Is::Pointer : Step::Is::Harmless, open - 1, at_.partner(open)};
}

} // namespace clmulti::detail
