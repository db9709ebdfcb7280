// Fills the table of a fused launch: cuts its strands or levels into pieces, which a directory
// lists.
#include "execute/launch/table.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

// The numbers below were chosen by timing an NVIDIA H200 and PoCL.

/// With more work-items for each real one, a piece's data no longer stays in a GPU's first cache.
constexpr std::size_t most_turns = 8;
/// Operations of a work-item that take less time than counting a piece as done.
constexpr float light_operations = 64;

/// On a CPU: the operations that are worth handing to another core, the pieces for each core that
/// even out their load, and the work-items of a strand whose data stays in the cache.
constexpr float least_piece_operations = 50'000;
constexpr std::size_t pieces_per_core = 4;
constexpr std::size_t cached_items = 2048;
constexpr std::size_t vector_items = 16;

class DirectoryMaker {
public:
    DirectoryMaker(const OpenDevice& device, const LaunchList& list, const Merged& merged,
                   Table& table)
        : device_(device), list_(list), merged_(merged), table_(table), way_(merged.way),
          loops_(device.quirks.fusing.style == Fusing::Style::Loops),
          group_size_(loops_ ? 1 : field_of(merged.local[0])),
          plan_{.first_item = field_of(std::min<std::size_t>(merged.items.begin, whole_strand)),
                .end_item = field_of(std::min<std::size_t>(merged.items.end, whole_strand)),
                .has_barriers = way_ == Way::OneGroup || way_ == Way::Counters ? 1U : 0U,
                .has_counters = way_ == Way::Counters ? 1U : 0U} {}

    void make() {
        const bool has_strands = way_ == Way::OwnElement || way_ == Way::OneGroup;
        directory_.resize(1 + (has_strands ? merged_.ends.size() : merged_.members.size()));
        if (has_strands) {
            for (std::size_t strand = 0; strand < merged_.ends.size(); ++strand) {
                add_strand(part(strand));
            }
        } else if (way_ == Way::Counters) {
            add_levels();
        } else {
            add_side_by_side(merged_.members);
        }
        close_level();
        plan_.directory = next_word();
        directory_[plan_.strands] = {pair_of(plan_.pieces, plan_.directory)};
        table_.add_directory(std::span(directory_).first(plan_.strands + 1));
        table_.use.range = range();
        table_.use.plan = plan_;
    }

private:
    std::uint32_t next_word() const { return field_of(table_.words().size()); }

    /// A strand or a level.
    std::span<const MemberIndex> part(std::size_t number) const {
        const MemberIndex* members = merged_.members.data();
        return {members + (number > 0 ? merged_.ends[number - 1] : 0),
                members + merged_.ends[number]};
    }

    /// Until close_level(), the entry's `rule` is a pair of the greatest count and the last teams.
    void add_strand(std::span<const MemberIndex> members) {
        DirectoryEntry& entry = directory_[plan_.strands++];
        entry.start = pair_of(0, next_word());
        std::uint32_t count = 0;
        std::uint32_t teams = 0;
        float operations = 0;
        for (const MemberIndex index : members) {
            const Member& member = list_.members[index];
            const Table::Frame& frame = table_.add_row(member);
            count = std::max(count, frame.count);
            teams = frame.teams;
            operations += member.effort;
        }
        count = std::clamp(count, plan_.first_item, plan_.end_item) - plan_.first_item;
        entry.rule = pair_of(count, teams);
        std::size_t items = count;
        if (teams != 0) {
            items = divide_up(count, teams) * group_size_;
            level_.groups += count;
        }
        level_.items += items;
        level_.operations += operations * static_cast<float>(items);
    }

    void add_side_by_side(std::span<const MemberIndex> members) {
        for (const MemberIndex& member : members) {
            add_strand({&member, 1});
        }
    }

    void add_levels() {
        bool follows_single = false;
        for (std::size_t level = 0; level < merged_.ends.size(); ++level) {
            const std::span<const MemberIndex> members = part(level);
            add_side_by_side(members);
            const std::uint32_t pieces = close_level();
            const bool is_single = members.size() == 1 && pieces == 1;
            if (is_single && follows_single) {
                // One work-group runs both levels, since a barrier costs a fifth of a wait.
                level_.first_strand = --plan_.strands;
                --plan_.pieces;
                Word& rule = directory_[plan_.strands - 1].rule;
                rule = pair_of(whole_strand, rule >> 32);
            } else if (members.size() == 1 && pieces > 1) {
                level += repeat_level(level, pieces);
            }
            follows_single = is_single;
        }
    }

