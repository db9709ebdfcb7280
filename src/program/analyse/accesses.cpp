#include "program/analyse/accesses.hpp"

#include <set>

namespace clmulti::detail {
namespace {

/// For one parameter and direction. More would make a launch slow to check.
constexpr std::size_t most_accesses = 256;

/// Joins those that meet, and then the nearest until few are left.
std::vector<NearBytes> joined_pieces(std::vector<NearBytes> pieces) {
    std::ranges::sort(pieces, {}, &NearBytes::begin);
    for (std::int64_t gap = 0;; gap = 2 * gap + 1) {
        std::vector<NearBytes> joined{pieces.front()};
        for (const NearBytes& piece : pieces) {
            NearBytes& last = joined.back();
            if (piece.begin > last.end + gap) {
                joined.push_back(piece);
            } else {
                last.end = std::max(last.end, piece.end);
                last.last_stored = std::max(last.last_stored, piece.last_stored);
            }
        }
        pieces = std::move(joined);
        if (pieces.size() <= Footprint::most_regions) {
            return pieces;
        }
    }
}

void mark_covered_reads(std::span<AccessFormula> accesses) {
    std::map<std::pair<std::uint16_t, Pattern>, std::vector<NearBytes>> written;
    for (AccessFormula& access : accesses) {
        std::vector<NearBytes>& pieces = written[{access.parameter, access.pattern}];
        if (access.writes) {
            pieces.push_back(access.piece);
        } else {
            access.is_covered = std::ranges::any_of(pieces, [&](const NearBytes& piece) {
                return piece.begin <= access.piece.begin && piece.end >= access.piece.end;
            });
        }
    }
}

} // namespace

/// `p = c ? row : column; p[i]` is two accesses, each with a shape of its own.
bool Accesses::splits(const SourceAccess& touch, const Integer& address, const Facts& facts,
                      unsigned depth) {
    constexpr unsigned deepest_split = 2;
    const auto has_stride = [](const Integer& side) {
        return std::ranges::any_of(side.sum, [](const Term& term) {
            return term.factors[0] != zero_register && term.atom != no_atom;
        });
    };
    const auto is_wide = [&](const Term& term) {
        const Atom& atom = algebra_[term.atom];
        return atom.kind == Atom::Kind::Choice && std::ranges::any_of(atom.operands, has_stride);
    };
    const auto wide = std::ranges::find_if(address.sum, is_wide);
    if (wide == address.sum.end() || depth == deepest_split) {
        return false;
    }
    const Atom& choice = algebra_[wide->atom];
    auto [scale, others] = split_by(address.sum, wide->atom);
    for (Term& term : scale) {
        term.atom = no_atom;
    }
    for (std::size_t side = 0; side < 2; ++side) {
        Facts inside = facts;
        append(inside, choice.when[side]);
        const Sum sum = algebra_.add(others, algebra_.multiply(scale, choice.operands[side].sum));
        add(touch, {sum, address.doubt}, inside, depth + 1);
    }
    return true;
}

void Accesses::add(const SourceAccess& touch, const Integer& address, const Facts& facts,
                   unsigned depth) {
    Key key{touch.parameter, !touch.writes};
    Sum sum = address.sum;
    std::int64_t start = 0;
    if (!algebra_.is_tired()) {
        if (splits(touch, address, facts, depth)) {
            return;
        }
        start = take_constant(sum);
        Bounds bounds(algebra_, facts);
        const Spread spread = bounds.spread_of(sum);
        key.pattern = pattern_of(spread, address.doubt, touch.bytes, bounds, facts);
        key.pattern.is_vague = algebra_.is_vague(sum);
        if (key.pattern.address.low == unknown_register ||
            key.pattern.address.high == unknown_register) {
            key.pattern = {.live = key.pattern.live};
        } else {
            follow_items(sum, spread, bounds, key.claims);
            key.claims.certain = touch.writes && touch.stored > 0
                                     ? certainty_of(spread, bounds, facts)
                                     : unknown_register;
        }
    }
    groups_.try_emplace(key, Group{touch})
        .first->second.pieces.push_back(
            {start, start + touch.bytes, start, start + touch.stored - 1});
}

Pattern Accesses::pattern_of(const Spread& spread, Register doubt, std::int64_t bytes,
                             Bounds& bounds, const Facts& facts) {
    Pattern pattern{.live = bounds.liveness(facts), .address = bounds.of(spread, doubt)};
    const Register scale = registers_.constant(spread.scale);
    const bool may_have_gaps = std::ranges::any_of(spread.ways, [&](const Spread::Way& way) {
        const std::optional<std::int64_t> stride = registers_.value_of(way.sweep.stride);
        return !stride || *stride > bytes / spread.scale || *stride < -bytes / spread.scale;
    });
    for (const auto& [sweep, part] : spread.ways) {
        if (may_have_gaps && spread.ways.size() <= Pattern::most_sweeps) {
            pattern.sweeps[pattern.sweep_count++] = {
                registers_.multiply_add(zero_register, scale, sweep.stride), sweep.limits};
        }
    }
    for (const Spread::Way& way : spread.ways) {
        // Limits that cross are empty. The liveness has those of tests, and ids alone never cross.
        const auto is_about = [&](const Fact& fact) { return fact.part == way.part; };
        const bool is_id = algebra_[algebra_.atom_in(way.part)].kind == Atom::Kind::GlobalId;
        const bool is_tested = way.part != 0 && !algebra_.is_vague(algebra_.part(way.part)) &&
                               std::ranges::any_of(facts, [&](const Fact& fact) {
                                   return is_about(fact) && fact.is_exact;
                               });
        if (!is_tested && (!is_id || std::ranges::any_of(facts, is_about))) {
            const auto [low, high] = way.sweep.limits;
            pattern.live =
                registers_.make(Opcode::Least, pattern.live, registers_.subtract(high, low));
        }
    }
    return pattern;
}

/// An access reaches the corners of its limits if it, and every test on the way to it, depends only
/// on atoms that take all their values in all combinations.
Register Accesses::certainty_of(const Spread& spread, Bounds& bounds, const Facts& facts) {
    std::set<PartId> parts;
    std::set<PartId> with_hole;
    Register doubt = zero_register;
    const auto must_be_known = [&](Register limit) {
        doubt = registers_.add(doubt, registers_.check({limit, limit}));
    };
    for (const Fact& fact : facts) {
        const bool has_hole = fact.hole != unknown_register;
        if (!fact.is_exact || (has_hole && fact.part != 0 && !with_hole.insert(fact.part).second)) {
            return unknown_register;
        }
        for (const Register limit : {fact.limits.low, fact.limits.high, fact.hole}) {
            must_be_known(limit == unknown_register ? zero_register : limit);
        }
        parts.insert(fact.part);
    }
    parts.erase(0);
    for (const Spread::Way& way : spread.ways) {
        parts.insert(way.part);
    }
    std::array<std::set<bool>, 3> is_global;
    for (const PartId part : parts) {
        const Atom& atom = algebra_[algebra_.atom_in(part)];
        if (atom.kind < Atom::Kind::GlobalId || atom.kind > Atom::Kind::Round || atom.is_vague) {
            return unknown_register;
        }
        if (atom.kind != Atom::Kind::Round) {
            is_global[atom.dimension].insert(atom.kind == Atom::Kind::GlobalId);
        }
        must_be_known(atom.limits.low);
        must_be_known(atom.limits.high);
        const Limits limits = bounds.of_part(part);
        must_be_known(registers_.subtract(limits.high, limits.low));
    }
    const bool mixes = std::ranges::any_of(is_global, [](auto& kinds) { return kinds.size() > 1; });
    return mixes ? unknown_register : doubt;
}

/// `terms` are those with the dimension's group and local ids. They follow the work-items if a
/// group's stride is that of all its work-items together.
Sweep Accesses::by_groups(unsigned dimension, const Sum& terms, const Spread& spread,
                          Register& doubt) {
    const Register d = registers_.constant(dimension);
    Sweep sweep{
        zero_register,
        {zero_register, registers_.subtract(registers_.make(Opcode::GlobalSize, d), one_register)}};
    Register group_stride = zero_register;
    Register local_size = unknown_register;
    for (const Term& term : terms) {
        const Atom& atom = algebra_[term.atom];
        const bool is_local = atom.kind == Atom::Kind::LocalId;
        Register& stride = is_local ? sweep.stride : group_stride;
        stride = registers_.add(stride, algebra_.register_for({&term, 1}));
        local_size = is_local ? registers_.add(atom.limits.high, one_register) : local_size;
    }
    const Register excess = registers_.subtract(
        group_stride, registers_.multiply_add(zero_register, sweep.stride, local_size));
    doubt = registers_.add(doubt, registers_.check({excess, excess}, 0, 0));
    for (const Spread::Way& way : spread.ways) {
        const Sum& part = algebra_.part(way.part);
        const auto is_lane = [&](const Term& term) {
            return algebra_[term.atom].kind == Atom::Kind::LocalId &&
                   term == Term{term.atom, {}, 1};
        };
        if (part.size() == 2 && std::ranges::equal(part, terms, {}, &Term::atom, &Term::atom) &&
            std::ranges::any_of(part, is_lane) && part[0].atom != part[1].atom) {
            sweep.limits = way.sweep.limits;
        }
    }
    return sweep;
}

void Accesses::follow_items(const Sum& address, const Spread& spread, Bounds& bounds,
                            Claims& claims) {
    std::array<Sum, 3> by_id;
    std::array<Sum, 3> by_group;
    Sum rest;
    for (const Term& term : address) {
        const Atom& atom = algebra_[term.atom];
        if (atom.kind == Atom::Kind::GroupId || atom.kind == Atom::Kind::LocalId) {
            by_group[atom.dimension].push_back(term);
        } else {
            (atom.kind == Atom::Kind::GlobalId ? by_id[atom.dimension] : rest).push_back(term);
        }
    }
    Register start = zero_register;
    for (unsigned d = 0; d < 3; ++d) {
        if (!by_group[d].empty() && by_id[d].empty()) {
            claims.by_item[d] = by_groups(d, by_group[d], spread, start);
            continue;
        }
        rest = algebra_.add(rest, by_group[d]);
        const Register first = registers_.make(Opcode::FirstId, registers_.constant(d));
        const AtomId id = algebra_.shared(
            {.kind = Atom::Kind::GlobalId,
             .limits = {first, registers_.make(Opcode::LastId, registers_.constant(d))},
             .dimension = d});
        const Limits ids = bounds.of_part(algebra_.part_of(Algebra::of_atom(id)));
        const Register stride = algebra_.register_for(by_id[d]);
        claims.by_item[d] = {
            stride, {registers_.subtract(ids.low, first), registers_.subtract(ids.high, first)}};
        start = registers_.multiply_add(start, stride, first);
    }
    claims.remainder = bounds.of(rest, start);
}

bool Accesses::has(std::size_t parameter, bool writes) const {
    return std::ranges::any_of(groups_, [&](const auto& entry) {
        return entry.first.parameter == parameter && entry.first.reads != writes;
    });
}

/// A parameter and direction with more than `most` accesses gets one, to the whole buffer.
std::vector<AccessFormula> Accesses::listed(std::size_t most,
                                            std::vector<SourceAccess>& sites) const {
    std::vector<AccessFormula> accesses;
    sites.clear();
    for (auto group = groups_.begin(); group != groups_.end();) {
        const std::size_t first = accesses.size();
        const std::size_t first_site = sites.size();
        AccessFormula access;
        access.parameter = group->first.parameter;
        access.writes = !group->first.reads;
        for (; group != groups_.end() && group->first.parameter == access.parameter &&
               group->first.reads != access.writes;
             ++group) {
            const auto site = static_cast<std::uint16_t>(sites.size());
            sites.push_back(group->second.first);
            for (const NearBytes& piece : joined_pieces(group->second.pieces)) {
                accesses.push_back({group->first.pattern, piece, access.parameter, site,
                                    access.writes, false, 0, group->first.claims});
            }
        }
        if (accesses.size() - first > most || sites.size() > most_registers) {
            accesses.resize(first);
            sites.resize(first_site + 1);
            access.site = static_cast<std::uint16_t>(first_site);
            accesses.push_back(access);
        }
    }
    return accesses;
}

Formulas Accesses::compile(const Tree& tree, Register effort, bool proves, bool is_sure) const {
    std::vector<SourceAccess> sites;
    for (std::size_t most = proves ? most_accesses : 0;; most /= 2) {
        Formulas formulas{.accesses = listed(most, sites), .effort = effort};
        mark_covered_reads(formulas.accesses);
        for (AccessFormula& access : formulas.accesses) {
            access.claims.certain = is_sure ? access.claims.certain : unknown_register;
        }
        if (registers_.compile(formulas)) {
            for (const SourceAccess& touch : sites) {
                SourceLine place = tree.line_of(touch.token);
                formulas.sites.push_back(
                    {std::move(place.file), place.line, touch.index_from_memory});
            }
            return formulas;
        }
        effort = unknown_register;
    }
}

} // namespace clmulti::detail
