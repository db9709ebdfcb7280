// The expressions and simple statements that generated kernels are made of.
#pragma once

#include "machine.hpp"

#include <fmt/format.h>

namespace clmulti::detail::test::phrases {

inline constexpr IntType int_type{};
inline constexpr IntType size_type{8, false};

inline Expression constant(std::int64_t value, IntType type = int_type, const char* suffix = "") {
    return {fmt::format("({}{})", value, suffix), type, [=](Machine&) { return Cell{value}; }};
}

inline Expression cast(IntType type, const Expression& operand) {
    return {fmt::format("(({}){})", type.name(), operand.text), type,
            [=, value = operand.value](Machine& m) { return Cell{type.wrap(value(m).number)}; }};
}

inline Expression binary(const Expression& a, const std::string& op, const Expression& b) {
    const bool shifts = op == "<<" || op == ">>";
    const bool compares = !shifts && op.find_first_of("<>=") != std::string::npos;
    const IntType type = shifts ? a.type.promoted() : common_type(a.type, b.type);
    const auto value = [=, left = a.value, right = b.value](Machine& m) {
        return Cell{m.calculate(op, type.wrap(left(m).number), type.wrap(right(m).number), type)};
    };
    return {op[0] == 'm' ? fmt::format("{}({}, {})", op, a.text, b.text)
                         : fmt::format("({} {} {})", a.text, op, b.text),
            compares ? int_type : type, value};
}

inline Expression choice(const Expression& test, const Expression& a, const Expression& b,
                         bool of_pointers) {
    const IntType type = of_pointers ? a.type : common_type(a.type, b.type);
    return {fmt::format("({} ? {} : {})", test.text, a.text, b.text), type,
            [=, asked = test.value, yes = a.value, no = b.value](Machine& m) {
                const Cell cell = (asked(m).number != 0 ? yes : no)(m);
                return of_pointers ? cell : Cell{type.wrap(cell.number)};
            }};
}

inline Cell advanced(Cell pointer, std::int64_t count, std::int64_t bytes) {
    pointer.number = static_cast<std::int64_t>(static_cast<std::uint64_t>(pointer.number) +
                                               static_cast<std::uint64_t>(count) *
                                                   static_cast<std::uint64_t>(bytes));
    return pointer;
}

inline Expression pointer_to(IntType type, Expression pointer) {
    pointer.text = fmt::format("((global {}*){})", type.name(), pointer.text);
    pointer.type = type;
    return pointer;
}

inline Expression offset_by(const Expression& pointer, const Expression& count, int sign) {
    return {fmt::format("({} {} {})", pointer.text, sign > 0 ? '+' : '-', count.text), pointer.type,
            [bytes = sign * pointer.type.bytes, p = pointer.value, n = count.value](Machine& m) {
                return advanced(p(m), n(m).number, bytes);
            }};
}

inline Statement statement_of(const Expression& expression) {
    return {expression.text + ";", [value = expression.value](Machine& m) {
                value(m);
                return Flow::Next;
            }};
}

inline Statement plain_jump(const char* text, Flow flow) {
    return {text, [=](Machine&) { return flow; }};
}

inline Statement label(int id) {
    const auto run = [](Machine& m) {
        m.seeking = -1;
        return Flow::Next;
    };
    return {fmt::format("label{}:;", id), run, {id}};
}

template <class Name> Expression use(const Name& name) {
    return {name.text, name.type, [id = name.id](Machine& m) { return m.variable(id); }};
}

template <class Name> Expression assign(const Name& name, const Expression& value) {
    return {fmt::format("{} = {}", name.text, value.text), name.type,
            [name, get = value.value](Machine& m) {
                Cell cell = get(m);
                cell.number = name.is_pointer ? cell.number : name.type.wrap(cell.number);
                return *(m.variables[static_cast<std::size_t>(name.id)] = cell);
            }};
}

/// `name op= operand`.
template <class Name>
Expression compound(const Name& name, const std::string& op, const Expression& operand) {
    Expression whole =
        assign(name, name.is_pointer ? offset_by(use(name), operand, op == "+" ? 1 : -1)
                                     : binary(use(name), op, operand));
    whole.text = fmt::format("{} {}= {}", name.text, op, operand.text);
    return whole;
}

/// `name++` or `name--`.
template <class Name> Expression post_step(const Name& name, const std::string& op) {
    return {fmt::format("({}{}{})", name.text, op, op), name.type,
            [id = name.id, step = compound(name, op, constant(1)).value](Machine& m) {
                const Cell before = m.variable(id);
                step(m);
                return before;
            }};
}

template <class Name> std::string declarator(const Name& name) {
    return fmt::format("{}{}{} {}", name.is_pointer ? "global " : "", name.type.name(),
                       name.is_pointer ? "*" : "", name.text);
}

} // namespace clmulti::detail::test::phrases
