// Integers as sums of terms, in which the analysis follows a kernel's arithmetic.
#pragma once

#include "program/analyse/registers.hpp"
#include "program/parse/types.hpp"

namespace clmulti::detail {

/// An *atom* is a quantity that differs within a launch, such as an id, and is not split further.
using AtomId = std::uint32_t;
inline constexpr AtomId no_atom = 0;

/// A coefficient, times up to three registers, times an atom.
struct Term {
    AtomId atom = no_atom;
    /// In falling order, with zero_register for none.
    std::array<Register, 3> factors{};
    std::int64_t coefficient = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Term&, const Term&) = default;
};

/// In order, and with no two terms that differ only in their coefficients.
using Sum = std::vector<Term>;

/// A value of an integer type. Its sum is computed without wrapping, and so equals the value only
/// up to a multiple of the size of the type's range.
struct Integer {
    Sum sum{};
    /// If this register is unknown, the sum says nothing about the value.
    Register doubt = zero_register;
    /// The sum equals the value.
    bool is_exact = false;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Integer&, const Integer&) = default;
};

/// A sum whose terms all have atoms, by its number. Part 0 is the empty sum.
using PartId = std::uint32_t;

/// Something known to hold where a piece of code runs: a part lies within limits, and is not
/// `hole`. With part 0 it is about the launch as a whole.
struct Fact {
    PartId part = 0;
    Limits limits{};
    Register hole = unknown_register;
    /// It is just what a test asked, rather than something that follows from it.
    bool is_exact = false;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Fact&, const Fact&) = default;
};

using Facts = std::vector<Fact>;

/// The code is reached for reasons that the other facts do not give.
inline constexpr Fact other_reasons{};
inline constexpr Fact impossible{.limits = {one_register}, .is_exact = true};

inline bool is_impossible(const Facts& facts) {
    return std::ranges::find(facts, impossible) != facts.end();
}

/// Adds to the facts, of which only so many are kept.
void append(Facts& facts, std::span<const Fact> more);

struct Atom {
    enum class Kind : std::uint8_t {
        /// Nothing is known but `limits`.
        Opaque,
        GlobalId,
        GroupId,
        LocalId,
        /// How often a loop has run, inside a loop whose every round is sure to be made.
        Round,
        /// `operation` of the two operands, which are of `type`.
        Result,
        /// The sum of one operand or the other, according to which facts hold.
        Choice
    };

    Kind kind = Kind::Opaque;
    Limits limits{};
    unsigned dimension = 0;
    Operation operation{};
    /// Null for a product, whose operands need not be exact.
    const Type* type = nullptr;
    std::array<Integer, 2> operands{};
    std::array<Facts, 2> when{};
    /// See Pattern::is_vague.
    bool is_vague = false;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Atom&, const Atom&) = default;
};

/// The atoms, parts and registers of one kernel, and the budget that keeps its analysis linear.
class Algebra {
public:
    explicit Algebra(std::size_t budget) : budget_(budget) {}

    Registers registers;

    /// Throws Unclear once several times the budget is spent.
    void spend(std::size_t steps);
    /// Half of the budget is spent, or all of it: time to settle for less.
    bool is_tiring() const { return spent_ > budget_ / 2; }
    bool is_tired() const { return spent_ > budget_; }

    Atom& operator[](AtomId id) { return atoms_[id]; }
    /// One that is like no other.
    AtomId fresh(Atom atom);
    /// The same one for the same description.
    AtomId shared(const Atom& atom);
    bool is_vague(const Sum& sum) const;

    PartId part_of(const Sum& sum);
    const Sum& part(PartId id) const { return parts_[id]; }
    /// The atom that the part consists of, or no_atom.
    AtomId atom_in(PartId id) const;

    static Sum constant(std::int64_t value);
    static Sum of_atom(AtomId atom) { return {{atom, {}, 1}}; }
    Sum of_register(Register index);
    /// `a + scale * b`.
    Sum add(const Sum& a, const Sum& b, std::int64_t scale = 1);
    /// One of them has no atoms.
    Sum multiply(const Sum& a, const Sum& b);
    /// The value of a sum, with each of its atoms taken as 1.
    Register register_for(std::span<const Term> sum);

private:
    Term product(const Term& a, const Term& b);
    Sum ordered(Sum terms);

    std::size_t budget_;
    std::size_t spent_ = 0;
    std::deque<Atom> atoms_{Atom{}};
    std::map<Atom, AtomId> atom_ids_;
    std::deque<Sum> parts_{Sum{}};
    std::map<Sum, PartId> part_ids_{{Sum{}, 0}};
};

inline bool has_atoms(const Sum& sum) { return !sum.empty() && sum.back().atom != no_atom; }
std::optional<std::int64_t> constant_in(const Sum& sum);
/// Removes the constant term, unless it is huge, and returns it.
std::int64_t take_constant(Sum& sum);
/// The atom that the sum consists of, or no_atom.
AtomId lone_atom(const Sum& sum);
/// The terms with that atom, and the others.
std::pair<Sum, Sum> split_by(const Sum& sum, AtomId atom);

} // namespace clmulti::detail
