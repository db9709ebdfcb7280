// Finds which launches of a step have to do with each other, from the addresses that they touch.
#pragma once

#include "schedule/model/launches.hpp"

namespace clmulti::detail {

/// A strand is a set of launches that are linked by bytes which one writes and another touches.
struct Strands {
    /// Strand by strand, and within each in the order given.
    std::vector<MemberIndex> members;
    std::vector<std::uint32_t> ends;
    /// Wherever two launches are linked, it is between work-items of the same position.
    bool are_elementwise = false;
};

/// The launches' data must all lie in SVM.
Strands strands_of(const LaunchList& list, std::span<const MemberIndex> members);

} // namespace clmulti::detail
