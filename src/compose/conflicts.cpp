#include "compose/conflicts.hpp"

namespace clmulti::detail {

std::optional<Conflict> conflict_among(std::span<const std::vector<Access>> pieces) {
    struct Use {
        const Access* access;
        std::size_t piece;
    };
    std::vector<Use> uses;
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
        for (const Access& access : pieces[piece]) {
            if (access.parameter != no_parameter) {
                uses.push_back({&access, piece});
            }
        }
    }
    std::ranges::sort(uses, {}, [](const Use& use) {
        return std::pair(use.access->buffer->id, use.access->range.begin);
    });

    // Going up each buffer, these are the reads and the writes that have begun and may not have
    // ended. Reads are looked at only for a write, since every piece may read the same bytes.
    std::vector<Use> reads;
    std::vector<Use> writes;
    for (const Use& use : uses) {
        const auto overlapping = [&](std::vector<Use>& open) -> const Access* {
            std::erase_if(open, [&](const Use& earlier) {
                return earlier.access->buffer != use.access->buffer ||
                       earlier.access->range.end <= use.access->range.begin;
            });
            const auto found = std::ranges::find_if(
                open, [&](const Use& earlier) { return earlier.piece != use.piece; });
            return found != open.end() ? found->access : nullptr;
        };
        const bool is_write = use.access->mode != Mode::Read;
        if (const Access* writer = overlapping(writes)) {
            return Conflict{writer->parameter, use.access->parameter};
        }
        if (const Access* reader = is_write ? overlapping(reads) : nullptr) {
            return Conflict{use.access->parameter, reader->parameter};
        }
        (is_write ? writes : reads).push_back(use);
    }
    return std::nullopt;
}

ByteRange hull_of(std::span<const Access> accesses, std::size_t parameter, const Bytes& argument) {
    ByteRange hull;
    for (const Access& access : accesses) {
        if (access.parameter == parameter && access.buffer == argument.buffer->state) {
            hull = hull.size() == 0 ? access.range : hull.hull(access.range);
        }
    }
    return hull;
}

} // namespace clmulti::detail
