#include "program/analyse/registers.hpp"

#include <set>

namespace clmulti::detail {

Registers::Registers() {
    for (const std::int64_t value : Formulas().constants) {
        constant(value);
    }
}

Register Registers::append(const Instruction& instruction, std::int64_t value, bool is_constant) {
    instructions_.push_back(instruction);
    values_.push_back(value);
    is_constant_.push_back(is_constant);
    return static_cast<Register>(values_.size() - 1);
}

Register Registers::constant(std::int64_t value) {
    const auto found = by_value_.find(value);
    return found != by_value_.end() ? found->second : by_value_[value] = append({}, value, true);
}

std::optional<std::int64_t> Registers::value_of(Register index) const {
    return is_constant_[index] ? std::optional(values_[index]) : std::nullopt;
}

Register Registers::fresh_unknown() { return append({}, unknown_value, false); }

std::optional<Register> Registers::simplified_bound(const Instruction& instruction) {
    const std::optional<std::int64_t> scale = value_of(instruction.operands[0]);
    if (scale && (*scale < 0) != (instruction.opcode == Opcode::AtMost)) {
        return unknown_register;
    }
    if (scale && std::abs(*scale) == 1) {
        return multiply_add(zero_register, constant(-*scale), instruction.operands[1]);
    }
    return std::nullopt;
}

std::optional<Register> Registers::simplified(const Instruction& instruction) {
    const auto [a, b, c, d] = instruction.operands;
    const bool lacks_end = a == unknown_register || b == unknown_register;
    switch (instruction.opcode) {
    case Opcode::AddLow:
    case Opcode::AddHigh:
        if (is_constant_[b] && b != unknown_register) {
            return multiply_add(a, b,
                                (values_[b] < 0) == (instruction.opcode == Opcode::AddLow) ? d : c);
        }
        return c == d ? std::optional(multiply_add(a, b, c)) : std::nullopt;
    case Opcode::Least:
    case Opcode::Greatest:
        return lacks_end || a == b ? std::optional(a == unknown_register ? b : a) : std::nullopt;
    case Opcode::AtLeast:
    case Opcode::AtMost:
        return lacks_end ? unknown_register : simplified_bound(instruction);
    case Opcode::Skip:
        return lacks_end ? std::optional(a) : std::nullopt;
    case Opcode::Check:
        return lacks_end ? std::optional(unknown_register) : std::nullopt;
    default:
        return std::nullopt;
    }
}

Register Registers::make(Opcode opcode, Register a, Register b, Register c, Register d,
                         Operation operation) {
    const Instruction instruction{opcode, operation, {a, b, c, d}};
    if (!instruction.is_input() &&
        std::ranges::all_of(instruction.operands, [&](Register r) { return is_constant_[r]; })) {
        return constant(calculate(instruction, values_.data()));
    }
    if (const std::optional<Register> simpler = simplified(instruction)) {
        return *simpler;
    }
    const auto [entry, is_new] = by_instruction_.try_emplace(instruction);
    if (is_new) {
        entry->second = append(instruction, unknown_value, false);
    }
    return entry->second;
}

Register Registers::multiply_add(Register a, Register b, Register c) {
    if (b == zero_register || c == zero_register) {
        return a;
    }
    if (a == unknown_register || b == unknown_register || c == unknown_register) {
        return unknown_register;
    }
    if (a == zero_register && (b == one_register || c == one_register)) {
        return b == one_register ? c : b;
    }
    return make(Opcode::MultiplyAdd, a, std::min(b, c), std::max(b, c));
}

Register Registers::check(Limits limits, std::int64_t least, std::int64_t greatest) {
    return make(Opcode::Check, limits.low, limits.high, constant(least), constant(greatest));
}

Limits Registers::apply(Operation operation, Limits a, Limits b) {
    return {make(Opcode::ApplyLow, a.low, a.high, b.low, b.high, operation),
            make(Opcode::ApplyHigh, a.low, a.high, b.low, b.high, operation)};
}

Limits Registers::add(Limits sum, const Sweep& sweep) {
    const auto [low, high] = sweep.limits;
    return {make(Opcode::AddLow, sum.low, sweep.stride, low, high),
            make(Opcode::AddHigh, sum.high, sweep.stride, low, high)};
}

bool Registers::compile(Formulas& formulas) const {
    std::vector<bool> is_needed(values_.size());
    std::vector<Register> constants;
    std::vector<Register> computed;
    const auto need = [&](Register index) { is_needed[index] = true; };
    std::vector<bool> is_listed(values_.size());
    const auto list_needed = [&] {
        for (auto r = static_cast<Register>(values_.size()); r-- > 0;) {
            if (is_needed[r]) {
                std::ranges::for_each(instructions_[r].operands, need);
            }
        }
        for (Register r = 0; r < values_.size(); ++r) {
            if ((is_needed[r] || r <= unknown_register) && !is_listed[r]) {
                is_listed[r] = true;
                (is_constant_[r] ? constants : computed).push_back(r);
            }
        }
    };
    need(formulas.effort);
    for (AccessFormula& access : formulas.accesses) {
        access.for_region_registers(need);
    }
    list_needed();
    formulas.region_instructions = computed.size();
    for (AccessFormula& access : formulas.accesses) {
        access.for_claim_registers(need);
    }
    list_needed();
    if (constants.size() + computed.size() > most_registers) {
        return false;
    }

    std::vector<Register> numbers(values_.size());
    const auto renumber = [&](Register& index) { index = numbers[index]; };
    formulas.constants.clear();
    for (const Register r : constants) {
        numbers[r] = static_cast<Register>(formulas.constants.size());
        formulas.constants.push_back(values_[r]);
    }
    std::set<std::uint16_t> words;
    for (const Register r : computed) {
        numbers[r] = static_cast<Register>(constants.size() + formulas.instructions.size());
        Instruction& instruction = formulas.instructions.emplace_back(instructions_[r]);
        if (instruction.opcode == Opcode::Argument) {
            const auto byte = static_cast<std::size_t>(values_[instruction.operands[0]]);
            words.insert(static_cast<std::uint16_t>(byte / sizeof(Word)));
        }
        std::ranges::for_each(instruction.operands, renumber);
    }
    formulas.words_used.assign(words.begin(), words.end());
    renumber(formulas.effort);
    for (AccessFormula& access : formulas.accesses) {
        access.for_region_registers(renumber);
        access.for_claim_registers(renumber);
    }
    return true;
}

} // namespace clmulti::detail
