// Works out a kernel's formulas for one launch.
#include "common/footprint.hpp"

#include "common/immortal.hpp"
#include "common/integer_bytes.hpp"
#include "program/footprint/formulas.hpp"
#include "program/footprint/regions.hpp"

namespace clmulti::detail {
namespace {

/// Addresses beyond this are not proved, so sums of a few cannot overflow.
constexpr std::int64_t farthest_byte = std::int64_t{1} << 56;
/// A vague access that spreads this far says nothing but the range of its index's type.
constexpr std::int64_t vague_spread = std::int64_t{1} << 30;

std::int64_t floor_divide(std::int64_t value, std::int64_t positive) {
    return value / positive - (value % positive < 0 ? 1 : 0);
}

std::int64_t argument_at(const std::byte* bytes, std::int64_t size, bool is_signed) {
    const std::int64_t value = integer_at(bytes, static_cast<std::uint64_t>(size), is_signed);
    return is_signed || value >= 0 ? value : unknown_value;
}

std::int64_t modest(std::size_t size) {
    return size < farthest_byte ? static_cast<std::int64_t>(size) : unknown_value;
}

bool fits(std::int64_t low, std::int64_t high, std::int64_t least, std::int64_t greatest) {
    return low != unknown_value && high != unknown_value && low >= least && high <= greatest;
}

std::int64_t either_end(std::int64_t a, std::int64_t a_live, std::int64_t b, std::int64_t b_live,
                        bool is_high) {
    if (is_negative(a_live) || is_negative(b_live)) {
        return is_negative(a_live) ? b : a;
    }
    return is_high && a != unknown_value && b != unknown_value ? std::max(a, b) : std::min(a, b);
}

std::int64_t least_known(std::int64_t a, std::int64_t b) {
    return a == unknown_value || b == unknown_value ? std::max(a, b) : std::min(a, b);
}

/// The registers of one launch.
class Evaluation {
public:
    Evaluation(const Formulas& formulas, std::size_t count, const Range& range,
               std::span<const Word> words, Stretch items = {})
        : range_(range), words_(words), items_(items) {
        std::int64_t* next = std::ranges::copy(formulas.constants, values_.data()).out;
        for (const Instruction& instruction : std::span(formulas.instructions).first(count)) {
            const auto& [a, b, c, d] = instruction.operands;
            // The two commonest are spared a call.
            if (instruction.opcode == Opcode::MultiplyAdd) {
                *next++ = multiply_add(values_[a], values_[b], values_[c]);
            } else if (instruction.opcode == Opcode::Check) {
                *next++ = fits(values_[a], values_[b], values_[c], values_[d]) ? 0 : unknown_value;
            } else {
                *next++ = instruction.is_input() ? input(instruction)
                                                 : calculate(instruction, values_.data());
            }
        }
    }

    std::int64_t operator[](Register index) const { return values_[index]; }
    NumberRange operator[](Limits limits) const {
        return {values_[limits.low], values_[limits.high]};
    }

    bool is_made(const AccessFormula& access) const {
        return !is_negative(values_[access.pattern.live]);
    }

    Region region_of(const AccessFormula& access) const {
        const auto [low, high] = (*this)[access.pattern.address];
        Region region{.parameter = access.parameter, .site = access.site, .writes = access.writes};
        region.is_proved = fits(low, high, -farthest_byte, farthest_byte) && low <= high &&
                           (!access.pattern.is_vague || high - low < vague_spread);
        if (region.is_proved) {
            region.begin = low + access.piece.begin;
            region.end = high + access.piece.end;
            region.stripes = access.pattern.sweep_count == 0 ? Stripes{} : stripes_for(access);
        }
        return region;
    }

    std::optional<OwnElement> own_element_of(const AccessFormula& access) const {
        const NumberRange remainder = (*this)[access.claims.remainder];
        if (!region_of(access).is_proved ||
            !fits(remainder.low, remainder.high, -farthest_byte, farthest_byte)) {
            return std::nullopt;
        }
        OwnElement own{.base = remainder.low + access.piece.begin};
        own.size = remainder.high + access.piece.end - own.base;
        for (std::size_t d = 0; d < own.strides.size(); ++d) {
            const Sweep& sweep = access.claims.by_item[d];
            const NumberRange items = (*this)[sweep.limits];
            own.strides[d] = values_[sweep.stride];
            if (!items.is_known() || own.strides[d] == unknown_value) {
                return std::nullopt;
            }
            own.first[d] = items.low;
            own.last[d] = items.high;
        }
        return own;
    }

private:
    /// Counted without the offset.
    std::int64_t first_item(std::size_t dimension) const {
        return dimension + 1 == range_.dimensions() ? modest(items_.begin) : 0;
    }
    std::int64_t last_item(std::size_t dimension) const {
        const std::size_t size = range_.global_size()[dimension];
        return modest((dimension + 1 == range_.dimensions() ? std::min(size, items_.end) : size) -
                      1);
    }
    std::int64_t offset(std::size_t dimension) const {
        return dimension < range_.dimensions() ? modest(range_.global_offset()[dimension]) : 0;
    }

