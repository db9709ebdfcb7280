#include "schedule/causes/conflict.hpp"

#include <numeric>

namespace clmulti::detail {
namespace {

/// Addresses in SVM, or offsets in a `cl_mem`. They are signed since a region may begin before it.
struct Area {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    Stripes stripes{};

    bool holds(const Area& other) const {
        return stripes.is_solid() && begin <= other.begin && other.end <= end;
    }

    /// May also be true of rectangles of different pitches that only come close.
    bool meets(const Area& other) const {
        if (end <= other.begin || other.end <= begin) {
            return false;
        }
        const std::int64_t pitch = std::gcd(stripes.pitch, other.stripes.pitch);
        if (pitch == 0) {
            return true;
        }
        const std::int64_t column = ((other.begin - begin) % pitch + pitch) % pitch;
        return column < width() || column + other.width() > pitch;
    }

    std::int64_t width() const { return stripes.is_solid() ? end - begin : stripes.width; }
};

/// What the scheduler took a launch to touch through one argument, or a part of that.
struct Claim {
    Area area;
    /// Null in SVM.
    const PlainArgument* plain = nullptr;
    std::uint16_t parameter = no_parameter;
    bool writes = false;
    Basis basis = Basis::Source;

    /// A write to a `cl_mem` is ordered with every other use of it.
    bool is_ordered_with(const Claim& other) const {
        if (!writes && !other.writes) {
            return false;
        }
        return plain != nullptr && other.plain != nullptr
                   ? plain->pointer.allocation == other.plain->pointer.allocation
                   : plain == other.plain && area.meets(other.area);
    }
};

template <class Visit> void for_each_claim(const ListedLaunch& launch, const Visit& visit) {
    const auto area_of = [](const ByteRange& bytes, Stripes stripes) {
        return Area{std::int64_t(bytes.begin), std::int64_t(bytes.end), stripes};
    };
    // A hint can name any number of parts, and the time for a comparison must have a bound.
    constexpr std::size_t most_reaches = 128;
    const auto reaches = launch.list.reaches_of(launch.index);
    for (const Reach& each : reaches.first(std::min(reaches.size(), most_reaches))) {
        if (each.basis != Basis::Address) {
            visit(Claim{area_of(each.addresses, each.stripes), nullptr, each.parameter, each.writes,
                        each.basis});
        }
    }
    for (const PlainArgument& each : launch.list.plain_of(launch.index)) {
        if (each.basis != Basis::Address) {
            visit(Claim{area_of(each.touched, {}), &each, each.parameter, each.writes, each.basis});
        }
    }
}

/// The part of a claim that one region of the footprint, or a hint, accounts for.
struct Evidence {
    Area area;
    bool writes = false;
    /// Set if the launch may well touch far less than `area`.
    const AccessSite* loose_site = nullptr;
};

/// One of two launches that conflict, with its footprint.
class Party {
public:
    explicit Party(const ListedLaunch& launch)
        : kernel_(launch.kernel()), words_(launch.list.words_of(launch.member())) {
        kernel_.signature.footprint.evaluate(launch.list.range_of(launch.member()), words_,
                                             regions_);
    }

    const Parameter& parameter_of(const Claim& claim) const {
        return kernel_.signature.parameters[claim.parameter];
    }

    SmallVector<Evidence, 4> evidence_for(const Claim& claim) const {
        if (claim.basis == Basis::Hint || !is_buffer(parameter_of(claim))) {
            return {{claim.area, claim.writes}};
        }
        const Word pointer = claim.plain != nullptr ? claim.plain->pointer.offset
                                                    : words_[kernel_.first_word[claim.parameter]];
        // Addresses are as wide as the host's, which may be narrower than a word.
        const auto at = [&](std::int64_t byte) {
            return std::int64_t(static_cast<std::size_t>(pointer + byte));
        };
        SmallVector<Evidence, 4> all;
        for (const Region& region : regions_) {
            if (region.parameter != claim.parameter) {
                continue;
            }
            const AccessSite& site = kernel_.signature.footprint.site(region);
            all.push_back({region.is_proved ? Area{at(region.begin), at(region.end), region.stripes}
                                            : claim.area,
                           region.writes && claim.writes,
                           !region.is_proved || site.index_from_memory ? &site : nullptr});
        }
        return all;
    }

