// Runs generated kernels on the host. It shares no code with the library's parser or analysis.
#pragma once

#include <clmulti/range.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace clmulti::detail::test {

struct IntType {
    int bytes = 4;
    bool is_signed = true;

    std::string name() const;
    /// Keeps the type's bits, and extends them.
    std::int64_t wrap(std::int64_t value) const;
    IntType promoted() const { return bytes < 4 ? IntType{} : *this; }
};

IntType common_type(IntType a, IntType b);

/// A number, or a pointer: so many bytes into a buffer.
struct Cell {
    std::int64_t number = 0;
    int buffer = 0;
};

struct Visit {
    int buffer = 0;
    std::int64_t begin = 0;
    std::int64_t bytes = 0;
    bool writes = false;
    /// Counted without the offset.
    Range::Sizes item{};
};

/// The buffer that indices are loaded from, and what it holds.
inline constexpr int index_buffer = 2;
inline constexpr std::int64_t index_count = 16;
inline std::int32_t stored_index(std::int64_t position) {
    return position == 5 ? 0x7ffffffe : static_cast<std::int32_t>(position * 7 % 11 - 2);
}

/// The work-item has done something that has no defined result, or has run for too long.
struct Stopped {};

struct Machine {
    Range range;
    Range::Sizes local{};
    Range::Sizes item{};
    std::vector<std::optional<Cell>> variables{};
    std::vector<Visit> visits{};
    /// The label that a `goto` is on its way to, or -1.
    int seeking = -1;
    Cell result{};
    int steps = 0;
    /// A signed number overflowed. It wrapped here, and may not on a device.
    bool overflowed = false;

    Cell& variable(int id);
    void step();
    void visit(Cell address, std::int64_t bytes, bool writes);
    std::int64_t ask(const std::string& function, std::size_t dimension) const;
    /// `op` is an operator of C other than a logical one, `min` or `max`. The operands are of
    /// `type`.
    std::int64_t calculate(const std::string& op, std::int64_t a, std::int64_t b, IntType type);
};

struct Expression {
    std::string text;
    /// Of the number, or of what is pointed to.
    IntType type;
    std::function<Cell(Machine&)> value;
};

enum class Flow : std::uint8_t { Next, Break, Continue, Return, Goto };

struct Statement {
    std::string text;
    std::function<Flow(Machine&)> run;
    std::set<int> labels{};
};

Statement block_of(std::vector<Statement> statements, std::vector<int> variables);
Statement if_of(const Expression& test, const Statement& yes, const Statement& no);
Statement loop_of(const Expression& test, const Expression& step, const Statement& body,
                  bool tests_first);
/// The cases are 0, 1 and the default, and fall through.
Statement switch_of(const Expression& value, const std::vector<Statement>& cases);

} // namespace clmulti::detail::test
