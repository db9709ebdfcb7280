// The limits of sums where some facts hold.
#pragma once

#include "program/analyse/algebra.hpp"

namespace clmulti::detail {

/// A sum as what is the same for a whole launch, and the ways in which the rest varies.
struct Spread {
    struct Way {
        Sweep sweep;
        /// What it sweeps over; 0 for something that no fact is about.
        PartId part = 0;
    };

    Sum fixed{};
    std::vector<Way> ways{};
    /// Multiplies all the ways. With it set aside, an index and its address share their limits.
    std::int64_t scale = 1;
};

class Bounds {
public:
    /// `facts` must outlive this object, unchanged.
    Bounds(Algebra& algebra, const Facts& facts, unsigned depth = 0)
        : algebra_(algebra), registers_(algebra.registers), facts_(facts), depth_(depth) {}

    Spread spread_of(Sum sum);
    /// With `start` added.
    Limits of(const Spread& spread, Register start = zero_register);
    Limits of(const Sum& sum, Register start = zero_register) { return of(spread_of(sum), start); }
    Limits of_part(PartId part);
    /// Those of the value itself, which are the type's if the sum may wrap.
    Limits of_value(const Integer& value, const Type& type);

    /// A register that is negative if some of these facts cannot hold together with the others.
    Register liveness(std::span<const Fact> some);

    /// What follows from `sum >= 0`, or from `sum != 0`, unless `doubt` is unknown.
    Facts not_negative(const Sum& sum, Register doubt);
    Facts not_zero(const Sum& sum, Register doubt);

private:
    /// A sum as `scale * part + fixed`.
    struct Normal {
        PartId part = 0;
        std::int64_t scale = 1;
        Sum fixed{};
    };

    Normal normalised(const Sum& sum);
    Fact bound_on(PartId part, Register scale, Register rest, bool is_exact);
    void take_part(Sum& sum, PartId part, Spread& spread);
    void take_rounded(Sum& sum, Spread& spread);
    void take_atoms(const Sum& sum, Spread& spread);
    Limits of_atom(AtomId id);
    Limits of_choice(const Atom& atom);

    Algebra& algebra_;
    Registers& registers_;
    const Facts& facts_;
    unsigned depth_;
    std::map<PartId, Limits> known_;
};

} // namespace clmulti::detail
