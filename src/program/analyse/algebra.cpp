#include "program/analyse/algebra.hpp"

#include "program/preprocess/tokens.hpp"

namespace clmulti::detail {

void append(Facts& facts, std::span<const Fact> more) {
    constexpr std::size_t most_facts = 64;
    for (const Fact& fact : more) {
        const Fact& kept = facts.size() < most_facts || fact == impossible ? fact : other_reasons;
        if (facts.empty() || facts.back() != kept) {
            facts.push_back(kept);
        }
    }
}

std::optional<std::int64_t> constant_in(const Sum& sum) {
    if (sum.empty()) {
        return 0;
    }
    const bool is_constant =
        sum.size() == 1 && sum[0].atom == no_atom && sum[0].factors[0] == zero_register;
    return is_constant ? std::optional(sum[0].coefficient) : std::nullopt;
}

std::int64_t take_constant(Sum& sum) {
    constexpr std::int64_t huge = std::int64_t{1} << 48;
    const std::int64_t value = sum.empty() ? 0 : constant_in({sum.front()}).value_or(0);
    if (value == 0 || std::abs(value) >= huge) {
        return 0;
    }
    sum.erase(sum.begin());
    return value;
}

AtomId lone_atom(const Sum& sum) {
    return sum.size() == 1 && sum[0] == Term{sum[0].atom, {}, 1} ? sum[0].atom : no_atom;
}

std::pair<Sum, Sum> split_by(const Sum& sum, AtomId atom) {
    std::pair<Sum, Sum> parts;
    for (const Term& term : sum) {
        (term.atom == atom ? parts.first : parts.second).push_back(term);
    }
    return parts;
}

void Algebra::spend(std::size_t steps) {
    spent_ += steps;
    if (spent_ > 4 * budget_) {
        throw Unclear("it takes too long to follow");
    }
}

AtomId Algebra::fresh(Atom atom) {
    spend(4);
    atom.is_vague |= is_vague(atom.operands[0].sum) || is_vague(atom.operands[1].sum);
    atoms_.push_back(std::move(atom));
    return static_cast<AtomId>(atoms_.size() - 1);
}

AtomId Algebra::shared(const Atom& atom) {
    AtomId& id = atom_ids_[atom];
    return id = id == no_atom ? fresh(atom) : id;
}

bool Algebra::is_vague(const Sum& sum) const {
    return std::ranges::any_of(sum, [&](const Term& term) { return atoms_[term.atom].is_vague; });
}

PartId Algebra::part_of(const Sum& sum) {
    const auto [entry, is_new] = part_ids_.try_emplace(sum, static_cast<PartId>(parts_.size()));
    if (is_new) {
        parts_.push_back(sum);
    }
    return entry->second;
}

AtomId Algebra::atom_in(PartId id) const { return lone_atom(parts_[id]); }

Sum Algebra::constant(std::int64_t value) { return value == 0 ? Sum{} : Sum{{no_atom, {}, value}}; }

Sum Algebra::of_register(Register index) {
    const std::optional<std::int64_t> value = registers.value_of(index);
    if (value == unknown_value) {
        return {{no_atom, {registers.fresh_unknown()}, 1}};
    }
    return value ? constant(*value) : Sum{{no_atom, {index}, 1}};
}

Term Algebra::product(const Term& a, const Term& b) {
    Term result{std::max(a.atom, b.atom), {}, multiply_add(0, a.coefficient, b.coefficient)};
    if (result.coefficient == unknown_value) {
        return {result.atom, {registers.fresh_unknown()}, 1};
    }
    std::array<Register, 6> all{};
    std::ranges::merge(a.factors, b.factors, all.begin(), std::greater<>());
    for (std::size_t f = all.size() - 1; f >= result.factors.size(); --f) {
        if (all[f] != zero_register) {
            all[f - 1] = registers.multiply_add(zero_register, all[f - 1], all[f]);
        }
    }
    std::copy_n(all.begin(), result.factors.size(), result.factors.begin());
    std::ranges::sort(result.factors, std::greater<>());
    return result;
}

Sum Algebra::ordered(Sum terms) {
    spend(terms.size() / 4);
    std::ranges::sort(terms);
    Sum result;
    for (const Term& term : terms) {
        if (result.empty() || result.back().atom != term.atom ||
            result.back().factors != term.factors) {
            result.push_back(term);
            continue;
        }
        Term& like = result.back();
        like.coefficient = multiply_add(like.coefficient, 1, term.coefficient);
        if (like.coefficient == unknown_value) {
            like = {like.atom, {registers.fresh_unknown()}, 1};
        } else if (like.coefficient == 0) {
            result.pop_back();
        }
    }
    std::ranges::sort(result);
    return result;
}

Sum Algebra::add(const Sum& a, const Sum& b, std::int64_t scale) {
    Sum terms = a;
    for (const Term& term : scale == 0 ? Sum{} : b) {
        terms.push_back(product(term, {no_atom, {}, scale}));
    }
    return ordered(std::move(terms));
}

Sum Algebra::multiply(const Sum& a, const Sum& b) {
    Sum terms;
    for (const Term& x : a) {
        for (const Term& y : b) {
            terms.push_back(product(x, y));
        }
    }
    return ordered(std::move(terms));
}

Register Algebra::register_for(std::span<const Term> sum) {
    spend(sum.size());
    Register total = zero_register;
    for (const Term& term : sum) {
        Register factors = one_register;
        for (const Register factor : term.factors) {
            if (factor != zero_register) {
                factors = registers.multiply_add(zero_register, factors, factor);
            }
        }
        total = registers.multiply_add(total, registers.constant(term.coefficient), factors);
    }
    return total;
}

} // namespace clmulti::detail