    std::int64_t input(const Instruction& instruction) const {
        const auto a = static_cast<std::size_t>(values_[instruction.operands[0]]);
        const std::int64_t b = values_[instruction.operands[1]];
        switch (instruction.opcode) {
        case Opcode::Argument:
            return argument_at(std::as_bytes(words_).data() + a, b,
                               instruction.operands[2] == one_register);
        case Opcode::FirstId:
            return multiply_add(offset(a), 1, first_item(a));
        case Opcode::LastId:
            return multiply_add(offset(a), 1, last_item(a));
        case Opcode::FirstGroup:
            return b > 0 && first_item(a) > 0 ? first_item(a) / b : 0;
        case Opcode::LastGroup:
            return b > 0 && last_item(a) >= 0 ? last_item(a) / b : unknown_value;
        case Opcode::GlobalOffset:
            return offset(a);
        case Opcode::GlobalSize:
            return modest(range_.global_size()[a]);
        case Opcode::LocalSize:
            if (range_.global_size()[a] == 1) {
                return 1;
            }
            return range_.has_local() ? modest(range_.local_size()[a]) : unknown_value;
        case Opcode::Dimensions:
            return range_.dimensions();
        default:
            return unknown_value;
        }
    }

    Stripes stripes_for(const AccessFormula& access) const {
        std::array<Repeat, Pattern::most_sweeps> repeats;
        std::size_t count = 0;
        for (const Sweep& sweep :
             std::span(access.pattern.sweeps).first(access.pattern.sweep_count)) {
            // Where the address is known, so is each sweep that moves it.
            const auto [low, high] = (*this)[sweep.limits];
            if (values_[sweep.stride] != 0 && low != high) {
                repeats[count++] = {std::abs(values_[sweep.stride]), high - low};
            }
        }
        return stripes_of(access.piece.end - access.piece.begin, std::span(repeats).first(count));
    }

