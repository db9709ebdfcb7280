// What the analysis leaves for each launch to work out: a list of instructions without jumps, and
// the accesses whose bounds they compute.
#pragma once

#include "common/footprint.hpp"
#include "program/footprint/intervals.hpp"

#include <algorithm>
#include <vector>

namespace clmulti::detail {

/// Holds one number for a whole launch: a constant, or the result of one instruction.
using Register = std::uint32_t;

inline constexpr Register zero_register = 0;
inline constexpr Register one_register = 1;
inline constexpr Register unknown_register = 2;
inline constexpr std::size_t most_registers = 2048;

/// The registers of an NumberRange.
struct Limits {
    Register low = unknown_register;
    Register high = unknown_register;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Limits&, const Limits&) = default;
};

/// The operands are called a, b, c and d. A *doubt* is 0 where a proof holds and otherwise unknown,
/// so adding it to a number makes that unknown too.
enum class Opcode : std::uint16_t {
    /// The `b` bytes at byte `a` of the arguments, signed if `c` is 1.
    Argument,
    /// Of dimension `a`. The groups have `b` work-items.
    FirstId,
    LastId,
    FirstGroup,
    LastGroup,
    GlobalOffset,
    GlobalSize,
    LocalSize,
    Dimensions,
    /// Unknown, and not to be taken for any other unknown number.
    Unknown,
    /// a + b * c.
    MultiplyAdd,
    /// The least and the greatest of a + b * x, for x from c to d.
    AddLow,
    AddHigh,
    /// Of a and b, ignoring one that is unknown.
    Least,
    Greatest,
    /// The bounds on x that follow from a * x + b >= 0.
    AtLeast,
    AtMost,
    /// a + c if a equals b, and otherwise a.
    Skip,
    /// The doubt that [a, b] lies in [c, d].
    Check,
    /// The ends of [a, b] if it lies in [c, d], and otherwise those of [c, d].
    FitLow,
    FitHigh,
    /// The least and the greatest of a and c, ignoring a if b is negative and c if d is.
    EitherLow,
    EitherHigh,
    /// The ends of the instruction's operation on [a, b] and [c, d].
    ApplyLow,
    ApplyHigh
};

struct Instruction {
    Opcode opcode = Opcode::Unknown;
    Operation operation{};
    std::array<Register, 4> operands{};

    bool is_input() const { return opcode <= Opcode::Unknown; }
    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Instruction&, const Instruction&) = default;
};

inline bool is_negative(std::int64_t value) { return value < 0 && value != unknown_value; }

/// The result of an instruction that is not an input.
std::int64_t calculate(const Instruction& instruction, const std::int64_t* registers);

/// One direction in which an access moves: it is made at `stride * x` for each x in `limits`.
struct Sweep {
    Register stride = zero_register;
    Limits limits{};

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Sweep&, const Sweep&) = default;
};

/// The shape of a set of accesses, apart from a constant offset.
struct Pattern {
    static constexpr std::size_t most_sweeps = 6;

    /// Negative if no work-item makes them.
    Register live = zero_register;
    /// The least and the greatest of their addresses.
    Limits address{};
    /// Left empty where they cannot leave gaps.
    std::array<Sweep, most_sweeps> sweeps{};
    std::uint16_t sweep_count = 0;
    /// They depend on a value of which little more than its type is known.
    bool is_vague = false;
    std::uint8_t padding = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Pattern&, const Pattern&) = default;
};

/// What is asked of an access less often than its bounds.
struct Claims {
    /// The doubt that accesses are made at both extreme addresses.
    Register certain = unknown_register;
    /// The address as a sweep over each dimension's work-items, counted from 0, and the bounds of
    /// what remains of it. These are unknown if the address is not of that form.
    std::array<Sweep, 3> by_item{};
    Limits remainder{};

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Claims&, const Claims&) = default;
};

/// Bytes counted from an address of a Pattern.
struct NearBytes {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    /// The first and the last that a write is sure to store, if it is made.
    std::int64_t first_stored = 0;
    std::int64_t last_stored = 0;
};

struct AccessFormula {
    Pattern pattern;
    NearBytes piece;
    std::uint16_t parameter = 0;
    std::uint16_t site = 0;
    bool writes = false;
    /// It is a read of bytes that a write covers, and so makes no region.
    bool is_covered = false;
    std::uint16_t padding = 0;
    Claims claims;

    template <class Visit> void for_region_registers(Visit visit) {
        visit(pattern.live);
        visit(pattern.address.low);
        visit(pattern.address.high);
        std::ranges::for_each(pattern.sweeps, [&](Sweep& sweep) { visit_sweep(sweep, visit); });
    }
    template <class Visit> void for_claim_registers(Visit visit) {
        visit(claims.certain);
        visit(claims.remainder.low);
        visit(claims.remainder.high);
        std::ranges::for_each(claims.by_item, [&](Sweep& sweep) { visit_sweep(sweep, visit); });
    }

private:
    template <class Visit> static void visit_sweep(Sweep& sweep, Visit visit) {
        visit(sweep.stride);
        visit(sweep.limits.low);
        visit(sweep.limits.high);
    }
};

struct Formulas {
    /// The first registers. Each instruction fills the next one.
    std::vector<std::int64_t> constants{0, 1, unknown_value};
    std::vector<Instruction> instructions{};
    /// How many of them the regions and the effort need. The rest serve the claims.
    std::size_t region_instructions = 0;
    /// By parameter, writes first.
    std::vector<AccessFormula> accesses{};
    /// The operations of one work-item.
    Register effort = unknown_register;
    std::vector<std::uint16_t> words_used{};
    std::vector<AccessSite> sites{};
};

} // namespace clmulti::detail
