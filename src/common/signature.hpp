// What is known of a kernel without running it.
#pragma once

#include <clmulti/kernel.hpp>
#include <clmulti/range.hpp>

#include "common/arithmetic.hpp"

#include <optional>
#include <string>
#include <vector>

namespace clmulti::detail {

/// Each flag is true unless the source shows that it cannot be.
struct Signature {
    std::string name;
    std::vector<Parameter> parameters;
    /// From `reqd_work_group_size`.
    std::optional<Range::Sizes> required_local;
    /// The kernel can tell how work-items are grouped: local ids and sizes, group ids and counts,
    /// barriers, local memory, work-group and sub-group functions.
    bool sees_groups = true;
    /// The kernel can tell a part of a range, launched with an offset, from the whole: global size
    /// and offset, linear global id, group ids and counts.
    bool sees_extent = true;
    /// The program has writable program-scope or static variables.
    bool has_program_state = true;
};

/// A launch's arguments are packed as 64-bit words, in order. A value takes as many as it needs;
/// any other parameter takes one.
using Word = std::uint64_t;

inline std::size_t words_for(const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::Value ? divide_up(parameter.size, sizeof(Word)) : 1;
}

} // namespace clmulti::detail