    /// A chain's links are mostly of one size. So after a level of one plain row, whose work-items
    /// take one turn, this adds the like levels that follow without cutting each anew. Returns
    /// their number.
    std::size_t repeat_level(std::size_t level, std::uint32_t pieces) {
        const Table::Frame& last = table_.frame_of(list_.members[part(level).front()]);
        if (last.has_shape || field_of(directory_[plan_.strands - 1].rule) != group_size_) {
            return 0;
        }
        const std::uint32_t count = last.count;
        const std::uint32_t before = plan_.strands;
        std::uint32_t next = merged_.ends[level];
        for (const std::uint32_t end : std::span(merged_.ends).subspan(level + 1)) {
            const Member& member = list_.members[merged_.members[next]];
            const Table::Frame& frame = table_.frame_of(member);
            if (end != ++next || frame.has_shape || frame.count != count) {
                break;
            }
            directory_[plan_.strands++] = {pair_of(plan_.pieces, next_word()),
                                           pair_of(group_size_, plan_.pieces)};
            plan_.pieces += pieces;
            table_.add_row(member);
        }
        level_.first_strand = plan_.strands;
        return plan_.strands - before;
    }

    /// The work-items in each piece of the level.
    std::uint32_t piece_items() const {
        const std::size_t units = device_.info.compute_units;
        if (way_ == Way::OneGroup) {
            return whole_strand;
        }
        if (loops_) {
            const float worthwhile = std::min(static_cast<float>(pieces_per_core * units),
                                              1 + level_.operations / least_piece_operations);
            const std::size_t items = level_.items / static_cast<std::size_t>(worthwhile) + 1;
            return field_of(std::min(round_up(items, vector_items),
                                     way_ == Way::OwnElement ? cached_items : whole_strand));
        }
        // A real work-item's turns follow each other, so it takes several only once the device is
        // full, or when light pieces would spend their time queueing at the counter.
        if (level_.items <= units * group_size_) {
            return group_size_;
        }
        const bool queues = way_ == Way::Counters &&
                            level_.operations < light_operations * static_cast<float>(level_.items);
        const std::size_t turns = divide_up(level_.items, units * device_.quirks.items_per_unit);
        return group_size_ * field_of(std::clamp<std::size_t>(turns, queues ? 2 : 1, most_turns));
    }

    /// Cuts the strands that were added since the last call into pieces, and returns their number.
    std::uint32_t close_level() {
        const std::uint32_t items = piece_items();
        const std::uint32_t before = plan_.pieces;
        for (std::uint32_t s = level_.first_strand; s < plan_.strands; ++s) {
            DirectoryEntry& entry = directory_[s];
            std::uint32_t length = items;
            if (const std::size_t teams = entry.rule >> 32; teams != 0 && items != whole_strand) {
                // Teams share a compute unit, so they are used only once every unit has work.
                const std::size_t per_unit = divide_up(level_.groups, device_.info.compute_units);
                length = items / group_size_ * field_of(std::min(teams, per_unit));
            }
            entry.start += plan_.pieces;
            plan_.pieces += (field_of(entry.rule) + length - 1) / length;
            entry.rule = pair_of(length, before);
        }
        level_ = {plan_.strands};
        widest_level_ = std::max(widest_level_, plan_.pieces - before);
        return plan_.pieces - before;
    }

    Range range() const {
        if (loops_) {
            return range_for_loops(device_);
        }
        std::size_t groups = plan_.pieces;
        if (way_ == Way::Counters) {
            // While one level runs, other groups fetch the rows of the next. More would only slow
            // the counter down by watching it.
            const std::size_t resident =
                device_.info.compute_units * divide_up(device_.quirks.items_per_unit, group_size_);
            groups = std::min({groups, resident, 2 * std::size_t{widest_level_} + 2});
        }
        return Range(std::max<std::size_t>(groups, 1) * group_size_).local(group_size_);
    }

    const OpenDevice& device_;
    const LaunchList& list_;
    const Merged& merged_;
    Table& table_;
    const Way way_;
    const bool loops_;
    const std::uint32_t group_size_;

    FusedPlan plan_;
    std::vector<DirectoryEntry> directory_;
    std::uint32_t widest_level_ = 0;

    /// The strands of the level that is being added, and their sums. Where members need groups,
    /// `items` counts the real work-items that they take up.
    struct Level {
        std::uint32_t first_strand = 0;
        std::size_t items = 0;
        std::size_t groups = 0;
        float operations = 0;
    } level_;
};

} // namespace

[[gnu::flatten]] Table table_with_directory(const OpenDevice& device, const LaunchList& list,
                                            const Merged& merged) {
    Table table(list, merged, merged.members.size());
    DirectoryMaker(device, list, merged, table).make();
    return table;
}

} // namespace clmulti::detail
