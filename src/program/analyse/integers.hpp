// The integer arithmetic of OpenCL C, on sums.
#pragma once

#include "program/analyse/bounds.hpp"
#include "program/parse/tree.hpp"
#include "program/parse/vocabulary.hpp"

namespace clmulti::detail {

/// What is known if a test succeeds, and if it fails.
struct Test {
    Facts yes{other_reasons};
    Facts no{other_reasons};

    Test negated() const { return {no, yes}; }
    /// Both tests succeed.
    Test with(const Test& second) const;
};

/// Adding and multiplying keep a sum right up to wrapping, so they need no proof. Widening,
/// comparing and the other operations need the value itself: there the launch must show that the
/// sum lies in its type's range, or else the result is in doubt.
class Integers {
public:
    /// `facts` are those of the code being followed, and change with it. `local_size` is the one
    /// that the kernel requires.
    Integers(Algebra& algebra, const Facts& facts, std::optional<Range::Sizes> local_size)
        : algebra_(algebra), registers_(algebra.registers), facts_(facts), local_size_(local_size) {
    }

    Integer constant(std::int64_t value, const Type& type);
    /// Any value of the type, or any within the limits.
    Integer opaque(const Type& type);
    Integer within(Limits limits);
    Integer argument(std::uint64_t byte, const Type& type);
    Integer work_item(WorkItemQuery query, std::optional<std::int64_t> dimension);

    Integer exact(const Integer& value, const Type& type);
    Integer convert(const Integer& value, const Type& from, const Type& to);
    /// The operands are of `type`, as is the result.
    Integer calculate(Operator op, const Integer& a, const Integer& b, const Type& type);
    Integer apply(Operation operation, Integer a, Integer b, const Type& type);
    Integer complement(const Integer& value, const Type& type);
    /// `a + scale * b`, and `a * b`, of any type.
    Integer add(const Integer& a, const Integer& b, std::int64_t scale = 1);
    Integer multiply(const Integer& a, const Integer& b);

    Test compare(Operator op, const Integer& a, const Integer& b, const Type& type);
    Test is_not_zero(const Integer& value, const Type& type);
    /// 1 or 0, as an int.
    Integer truth_of(const Test& test);
    /// `a` where the first facts hold, and `b` where the second do.
    Integer choose(const Integer& a, const Facts& when_a, const Integer& b, const Facts& when_b);

private:
    Integer of_register(Register index, Register doubt = zero_register);
    Integer limited(Integer value);
    Register either_doubt(const Integer& a, const Integer& b);

    Algebra& algebra_;
    Registers& registers_;
    const Facts& facts_;
    std::optional<Range::Sizes> local_size_;
};

/// Empty unless the value is a constant beyond doubt.
inline std::optional<std::int64_t> sure_constant(const Integer& value) {
    return value.doubt == zero_register ? constant_in(value.sum) : std::nullopt;
}

/// A value of which nothing is known.
inline Integer doubtful() { return {.doubt = unknown_register}; }

} // namespace clmulti::detail
