#include "program/preprocess/condition.hpp"

#include "program/parse/operators.hpp"
#include "program/parse/vocabulary.hpp"

#include <algorithm>
#include <cstdlib>

namespace clmulti::detail {
namespace {

MaybeNumber combine_operands(Operator op, MaybeNumber left, MaybeNumber right) {
    if (op == Operator::LogicalAnd && (left == 0 || right == 0)) {
        return 0;
    }
    if (op == Operator::LogicalOr && (left.value_or(0) != 0 || right.value_or(0) != 0)) {
        return 1;
    }
    return left && right ? fold(op, *left, *right) : MaybeNumber();
}

bool is_unknown_macro(const Token& name, Guessing guessing) {
    return guessing == Guessing::Never || may_be_predefined(name);
}

std::optional<bool> is_defined(const Token& name, const MacroTable& macros, Guessing guessing) {
    const Definitions& definitions = macros.find(name.text);
    if (std::ranges::find(definitions, nullptr) == definitions.end() ||
        (guessing == Guessing::ByName && name == "__OPENCL_VERSION__")) {
        return true;
    }
    if (definitions.size() > 1 || is_unknown_macro(name, guessing)) {
        return std::nullopt;
    }
    return false;
}

class ConditionParser {
public:
    ConditionParser(Tokens tokens, Guessing guessing)
        : tokens_(std::move(tokens)), guessing_(guessing) {}

    std::optional<bool> truth() {
        const MaybeNumber value = binary(1, 0);
        return value && understood_ && next_ == tokens_.size() ? std::optional(*value != 0)
                                                               : std::nullopt;
    }

private:
    Token peek() const { return next_ < tokens_.size() ? tokens_[next_] : Token{}; }

    MaybeNumber binary(int lowest, int depth) {
        MaybeNumber left = operand(depth);
        while (understood_ && binary_operator(peek().text).precedence >= lowest) {
            const BinaryOperator mark = binary_operator(tokens_[next_++].text);
            left = combine_operands(mark.op, left, binary(mark.precedence + 1, depth));
        }
        return left;
    }

    MaybeNumber operand(int depth) {
        constexpr int deepest = 64;
        const Token token = depth < deepest ? peek() : Token{};
        ++next_;
        if (token == "(") {
            const MaybeNumber inner = binary(1, depth + 1);
            understood_ &= peek() == ")";
            ++next_;
            return inner;
        }
        if (token.among({"!", "-", "+"})) {
            const MaybeNumber inner = operand(depth + 1);
            return inner ? fold(binary_operator(token == "!" ? "==" : token.text).op, 0, *inner)
                         : inner;
        }
        understood_ &= token.is_name() || token.kind == Token::Kind::Number;
        if (!understood_ || token.uncertain) {
            return std::nullopt;
        }
        if (token.is_name()) {
            return is_unknown_macro(token, guessing_) ? MaybeNumber() : 0;
        }
        return std::strtoll(std::string(token.text).c_str(), nullptr, 0);
    }

    Tokens tokens_;
    Guessing guessing_;
    std::size_t next_ = 0;
    bool understood_ = true;
};

} // namespace

std::optional<bool> evaluate_condition(std::span<const Token> line, const MacroTable& macros,
                                       Expander& expander, Guessing guessing) {
    if (line[0].among({"ifdef", "ifndef", "elifdef", "elifndef"})) {
        const auto defined = line.size() > 1 ? is_defined(line[1], macros, guessing) : std::nullopt;
        return defined ? std::optional(*defined == line[0].text.ends_with("ifdef")) : defined;
    }
    Tokens tokens;
    for (std::size_t i = 1; i < line.size(); ++i) {
        const std::size_t brackets = i + 3 < line.size() && line[i + 1] == "(" ? 1 : 0;
        if (line[i] == "defined" && i + 1 < line.size()) {
            const auto defined = is_defined(line[i + 1 + brackets], macros, guessing);
            tokens.push_back({.text = defined.value_or(false) ? "1" : "0",
                              .kind = Token::Kind::Number,
                              .uncertain = !defined.has_value()});
            i += 1 + 2 * brackets;
        } else {
            tokens.push_back(line[i]);
        }
    }
    return ConditionParser(expander.expand(tokens), guessing).truth();
}

} // namespace clmulti::detail