    const Range& range_;
    std::span<const Word> words_;
    Stretch items_;
    std::array<std::int64_t, most_registers> values_;
};

/// Whether the work-items from `first` to `last` have elements that do not meet.
bool are_apart(const OwnElement& own) {
    std::array<std::pair<std::int64_t, std::int64_t>, 3> repeats{};
    for (std::size_t d = 0; d < repeats.size(); ++d) {
        repeats[d] = {std::abs(own.strides[d]), own.last[d] - own.first[d]};
    }
    std::ranges::sort(repeats);
    std::int64_t width = own.size;
    for (const auto& [bytes, steps] : repeats) {
        if (steps > 0 && (bytes < width || width == unknown_value)) {
            return false;
        }
        width = multiply_add(width, bytes, steps);
    }
    return true;
}

} // namespace

std::int64_t calculate(const Instruction& instruction, const std::int64_t* registers) {
    const std::int64_t a = registers[instruction.operands[0]];
    const std::int64_t b = registers[instruction.operands[1]];
    const std::int64_t c = registers[instruction.operands[2]];
    const std::int64_t d = registers[instruction.operands[3]];
    switch (instruction.opcode) {
    case Opcode::MultiplyAdd:
        return multiply_add(a, b, c);
    case Opcode::AddLow:
    case Opcode::AddHigh:
        if (b == unknown_value) {
            return c == 0 && d == 0 ? a : b;
        }
        return multiply_add(a, b, (b < 0) == (instruction.opcode == Opcode::AddLow) ? d : c);
    case Opcode::Least:
        return least_known(a, b);
    case Opcode::Greatest:
        return std::max(a, b);
    case Opcode::AtLeast:
        return a > 0 && b != unknown_value ? -floor_divide(b, a) : unknown_value;
    case Opcode::AtMost:
        return is_negative(a) && b != unknown_value ? floor_divide(b, -a) : unknown_value;
    case Opcode::Skip:
        return a == b ? multiply_add(a, 1, c) : a;
    case Opcode::Check:
        return fits(a, b, c, d) ? 0 : unknown_value;
    case Opcode::FitLow:
        return fits(a, b, c, d) ? a : c;
    case Opcode::FitHigh:
        if (fits(a, b, c, d)) {
            return b;
        }
        return d == std::numeric_limits<std::int64_t>::max() ? unknown_value : d;
    case Opcode::EitherLow:
    case Opcode::EitherHigh:
        return either_end(a, b, c, d, instruction.opcode == Opcode::EitherHigh);
    case Opcode::ApplyLow:
        return apply(instruction.operation, {a, b}, {c, d}).low;
    case Opcode::ApplyHigh:
        return apply(instruction.operation, {a, b}, {c, d}).high;
    default:
        return unknown_value;
    }
}

std::optional<OwnElement> joined(const OwnElement& a, const OwnElement& b) {
    OwnElement both{.base = std::min(a.base, b.base), .strides = a.strides};
    both.size = std::max(a.base + a.size, b.base + b.size) - both.base;
    for (std::size_t d = 0; d < both.strides.size(); ++d) {
        both.first[d] = std::min(a.first[d], b.first[d]);
        both.last[d] = std::max(a.last[d], b.last[d]);
        // A stride means nothing to an access that only the first work-item makes.
        both.strides[d] = a.last[d] == 0 ? b.strides[d] : a.strides[d];
        if (b.last[d] != 0 && b.strides[d] != both.strides[d]) {
            return std::nullopt;
        }
        both.strides[d] = both.last[d] == 0 ? 0 : both.strides[d];
    }
    return are_apart(both) ? std::optional(both) : std::nullopt;
}

Footprint::Footprint(std::span<const Parameter> parameters) {
    Formulas formulas{.sites = {{}}};
    for (std::size_t p = 0; p < parameters.size(); ++p) {
        if (is_buffer(parameters[p]) && (parameters[p].reads || parameters[p].writes)) {
            AccessFormula& access = formulas.accesses.emplace_back();
            access.parameter = static_cast<std::uint16_t>(p);
            access.writes = parameters[p].writes;
        }
    }
    *this = Footprint(std::move(formulas));
}

Footprint::Footprint() : formulas_(immortal([] { return std::make_shared<const Formulas>(); })) {}

Footprint::Footprint(Formulas formulas)
    : formulas_(std::make_shared<const Formulas>(std::move(formulas))) {}

float Footprint::evaluate(const Range& range, std::span<const Word> words, Regions& regions,
                          Stretch items) const {
    const Evaluation values(*formulas_, formulas_->region_instructions, range, words, items);
    regions.clear();
    // Where the regions of the latest parameter and direction begin.
    std::size_t first = 0;
    for (const AccessFormula& access : formulas_->accesses) {
        if (access.is_covered || !values.is_made(access)) {
            continue;
        }
        const bool is_same = !regions.empty() && regions.back().parameter == access.parameter;
        if (is_same && !regions.back().is_proved) {
            continue;
        }
        const Region region = values.region_of(access);
        if (!is_same || regions.back().writes != access.writes) {
            first = regions.size();
            regions.push_back(region);
        } else if (region.is_proved) {
            add_region(regions, first, region);
        } else {
            regions.resize(first);
            regions.push_back(region);
        }
    }
    const std::int64_t effort = values[formulas_->effort];
    return effort == unknown_value ? std::numeric_limits<float>::infinity()
                                   : static_cast<float>(effort);
}

std::span<const std::uint16_t> Footprint::words_used() const { return formulas_->words_used; }

std::optional<std::int64_t> Footprint::certain_write_outside(std::size_t parameter,
                                                             std::int64_t begin, std::int64_t end,
                                                             const Range& range,
                                                             std::span<const Word> words) const {
    const Evaluation values(*formulas_, formulas_->instructions.size(), range, words);
    for (const AccessFormula& access : formulas_->accesses) {
        if (access.parameter != parameter || !access.writes || values[access.claims.certain] != 0 ||
            !values.is_made(access) || !values.region_of(access).is_proved) {
            continue;
        }
        const auto [low, high] = values[access.pattern.address];
        for (const std::int64_t byte :
             {high + access.piece.last_stored, low + access.piece.first_stored}) {
            if (byte < begin || byte >= end) {
                return byte;
            }
        }
    }
    return std::nullopt;
}

std::optional<OwnElement> Footprint::own_element(std::size_t parameter, bool writes,
                                                 const Range& range,
                                                 std::span<const Word> words) const {
    const Evaluation values(*formulas_, formulas_->instructions.size(), range, words);
    std::optional<OwnElement> all;
    for (const AccessFormula& access : formulas_->accesses) {
        if (access.parameter == parameter && access.writes == writes && values.is_made(access)) {
            const std::optional<OwnElement> own = values.own_element_of(access);
            all = own ? joined(all.value_or(*own), *own) : own;
            if (!all) {
                break;
            }
        }
    }
    return all;
}

const AccessSite& Footprint::site(const Region& region) const {
    return formulas_->sites[region.site];
}

} // namespace clmulti::detail
