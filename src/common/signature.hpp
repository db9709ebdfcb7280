// What is known of a kernel without running it.
#pragma once

#include <clmulti/kernel.hpp>
#include <clmulti/range.hpp>

#include "common/arithmetic.hpp"
#include "common/footprint.hpp"

#include <algorithm>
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
    /// The kernel can reach `printf`.
    bool prints = true;
    /// It can reach a barrier, or a work-group or sub-group function, which implies one.
    bool has_barriers = true;
    /// False unless the source shows it: the work-items of a group all reach each barrier equally
    /// often, the kernel has no `return` before one, and it calls no other function as a group.
    bool barriers_are_uniform = false;
    /// It declares `local` variables. `local` parameters do not count.
    bool has_local_variables = true;
    Footprint footprint{};
    /// Why the source could not be analysed, in words for users. Empty if it could.
    std::string why_unclear{};

    /// Whether its work-items must really run in work-groups.
    bool needs_group() const {
        return has_barriers || has_local_variables ||
               std::ranges::count(parameters, Parameter::Kind::Local, &Parameter::kind) > 0;
    }
};

/// A value takes as many argument words as it needs; any other parameter takes one.
inline std::size_t words_for(const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::Value ? divide_up(parameter.size, sizeof(Word)) : 1;
}

/// Such a parameter stays one of the batched kernel, so the members of a batch must agree on it.
inline bool is_shared_in_a_batch(const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::Constant || parameter.kind == Parameter::Kind::Local;
}

/// Of all its parameters together.
inline std::size_t words_for(const Signature& signature) {
    std::size_t words = 0;
    for (const Parameter& parameter : signature.parameters) {
        words += words_for(parameter);
    }
    return words;
}

} // namespace clmulti::detail
