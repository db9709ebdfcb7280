#include "program/analyse/integers.hpp"

namespace clmulti::detail {
namespace {

constexpr std::size_t most_terms = 32;

std::int64_t wrapped(std::int64_t value, const Type& type) {
    if (type.size == 8 || !type.is(Type::Kind::Integer)) {
        return value;
    }
    const auto unused = static_cast<int>(64 - 8 * type.size);
    const auto high = static_cast<std::uint64_t>(value) << unused;
    return type.is_signed ? static_cast<std::int64_t>(high) >> unused
                          : static_cast<std::int64_t>(high >> unused);
}

Operation operation_of(Operator op) {
    switch (op) {
    case Operator::Divide:
        return Operation::Divide;
    case Operator::Remainder:
        return Operation::Remainder;
    case Operator::And:
        return Operation::And;
    case Operator::Or:
        return Operation::Or;
    default:
        return Operation::Xor;
    }
}

} // namespace

Test Test::with(const Test& second) const {
    Test both{yes, is_impossible(no) ? second.no : no};
    append(both.yes, second.yes);
    if (!is_impossible(no) && !is_impossible(second.no)) {
        both.no = {other_reasons};
    }
    return both;
}

Integer Integers::constant(std::int64_t value, const Type& type) {
    value = wrapped(value, type);
    return value == unknown_value
               ? opaque(type)
               : Integer{Algebra::constant(value), zero_register, holds(type, value)};
}

Integer Integers::within(Limits limits) {
    return {Algebra::of_atom(algebra_.fresh({.limits = limits, .is_vague = true})), zero_register,
            true};
}

Integer Integers::opaque(const Type& type) {
    // A bool in memory may hold any byte.
    const std::int64_t greatest = type.is(Type::Kind::Bool) ? 255 : greatest_of(type);
    return within({registers_.constant(least_of(type)),
                   type.size == 8 ? unknown_register : registers_.constant(greatest)});
}

Integer Integers::of_register(Register index, Register doubt) {
    return {algebra_.of_register(index), doubt, true};
}

Integer Integers::argument(std::uint64_t byte, const Type& type) {
    return of_register(registers_.make(Opcode::Argument,
                                       registers_.constant(static_cast<std::int64_t>(byte)),
                                       registers_.constant(static_cast<std::int64_t>(type.size)),
                                       type.is_signed ? one_register : zero_register));
}

Integer Integers::work_item(WorkItemQuery query, std::optional<std::int64_t> dimension) {
    if (query == WorkItemQuery::Dimensions) {
        return of_register(registers_.make(Opcode::Dimensions, zero_register));
    }
    if (query == WorkItemQuery::GlobalLinearId || query == WorkItemQuery::LocalLinearId) {
        const bool is_global = query == WorkItemQuery::GlobalLinearId;
        Integer linear;
        for (std::int64_t d = 2; d >= 0; --d) {
            const auto size = is_global ? WorkItemQuery::GlobalSize : WorkItemQuery::LocalSize;
            const auto id = is_global ? WorkItemQuery::GlobalId : WorkItemQuery::LocalId;
            linear = add(multiply(linear, work_item(size, d)), work_item(id, d));
            linear = add(linear, work_item(WorkItemQuery::GlobalOffset, d), is_global ? -1 : 0);
        }
        return linear;
    }
    if (!dimension || *dimension < 0 || *dimension > 2) {
        return opaque(*Types::integer(8, false));
    }
    const auto d = static_cast<unsigned>(*dimension);
    const auto input = [&](Opcode opcode, Register group = zero_register) {
        return registers_.make(opcode, registers_.constant(d), group);
    };
    const Register size = input(Opcode::GlobalSize);
    const Register local = local_size_
                               ? registers_.constant(static_cast<std::int64_t>((*local_size_)[d]))
                               : input(Opcode::LocalSize);
    const Register groups = registers_.apply(Operation::Divide, {size, size}, {local, local}).low;
    const auto id = [&](Atom::Kind kind, Limits limits) {
        const AtomId atom = algebra_.shared({.kind = kind, .limits = limits, .dimension = d});
        return Integer{Algebra::of_atom(atom), zero_register, true};
    };
    switch (query) {
    case WorkItemQuery::GlobalId:
        return id(Atom::Kind::GlobalId, {input(Opcode::FirstId), input(Opcode::LastId)});
    case WorkItemQuery::GroupId:
        return id(Atom::Kind::GroupId,
                  {input(Opcode::FirstGroup, local), input(Opcode::LastGroup, local)});
    case WorkItemQuery::LocalId:
        return id(Atom::Kind::LocalId, {zero_register, registers_.subtract(local, one_register)});
    case WorkItemQuery::GlobalOffset:
        return of_register(input(Opcode::GlobalOffset));
    case WorkItemQuery::GlobalSize:
        return of_register(size);
    case WorkItemQuery::Groups:
        return of_register(groups);
    default:
        return of_register(local);
    }
}

Integer Integers::exact(const Integer& value, const Type& type) {
    if (value.is_exact && value.doubt != unknown_register) {
        return value;
    }
    if (const auto known = sure_constant(value)) {
        const Integer result = constant(*known, type);
        return result.is_exact ? result : opaque(type);
    }
    if (algebra_.is_tired()) {
        return opaque(type);
    }
    // A constant moves into the limits, so that `i - 1` and `i + 1` share the bounds of `i`.
    Sum varying = value.sum;
    const std::int64_t shift = type.size < 8 ? take_constant(varying) : 0;
    const Register doubt = registers_.add(
        value.doubt, registers_.check(Bounds(algebra_, facts_).of(varying), least_of(type) - shift,
                                      greatest_of(type) - shift));
    return doubt == unknown_register ? opaque(type) : Integer{value.sum, doubt, true};
}

Integer Integers::convert(const Integer& value, const Type& from, const Type& to) {
    if (from.size == to.size && from.is_signed == to.is_signed) {
        return value;
    }
    Integer result = to.size > from.size ? exact(value, from) : value;
    if (const auto known = sure_constant(result)) {
        return constant(*known, to);
    }
    result.is_exact = to.size > from.size && (to.is_signed || !from.is_signed);
    return result;
}

Register Integers::either_doubt(const Integer& a, const Integer& b) {
    return a.doubt == b.doubt ? a.doubt : registers_.add(a.doubt, b.doubt);
}

Integer Integers::limited(Integer value) {
    return value.sum.size() > most_terms || value.doubt == unknown_register ? doubtful()
                                                                            : std::move(value);
}

Integer Integers::add(const Integer& a, const Integer& b, std::int64_t scale) {
    return limited({algebra_.add(a.sum, b.sum, scale), either_doubt(a, b)});
}

Integer Integers::multiply(const Integer& a, const Integer& b) {
    if (!has_atoms(a.sum) || !has_atoms(b.sum)) {
        return limited({algebra_.multiply(a.sum, b.sum), either_doubt(a, b)});
    }
    const AtomId product = algebra_.shared({.kind = Atom::Kind::Result,
                                            .operation = Operation::Multiply,
                                            .operands = {Integer{a.sum}, Integer{b.sum}}});
    return limited({Algebra::of_atom(product), either_doubt(a, b)});
}

Integer Integers::apply(Operation operation, Integer a, Integer b, const Type& type) {
    for (Integer* operand : {&a, &b}) {
        *operand = has_atoms(operand->sum) ? *operand : exact(*operand, type);
    }
    if (!has_atoms(a.sum) && !has_atoms(b.sum)) {
        const Register x = algebra_.register_for(a.sum);
        const Register y = algebra_.register_for(b.sum);
        // An unknown operand can give a range, whose ends are not the result.
        const Register known = registers_.check({x, y});
        return of_register(registers_.add(registers_.apply(operation, {x, x}, {y, y}).low, known),
                           either_doubt(a, b));
    }
    const Atom atom{
        .kind = Atom::Kind::Result, .operation = operation, .type = &type, .operands = {a, b}};
    // Equal sums in doubt may be different values.
    const bool is_sure = either_doubt(a, b) == zero_register;
    return {Algebra::of_atom(is_sure ? algebra_.shared(atom) : algebra_.fresh(atom)), zero_register,
            true};
}

Integer Integers::calculate(Operator op, const Integer& a, const Integer& b, const Type& type) {
    switch (op) {
    case Operator::Add:
        return add(a, b);
    case Operator::Subtract:
        return add(a, b, -1);
    case Operator::Multiply:
        return multiply(a, b);
    case Operator::ShiftLeft:
    case Operator::ShiftRight: {
        // OpenCL C uses only the low bits of a count.
        const Integer mask = constant(static_cast<std::int64_t>(8 * type.size - 1), type);
        const Integer count = apply(Operation::And, b, mask, type);
        if (op == Operator::ShiftRight) {
            return apply(Operation::ShiftRight, a, count, type);
        }
        return multiply(a, apply(Operation::ShiftLeft, constant(1, type), count, type));
    }
    default:
        return apply(operation_of(op), a, b, type);
    }
}

Integer Integers::complement(const Integer& value, const Type& type) {
    return add(constant(-1, type), value, -1);
}

Test Integers::compare(Operator op, const Integer& a, const Integer& b, const Type& type) {
    if (algebra_.is_tired()) {
        return {};
    }
    const Integer difference = add(exact(a, type), exact(b, type), -1);
    if (difference.doubt == unknown_register) {
        return {};
    }
    Bounds bounds(algebra_, facts_);
    // That `sign * difference >= least`.
    const auto facts = [&](std::int64_t sign, std::int64_t least) {
        return bounds.not_negative(algebra_.add(Algebra::constant(-least), difference.sum, sign),
                                   difference.doubt);
    };
    if (op == Operator::Equal || op == Operator::NotEqual) {
        Test equal{facts(1, 0), bounds.not_zero(difference.sum, difference.doubt)};
        append(equal.yes, facts(-1, 0));
        return op == Operator::Equal ? equal : equal.negated();
    }
    const std::int64_t sign = op == Operator::Greater || op == Operator::GreaterOrEqual ? 1 : -1;
    const std::int64_t least = op == Operator::Greater || op == Operator::Less ? 1 : 0;
    return {facts(sign, least), facts(-sign, 1 - least)};
}

Test Integers::is_not_zero(const Integer& value, const Type& type) {
    const Atom& atom = algebra_[lone_atom(value.sum)];
    if (atom.kind == Atom::Kind::Choice && value.doubt == zero_register) {
        const auto first = constant_in(atom.operands[0].sum);
        const auto second = constant_in(atom.operands[1].sum);
        if (first && second && std::min(*first, *second) == 0 && std::max(*first, *second) == 1) {
            const Test test{atom.when[0], atom.when[1]};
            return *first == 1 ? test : test.negated();
        }
    }
    return compare(Operator::NotEqual, value, constant(0, type), type);
}

Integer Integers::truth_of(const Test& test) {
    const Type& type = *Types::int_type();
    if (is_impossible(test.yes) || is_impossible(test.no)) {
        return constant(is_impossible(test.yes) ? 0 : 1, type);
    }
    return choose(constant(1, type), test.yes, constant(0, type), test.no);
}

Integer Integers::choose(const Integer& a, const Facts& when_a, const Integer& b,
                         const Facts& when_b) {
    const Register doubt = either_doubt(a, b);
    if (a.sum == b.sum || doubt == unknown_register) {
        return limited({a.sum, doubt, a.is_exact && b.is_exact});
    }
    // Terms that both have stay outside the choice, unless its facts say more about them.
    std::vector<AtomId> tested;
    for (const Facts* facts : {&when_a, &when_b}) {
        algebra_.spend(facts->size());
        for (const Fact& fact : *facts) {
            for (const Term& term : algebra_.part(fact.part)) {
                tested.push_back(term.atom);
            }
        }
    }
    Sum common;
    std::ranges::set_intersection(a.sum, b.sum, std::back_inserter(common));
    std::erase_if(common, [&](const Term& term) {
        return std::ranges::find(tested, term.atom) != tested.end();
    });
    const AtomId choice = algebra_.fresh({.kind = Atom::Kind::Choice,
                                          .operands = {Integer{algebra_.add(a.sum, common, -1)},
                                                       Integer{algebra_.add(b.sum, common, -1)}},
                                          .when = {when_a, when_b}});
    return limited(
        {algebra_.add(common, Algebra::of_atom(choice)), doubt, a.is_exact && b.is_exact});
}

} // namespace clmulti::detail
