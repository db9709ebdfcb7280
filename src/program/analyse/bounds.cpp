#include "program/analyse/bounds.hpp"

#include <numeric>
#include <utility>

namespace clmulti::detail {
namespace {

/// How far atoms are followed into their operands.
constexpr unsigned deepest_atom = 8;

/// The term without an atom that turns `divisor` into `term`.
std::optional<Term> quotient_of(const Term& term, const Term& divisor) {
    if (term.atom != divisor.atom || term.coefficient % divisor.coefficient != 0) {
        return std::nullopt;
    }
    Term quotient{no_atom, term.factors, term.coefficient / divisor.coefficient};
    for (const Register factor : divisor.factors) {
        auto* found = std::ranges::find(quotient.factors, factor);
        if (found == quotient.factors.end()) {
            return std::nullopt;
        }
        *found = zero_register;
    }
    std::ranges::sort(quotient.factors, std::greater<>());
    return quotient;
}

/// Of the terms that have atoms.
std::int64_t common_factor(const Sum& sum) {
    std::int64_t factor = 0;
    for (const Term& term : sum) {
        factor = std::gcd(factor, term.atom == no_atom ? 0 : term.coefficient);
    }
    return std::max<std::int64_t>(factor, 1);
}

} // namespace

/// Where a fact is about several atoms together, as in `if (group * 64 + lane < n)`, and the sum
/// holds a multiple of them, they vary as one.
void Bounds::take_part(Sum& sum, PartId part, Spread& spread) {
    const Sum& terms = algebra_.part(part);
    for (const Term& term : sum) {
        const std::optional<Term> scale = quotient_of(term, terms.front());
        if (!scale) {
            continue;
        }
        const Sum multiple = algebra_.multiply(terms, {*scale});
        if (std::ranges::includes(sum, multiple)) {
            spread.ways.push_back({{algebra_.register_for({&*scale, 1}), of_part(part)}, part});
            sum = algebra_.add(sum, multiple, -1);
            return;
        }
    }
}

/// In `2 * i - i % n` the two terms rise together. With `i` written as its remainder plus a
/// multiple of `n`, they vary apart. The same goes for `&`.
void Bounds::take_rounded(Sum& sum, Spread& spread) {
    for (const Term& term : Sum(sum)) {
        const Atom& atom = algebra_[term.atom];
        const bool is_mask = atom.operation == Operation::And;
        if (atom.kind != Atom::Kind::Result || term.coefficient > 0 ||
            (!is_mask && atom.operation != Operation::Remainder)) {
            continue;
        }
        const auto& [whole, by] = atom.operands;
        auto [own, others] = split_by(sum, lone_atom(whole.sum));
        if (lone_atom(whole.sum) == no_atom || own.size() != 1 || own[0].coefficient < 0) {
            continue;
        }
        const Limits raw = of(whole.sum, whole.doubt);
        const Register doubt = registers_.check(raw, least_of(*atom.type), greatest_of(*atom.type));
        const Limits x{registers_.add(raw.low, doubt), registers_.add(raw.high, doubt)};
        const Limits n = of_value(by, *atom.type);
        const Register minus_one = registers_.constant(-1);
        const Limits rounded = is_mask
                                   ? registers_.apply(Operation::And, x,
                                                      {registers_.subtract(minus_one, n.high),
                                                       registers_.subtract(minus_one, n.low)})
                                   : registers_.apply(Operation::Multiply,
                                                      registers_.apply(Operation::Divide, x, n), n);
        spread.ways.push_back(
            {{algebra_.register_for(own),
              {registers_.add(rounded.low, doubt), registers_.add(rounded.high, doubt)}}});
        own[0].atom = term.atom;
        sum = algebra_.add(others, own);
    }
}

void Bounds::take_atoms(const Sum& sum, Spread& spread) {
    for (auto first = sum.begin(); first != sum.end();) {
        const auto last = std::ranges::upper_bound(sum, first->atom, {}, &Term::atom);
        if (first->atom == no_atom) {
            spread.fixed.assign(first, last);
        } else {
            const PartId part = algebra_.part_of(Algebra::of_atom(first->atom));
            spread.ways.push_back({{algebra_.register_for({first, last}), of_part(part)}, part});
        }
        first = last;
    }
}

Spread Bounds::spread_of(Sum sum) {
    Spread spread{.scale = common_factor(sum)};
    for (Term& term : sum) {
        term.coefficient /= term.atom == no_atom ? 1 : spread.scale;
    }
    algebra_.spend(1 + facts_.size() / 4);
    for (auto fact = facts_.rbegin(); fact != facts_.rend() && has_atoms(sum); ++fact) {
        if (fact->part != 0 && algebra_.atom_in(fact->part) == no_atom) {
            take_part(sum, fact->part, spread);
        }
    }
    if (depth_ == 0) {
        take_rounded(sum, spread);
    }
    take_atoms(sum, spread);
    return spread;
}

Limits Bounds::of(const Spread& spread, Register start) {
    start = registers_.add(start, algebra_.register_for(spread.fixed));
    Limits limits{zero_register, zero_register};
    for (const Spread::Way& way : spread.ways) {
        limits = registers_.add(limits, way.sweep);
    }
    return registers_.add({start, start}, Sweep{registers_.constant(spread.scale), limits});
}

Limits Bounds::of_part(PartId part) {
    if (const auto found = known_.find(part); found != known_.end()) {
        return found->second;
    }
    algebra_.spend(1 + facts_.size() / 8);
    Limits limits;
    if (const AtomId atom = algebra_.atom_in(part); atom != no_atom) {
        limits = of_atom(atom);
    } else {
        Spread spread;
        take_atoms(algebra_.part(part), spread);
        limits = of(spread);
    }
    for (const Fact& fact : facts_) {
        if (fact.part == part) {
            limits = {registers_.make(Opcode::Greatest, limits.low, fact.limits.low),
                      registers_.make(Opcode::Least, limits.high, fact.limits.high)};
        }
    }
    for (const Fact& fact : facts_) {
        if (fact.part == part && fact.hole != unknown_register) {
            limits = {
                registers_.make(Opcode::Skip, limits.low, fact.hole, one_register),
                registers_.make(Opcode::Skip, limits.high, fact.hole, registers_.constant(-1))};
        }
    }
    return known_[part] = limits;
}

Limits Bounds::of_value(const Integer& value, const Type& type) {
    const Limits raw = of(value.sum, value.doubt);
    if (value.is_exact && value.doubt == zero_register && depth_ < deepest_atom) {
        return raw;
    }
    const Register least = registers_.constant(least_of(type));
    const Register greatest = registers_.constant(greatest_of(type));
    return {registers_.make(Opcode::FitLow, raw.low, raw.high, least, greatest),
            registers_.make(Opcode::FitHigh, raw.low, raw.high, least, greatest)};
}

Limits Bounds::of_atom(AtomId id) {
    const Atom& atom = algebra_[id];
    const bool has_operands = atom.kind == Atom::Kind::Result || atom.kind == Atom::Kind::Choice;
    if (!has_operands || depth_ >= deepest_atom || algebra_.is_tired()) {
        return atom.limits;
    }
    if (atom.kind == Atom::Kind::Choice) {
        return of_choice(atom);
    }
    ++depth_;
    const auto of_operand = [&](const Integer& operand) {
        return atom.type == nullptr ? of(operand.sum) : of_value(operand, *atom.type);
    };
    const Limits a = of_operand(atom.operands[0]);
    const Limits b = of_operand(atom.operands[1]);
    --depth_;
    return registers_.apply(atom.operation, a, b);
}

Limits Bounds::of_choice(const Atom& atom) {
    std::array<Limits, 2> limits;
    std::array<Register, 2> live{};
    for (std::size_t side = 0; side < 2; ++side) {
        Facts facts = facts_;
        append(facts, atom.when[side]);
        Bounds inside(algebra_, facts, depth_ + 2);
        limits[side] = inside.of(atom.operands[side].sum);
        live[side] = inside.liveness(atom.when[side]);
    }
    return {registers_.make(Opcode::EitherLow, limits[0].low, live[0], limits[1].low, live[1]),
            registers_.make(Opcode::EitherHigh, limits[0].high, live[0], limits[1].high, live[1])};
}

Register Bounds::liveness(std::span<const Fact> some) {
    Register live = unknown_register;
    std::vector<PartId> seen;
    for (const Fact& fact : some) {
        if (fact.is_exact && std::ranges::find(seen, fact.part) == seen.end() &&
            !algebra_.is_vague(algebra_.part(fact.part))) {
            seen.push_back(fact.part);
            const Limits limits = of_part(fact.part);
            live =
                registers_.make(Opcode::Least, live, registers_.subtract(limits.high, limits.low));
        }
    }
    return live;
}

Bounds::Normal Bounds::normalised(const Sum& sum) {
    auto [fixed, varying] = split_by(sum, no_atom);
    const bool falls = !varying.empty() && varying.front().coefficient < 0;
    const std::int64_t scale = common_factor(varying) * (falls ? -1 : 1);
    for (Term& term : varying) {
        term.coefficient /= scale;
    }
    return {algebra_.part_of(varying), scale, std::move(fixed)};
}

/// From `scale * part + rest >= 0`.
Fact Bounds::bound_on(PartId part, Register scale, Register rest, bool is_exact) {
    const Limits limits{registers_.make(Opcode::AtLeast, scale, rest),
                        registers_.make(Opcode::AtMost, scale, rest)};
    return limits == Limits{} ? other_reasons : Fact{part, limits, unknown_register, is_exact};
}

Facts Bounds::not_negative(const Sum& sum, Register doubt) {
    if (const auto value = constant_in(sum); value && doubt == zero_register) {
        return *value >= 0 ? Facts{} : Facts{impossible};
    }
    const Normal normal = normalised(sum);
    Facts facts{bound_on(normal.part, registers_.constant(normal.scale),
                         registers_.add(algebra_.register_for(normal.fixed), doubt), true)};
    if (normal.part == 0 || algebra_.atom_in(normal.part) != no_atom) {
        return facts;
    }
    // Each atom alone is bounded too, by the most that the others can be.
    AtomId done = no_atom;
    for (const Term& term : algebra_.part(normal.part)) {
        if (std::exchange(done, term.atom) != term.atom) {
            const auto [own, others] = split_by(sum, term.atom);
            facts.push_back(bound_on(algebra_.part_of(Algebra::of_atom(term.atom)),
                                     algebra_.register_for(own), of(others, doubt).high, false));
        }
    }
    return facts;
}

Facts Bounds::not_zero(const Sum& sum, Register doubt) {
    if (const auto value = constant_in(sum); value && doubt == zero_register) {
        return *value != 0 ? Facts{} : Facts{impossible};
    }
    const Normal normal = normalised(sum);
    const Register hole = registers_.multiply_add(doubt, registers_.constant(-normal.scale),
                                                  algebra_.register_for(normal.fixed));
    const bool is_known = std::abs(normal.scale) == 1 && hole != unknown_register;
    return {is_known ? Fact{normal.part, {}, hole, true} : other_reasons};
}

} // namespace clmulti::detail
