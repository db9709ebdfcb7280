// The source of a merged kernel: one kernel that holds the bodies of one or more of the user's, and
// runs launches of them from a table. See common/table.hpp, and docs/fusing.md.
#pragma once

#include "common/fusing.hpp"
#include "program/merge/member_source.hpp"
#include "program/merge/table_prelude.hpp"

namespace clmulti::detail {

inline constexpr const char* fused_kernel_name = "clmulti_fused";

/// The members that come from one program.
struct MergedPart {
    const Tree* tree = nullptr;
    std::vector<MemberSource> members{};
    /// SharedFlags::definitions, unless the compiler is given them as flags.
    std::string definitions{};
};

/// The programs are of one family. Without `fusing` there is one member, whose launches will run
/// side by side. Throws Unclear, with the reason in words for users.
std::string merged_source(std::span<const MergedPart> parts, const TableFormat& format,
                          const std::optional<Fusing>& fusing);

/// That simplest case. The kernel keeps its name. Its parameters are `clmulti_table_parameters` of
/// cl/library/table.cl, and then those of its own that the members share.
inline std::string batched_source(const Tree& tree, const Signature& signature,
                                  const TableFormat& format) {
    const MergedPart part{&tree, {{&signature}}};
    return merged_source({&part, 1}, format, std::nullopt);
}

} // namespace clmulti::detail
