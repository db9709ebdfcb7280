// The source of a fused kernel: one kernel that holds the bodies of several, and runs launches of
// them from a table. See fused_row.hpp, and docs/fusing.md.
#pragma once

#include "platform/topology.hpp"
#include "program/build/program_code.hpp"
#include "program/fuse/member_source.hpp"

namespace clmulti::detail {

inline constexpr const char* fused_kernel_name = "clmulti_fused";

/// The members that come from one program.
struct FusedPart {
    const ProgramCode* code = nullptr;
    std::vector<MemberSource> members{};
};

/// The programs are of one family. Throws Unclear.
std::string fused_source(std::span<const FusedPart> parts, const OpenDevice& device);

} // namespace clmulti::detail