    /// Notes the index, and returns true, if it may be all that makes `own` meet `other`. It is not
    /// when the other launch touches every byte that the index could name.
    bool blame(const Claim& claim, const Evidence& own, const Evidence& other,
               LaunchConflict& conflict) const {
        if (own.loose_site == nullptr ||
            (other.loose_site == nullptr && other.area.holds(own.area))) {
            return false;
        }
        conflict.loose_indices.push_back(
            {kernel_.signature.name, parameter_of(claim).name, *own.loose_site, own.writes});
        return true;
    }

private:
    const KernelState& kernel_;
    std::span<const Word> words_;
    Regions regions_;
};

/// An earlier launch's claim, and a later one's that is ordered with it.
using Clash = std::pair<Claim, Claim>;

void add_clash(LaunchConflict& conflict, const Party& earlier, const Party& later,
               const Clash& clash) {
    const auto& [first, second] = clash;
    WaitKind kind = second.plain != nullptr ? WaitKind::SharedMemoryObject : WaitKind::Widened;
    const auto evidence_after = later.evidence_for(second);
    for (const Evidence& before : earlier.evidence_for(first)) {
        for (const Evidence& after : evidence_after) {
            if ((!before.writes && !after.writes) || !before.area.meets(after.area)) {
                continue;
            }
            const bool is_loose_before = earlier.blame(first, before, after, conflict);
            const bool is_loose_after = later.blame(second, after, before, conflict);
            // Bytes that are written may be read too, with no region to say so.
            const bool flows = before.writes && (!after.writes || later.parameter_of(second).reads);
            const WaitKind if_sure = flows ? WaitKind::Chain : WaitKind::Reuse;
            kind =
                std::min(kind, is_loose_before || is_loose_after ? WaitKind::LooseIndex : if_sure);
        }
    }
    conflict.kind = std::min(conflict.kind, kind);
    conflict.parameters.push_back(second.parameter);
}

/// What orders two kernels apart from their arguments. `share_stand_in` says that both claim a
/// buffer that is no argument, as the kernels of a program with variables do.
std::optional<WaitKind> hidden_tie(const KernelState& a, const KernelState& b,
                                   bool share_stand_in) {
    const bool share_state = a.signature.has_program_state && b.signature.has_program_state &&
                             (share_stand_in || &a == &b);
    if (!share_state && !(a.signature.prints && b.signature.prints)) {
        return std::nullopt;
    }
    if (!a.signature.why_unclear.empty() || !b.signature.why_unclear.empty()) {
        return WaitKind::Unanalysed;
    }
    return share_state ? WaitKind::ProgramState : WaitKind::Printing;
}

} // namespace

std::optional<LaunchConflict> conflict_between(const ListedLaunch& earlier,
                                               const ListedLaunch& later) {
    constexpr std::size_t most_clashes = 64;
    SmallVector<Claim, 8> later_claims;
    for_each_claim(later, [&](const Claim& claim) { later_claims.push_back(claim); });
    SmallVector<Clash, 8> clashes;
    bool share_stand_in = false;
    for_each_claim(earlier, [&](const Claim& first) {
        for (const Claim& second : later_claims) {
            if (!first.is_ordered_with(second)) {
                continue;
            }
            if (first.parameter == no_parameter || second.parameter == no_parameter) {
                share_stand_in = true;
            } else if (clashes.size() < most_clashes) {
                clashes.emplace_back(first, second);
            }
        }
    });
    const auto tie = hidden_tie(earlier.kernel(), later.kernel(), share_stand_in);
    if (clashes.empty() && !tie) {
        return std::nullopt;
    }
    LaunchConflict conflict;
    conflict.kind = tie.value_or(conflict.kind);
    const Party first(earlier);
    const Party second(later);
    for (const Clash& clash : clashes) {
        add_clash(conflict, first, second, clash);
    }
    return conflict;
}

} // namespace clmulti::detail
