#include "program/analyse/walker.hpp"

namespace clmulti::detail {
namespace {

/// The type in which an operator works on numbers.
const Type& operating_type(Operator op, const Type& a, const Type& b) {
    const bool shifts = op == Operator::ShiftLeft || op == Operator::ShiftRight;
    return *(shifts ? Types::promoted(&a) : Types::common(&a, &b));
}

} // namespace

Value Walker::evaluate(const Node& node) {
    const Level level = descend();
    switch (node.kind) {
    case Node::Kind::Constant:
        return {integers_.constant(*node.constant, *node.type)};
    case Node::Kind::Opaque:
        return {};
    case Node::Kind::SizeOf: {
        const std::optional<std::int64_t> size = size_of(*node.operand_type);
        return size ? Value{integers_.constant(*size, *node.type)} : Value{};
    }
    case Node::Kind::Variable:
    case Node::Kind::Index:
    case Node::Kind::Member:
    case Node::Kind::Component: {
        const Place place = place_of(node);
        token_ = node.token;
        return load(place, *node.type);
    }
    case Node::Kind::Address:
        return address_of(place_of(node[0]));
    case Node::Kind::Binary:
        return binary_chain(node);
    case Node::Kind::Complement: {
        const Value operand = evaluate_as(node[0], *node.type);
        Value result{.from_memory = operand.from_memory};
        if (node.type->is_integer()) {
            result.integer = integers_.complement(integer_of(operand, *node.type), *node.type);
        }
        return result;
    }
    case Node::Kind::Assign:
    case Node::Kind::AssignAfter:
        return assign(node);
    case Node::Kind::Conditional:
        return conditional(node);
    case Node::Kind::Cast:
        return evaluate_as(node[0], *node.type);
    case Node::Kind::List:
    case Node::Kind::DesignatedList:
        if (node.type->is(Type::Kind::Array)) {
            escape(initial_value(node, *node.type));
            return {};
        }
        return initial_value(node, *node.type);
    case Node::Kind::Call:
    case Node::Kind::BlockCall:
    case Node::Kind::Closure:
        return call(node);
    default:
        return run(node);
    }
}

Value Walker::evaluate_as(const Node& node, const Type& type) {
    return convert(evaluate(node), *node.type, type);
}

Value Walker::initial_value(const Node& node, const Type& type) {
    const Level level = descend();
    const auto is_list = [](const Node& item) {
        return item.is(Node::Kind::List) || item.is(Node::Kind::DesignatedList);
    };
    if (!is_list(node) || (node.type != &type && !node.type->is(Type::Kind::Unknown))) {
        return evaluate_as(node, type);
    }
    // Where braces are left out, or a vector is built from shorter ones, items and parts differ.
    bool lines_up = node.is(Node::Kind::List) && node.children.size() == part_count(type);
    for (std::size_t p = 0; lines_up && p < node.children.size(); ++p) {
        const Type& part = part_type(type, p);
        lines_up = (!part.is(Type::Kind::Array) && part.is_scalar()) || &part == node[p].type ||
                   (is_list(node[p]) && node[p].type->is(Type::Kind::Unknown));
    }
    Value value;
    for (std::size_t p = 0; p < node.children.size(); ++p) {
        const Type& part = lines_up ? part_type(type, p) : *Types::unknown();
        Value item = settled(initial_value(node[p], part), part);
        value.from_memory |= item.from_memory;
        if (lines_up) {
            value.parts.push_back(std::move(item));
        }
    }
    return value;
}

/// A long sum is deep on its left side, so that side takes no recursion.
Value Walker::binary_chain(const Node& node) {
    std::vector<const Node*> chain{&node};
    while ((*chain.back())[0].is(Node::Kind::Binary)) {
        chain.push_back(chain.back()->children[0]);
    }
    Value value = evaluate((*chain.back())[0]);
    for (; !chain.empty(); chain.pop_back()) {
        const Node& link = *chain.back();
        if (link.op == Operator::Comma) {
            value = evaluate(link[1]);
        } else if (is_logical(link.op)) {
            value = logical(link, value);
        } else {
            const Value right = evaluate(link[1]);
            token_ = link.token;
            value = combine(link.op, value, *link[0].type, right, *link[1].type);
        }
    }
    return value;
}

Value Walker::logical(const Node& node, const Value& left) {
    // With vectors both sides are evaluated, so the left says nothing about the right.
    const bool is_scalar = node.type->is_integer();
    const bool is_and = node.op == Operator::LogicalAnd;
    const auto going_on = [&](const Value& value, const Node& operand) {
        const Test test = is_scalar ? test_of(value, *operand.type) : Test{};
        return is_and ? test : test.negated();
    };
    const Test first = going_on(left, node[0]);
    Test second;
    Value result{.from_memory = left.from_memory};
    const auto follow_right = [&] {
        const Value right = evaluate(node[1]);
        second = going_on(right, node[1]);
        result.from_memory |= right.from_memory;
        return Value{};
    };
    branch(first, follow_right, [] { return Value{}; });
    if (is_scalar) {
        const Test both = is_impossible(first.yes) ? first : first.with(second);
        result.integer = integers_.truth_of(is_and ? both : both.negated());
    }
    return result;
}

Value Walker::combine_pointers(Operator op, const Value& a, const Value& b, const Type& type) {
    const bool are_related = a.pointees.size() == 1 && b.pointees.size() == 1 &&
                             a.pointees[0].parameter == b.pointees[0].parameter &&
                             a.pointees[0].when.empty() && b.pointees[0].when.empty();
    if (!are_related) {
        // The distance between two buffers leads from one into the other.
        if (!is_comparison(op)) {
            escape(a);
            escape(b);
        }
        return {};
    }
    const Type& wide = *Types::integer(8, true);
    const Integer distance = integers_.add(a.pointees[0].offset, b.pointees[0].offset, -1);
    const std::optional<std::int64_t> size = size_of(*type.target.type);
    if (is_comparison(op)) {
        return {
            integers_.truth_of(integers_.compare(op, distance, integers_.constant(0, wide), wide))};
    }
    return size ? Value{integers_.apply(Operation::Divide, distance,
                                        integers_.constant(*size, wide), wide)}
                : Value{};
}

Integer Walker::combine_integers(Operator op, const Integer& a, const Type& a_type,
                                 const Integer& b, const Type& b_type) {
    const Type& type = operating_type(op, a_type, b_type);
    const Integer x = integers_.convert(a, a_type, type);
    const Integer y = integers_.convert(b, b_type, type);
    if (!is_comparison(op)) {
        return integers_.calculate(op, x, y, type);
    }
    const bool is_zero = sure_constant(y) == 0;
    if (is_zero && (op == Operator::Equal || op == Operator::NotEqual)) {
        const Test test = integers_.is_not_zero(x, type);
        return integers_.truth_of(op == Operator::Equal ? test.negated() : test);
    }
    return integers_.truth_of(integers_.compare(op, x, y, type));
}

Value Walker::combine(Operator op, const Value& a, const Type& a_type, const Value& b,
                      const Type& b_type) {
    count(1);
    Value result;
    if (a_type.is_address() && b_type.is_address()) {
        result = combine_pointers(op, a, b, a_type);
    } else if (b_type.is_address() && op == Operator::Add) {
        return combine(op, b, b_type, a, a_type);
    } else if (a_type.is_address() && (op == Operator::Add || op == Operator::Subtract)) {
        escape(b);
        result = a.pointees.empty() ? a
                                    : moved(a, scaled_index(b, b_type, *a_type.target.type),
                                            op == Operator::Add ? 1 : -1);
    } else if (a_type.is_integer() && b_type.is_integer()) {
        result.integer =
            combine_integers(op, integer_of(a, a_type), a_type, integer_of(b, b_type), b_type);
    } else if (!is_comparison(op)) {
        escape(a);
        escape(b);
    }
    if (is_comparison(op) && !result.integer && a_type.is_scalar() && b_type.is_scalar()) {
        result.integer = integers_.truth_of({});
    }
    result.from_memory = a.from_memory || b.from_memory;
    return result;
}

Value Walker::assign(const Node& node) {
    const Type& type = *node.type;
    const Type& given = *node[1].type;
    Value value = evaluate(node[1]);
    const Place place = place_of(node[0]);
    token_ = node[0].token;
    Value old;
    if (node.op == Operator::None) {
        value = convert(std::move(value), given, type);
    } else {
        old = load(place, type);
        value = convert(combine(node.op, old, type, value, given),
                        type.is_address() ? type : operating_type(node.op, type, given), type);
    }
    value = settled(std::move(value), type);
    store(place, type, value);
    return node.is(Node::Kind::AssignAfter) ? old : value;
}

Value Walker::conditional(const Node& node) {
    const Value condition = evaluate(node[0]);
    const auto arm = [&](std::size_t child) {
        return [&, child] { return settled(evaluate_as(node[child], *node.type), *node.type); };
    };
    Value result;
    if (node[0].type->is_scalar()) {
        result = branch(test_of(condition, *node[0].type), arm(1), arm(2));
    } else {
        // A vector picks from both arms, so either or both may be evaluated.
        std::array<Value, 2> values;
        for (std::size_t side = 0; side < 2; ++side) {
            const auto follow = [&] {
                values[side] = arm(side + 1)();
                return Value{};
            };
            branch({}, follow, [] { return Value{}; });
        }
        result = either(values[0], {other_reasons}, values[1], {other_reasons});
    }
    return result;
}

} // namespace clmulti::detail
