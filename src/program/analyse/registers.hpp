// Builds the instructions that a launch will run, each of them once.
#pragma once

#include "program/footprint/formulas.hpp"

#include <map>
#include <optional>

namespace clmulti::detail {

/// What can be worked out at once becomes a constant.
class Registers {
public:
    Registers();

    Register constant(std::int64_t value);
    /// Empty unless it is a constant, which may be unknown_value.
    std::optional<std::int64_t> value_of(Register index) const;
    Register make(Opcode opcode, Register a, Register b = zero_register, Register c = zero_register,
                  Register d = zero_register, Operation operation = {});
    Register fresh_unknown();

    Register multiply_add(Register a, Register b, Register c);
    Register add(Register a, Register b) { return multiply_add(a, one_register, b); }
    Register subtract(Register a, Register b) { return multiply_add(a, constant(-1), b); }
    /// The doubt that both ends are known and lie from `least` to `greatest`.
    Register check(Limits limits, std::int64_t least = unknown_value,
                   std::int64_t greatest = std::numeric_limits<std::int64_t>::max());
    Limits apply(Operation operation, Limits a, Limits b);
    /// `sum` with a sweep added.
    Limits add(Limits sum, const Sweep& sweep);

    /// Gives `formulas` the instructions that its registers need, and renumbers those to match.
    /// False if they would be too many.
    bool compile(Formulas& formulas) const;

private:
    std::optional<Register> simplified(const Instruction& instruction);
    std::optional<Register> simplified_bound(const Instruction& instruction);
    Register append(const Instruction& instruction, std::int64_t value, bool is_constant);

    /// By register. Operands come before what uses them.
    std::vector<Instruction> instructions_;
    std::vector<std::int64_t> values_;
    std::vector<bool> is_constant_;
    std::map<std::int64_t, Register> by_value_;
    std::map<Instruction, Register> by_instruction_;
};

} // namespace clmulti::detail
