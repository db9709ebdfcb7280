#include "generator.hpp"
#include "phrases.hpp"

#include <span>
#include <utility>

namespace clmulti::detail::test {

using namespace phrases;

IntType RandomKernel::any_type() {
    if (below(12) < wildness_) {
        return {1 << below(4), one_in(2)};
    }
    return any_of({int_type, int_type, int_type, IntType{4, false}, size_type, IntType{8, true}});
}

/// Its name may hide one of an outer block.
RandomKernel::Name RandomKernel::declare(IntType type, bool is_pointer) {
    Name name{fmt::format("v{}", variables_), variables_, type, is_pointer};
    ++variables_;
    if (innermost_ > 0 && one_in(5)) {
        const Name& outer = scope_[static_cast<std::size_t>(below(static_cast<int>(innermost_)))];
        const auto inner = std::span(scope_).subspan(innermost_);
        if (outer.is_pointer == is_pointer &&
            std::ranges::count(inner, outer.text, &Name::text) == 0) {
            name.text = outer.text;
        }
    }
    return scope_.emplace_back(name);
}

RandomKernel::Name RandomKernel::pick(bool is_pointer) {
    for (;;) {
        const int count = static_cast<int>(scope_.size());
        const int position = one_in(2) ? below(count) : count - 1 - below(std::min(count, 3));
        const std::string& text = scope_[static_cast<std::size_t>(position)].text;
        const Name& visible = *std::ranges::find(scope_.rbegin(), scope_.rend(), text, &Name::text);
        if (visible.is_pointer == is_pointer) {
            return visible;
        }
    }
}

Expression RandomKernel::literal() {
    if (below(30) >= wildness_) {
        return one_in(8) ? constant(below(9), {4, false}, "u") : constant(below(10) - 2);
    }
    return any_of({constant(127), constant(255), constant(65535), constant(0x7fffffff),
                   constant(-0x7fffffff), constant(0xffffffff, {4, false}, "u"),
                   constant(0x100000000, {8, true}), constant(0x7fffffffffffffff, {8, true}),
                   constant(31), constant(33)});
}

Expression RandomKernel::work_item() {
    const std::string function =
        one_in(2) ? "get_global_id"
                  : any_of({"get_local_id", "get_group_id", "get_global_size", "get_local_size",
                            "get_num_groups", "get_global_offset"});
    const auto d = static_cast<std::size_t>(any_of({0, 0, 0, 0, 1, 1, 2}));
    const auto ask = [d](const std::string& name) {
        return Expression{fmt::format("{}({})", name, d), size_type,
                          [=](Machine& m) { return Cell{m.ask(name, d)}; }};
    };
    if (one_in(6)) {
        const Expression width = one_in(2) ? ask("get_local_size") : constant(1 + below(3));
        return binary(binary(ask("get_group_id"), "*", width), "+", ask("get_local_id"));
    }
    return ask(function);
}

Expression RandomKernel::leaf() {
    const int kind = below(10);
    if (kind < 6) {
        return use(pick(false));
    }
    return kind < 8 ? literal() : cast(one_in(2) ? int_type : any_type(), work_item());
}

Expression RandomKernel::library_call(int depth) {
    const IntType type = any_type();
    const Expression a = cast(type, number(depth));
    const Expression b = cast(type, leaf());
    Expression result = binary(a, one_in(2) ? "min" : "max", b);
    if (one_in(3)) {
        const Expression low = cast(type, constant(below(3)));
        const Expression high = cast(type, binary(low, "max", b));
        result = binary(cast(type, binary(a, "max", low)), "min", high);
        result.text = fmt::format("clamp({}, {}, {})", a.text, low.text, high.text);
    } else if (one_in(4)) {
        const IntType bits{type.bytes, false};
        const Expression negated = binary(constant(0), "-", cast(bits, a));
        result = cast(bits, choice(binary(a, "<", cast(type, constant(0))), negated, a, false));
        result.text = fmt::format("abs({})", a.text);
        return result;
    }
    result.type = type;
    return result;
}

Expression RandomKernel::number(int depth) {
    if (depth-- <= 0) {
        return leaf();
    }
    const int kind = below(12 + 2 * wildness_);
    const Expression a = number(depth - below(2));
    if (kind < 10) {
        const std::string op = any_of({"+", "+", "-", "*", "*"});
        return kind < 2 ? a : binary(a, op, op == "*" && !one_in(4) ? leaf() : number(depth));
    }
    switch (below(10)) {
    case 0:
        return cast({1 << below(4), one_in(2)}, a);
    case 1: {
        const Expression asked = test(depth);
        return choice(asked, a, number(depth), false);
    }
    case 2:
    case 3:
        return library_call(depth);
    case 4:
        return {fmt::format("m[{} & 15]", a.text), int_type, [at = a.value](Machine& m) {
                    const std::int64_t position = at(m).number & (index_count - 1);
                    m.visit({4 * position, index_buffer}, 4, false);
                    return Cell{stored_index(position)};
                }};
    case 5: {
        Expression complement = binary(a, "^", constant(-1));
        complement.text = fmt::format("(~{})", a.text);
        return one_in(2) ? complement : test(depth);
    }
    default: {
        const std::string op = any_of({"/", "%", "%", "&", "&", "|", "^", "<<", ">>"});
        const Expression result = binary(a, op, one_in(2) ? constant(1 + below(7)) : leaf());
        return one_in(5) ? binary(binary(a, "*", constant(2)), "-", result) : result;
    }
    }
}

Expression RandomKernel::test(int depth) {
    if (depth > 0 && one_in(3)) {
        const Expression a = test(depth - 1);
        const Expression b = binary(test(depth - 1), "!=", constant(0));
        const bool is_and = one_in(2);
        Expression both =
            is_and ? choice(a, b, constant(0), false) : choice(a, constant(1), b, false);
        both.text = fmt::format("({} {} {})", a.text, is_and ? "&&" : "||", b.text);
        return both;
    }
    const Expression a = number(below(2) * depth);
    if (one_in(10)) {
        Expression negation = binary(a, "==", constant(0));
        negation.text = fmt::format("(!{})", a.text);
        return negation;
    }
    const std::string op = any_of({"<", "<", "<=", ">", ">=", ">=", "==", "!="});
    return binary(a, op, number(below(2)));
}

Expression RandomKernel::pointer(int depth) {
    if (depth-- <= 0 || one_in(2)) {
        return use(pick(true));
    }
    const Expression p = pointer(depth);
    switch (below(6)) {
    case 0:
        return pointer_to({1 << below(4), true}, p);
    case 1: {
        const Expression asked = test(0);
        return choice(asked, p, pointer_to(p.type, pointer(depth)), true);
    }
    case 2:
        if (below(12) < wildness_) {
            return pointer_to(p.type, {"(size_t)" + p.text, p.type, p.value});
        }
        return offset_by(p, number(1), -1);
    default:
        return offset_by(p, number(1), 1);
    }
}

Expression RandomKernel::call(const Helper& helper) {
    std::vector<std::string> texts;
    std::vector<Expression> passes;
    for (const Name& parameter : helper.parameters) {
        const Expression argument =
            parameter.is_pointer ? pointer_to(parameter.type, pointer(1)) : number(1);
        texts.push_back(argument.text);
        passes.push_back(assign(parameter, argument));
    }
    return {fmt::format("{}({}, m PASSED)", helper.name, fmt::join(texts, ", ")), int_type,
            [passes, run = helper.body.run](Machine& m) {
                for (const Expression& pass : passes) {
                    pass.value(m);
                }
                run(m);
                return m.result;
            }};
}

Expression RandomKernel::update(const Name& name) {
    const std::string sign = one_in(3) ? "-" : "+";
    switch (below(6)) {
    case 0:
        return post_step(name, sign);
    case 1:
        return assign(name, name.is_pointer ? pointer_to(name.type, pointer(2)) : number(2));
    case 2:
        if (!name.is_pointer) {
            const std::string op = any_of({">>", "/", "*", "<<", "&", "%"});
            return compound(name, op, one_in(4) ? leaf() : constant(1 + below(3)));
        }
        return post_step(name, sign);
    case 3:
        return assign(name, name.is_pointer ? offset_by(use(name), leaf(), 1)
                                            : binary(use(name), sign, leaf()));
    default:
        return compound(name, sign, leaf());
    }
}

Expression RandomKernel::index() { return number(any_of({0, 0, 1, 1, 2, 2, 3})); }

} // namespace clmulti::detail::test
