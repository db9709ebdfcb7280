#include "execute/launch/fused_table.hpp"

#include "common/arithmetic.hpp"
#include "schedule/merge/ways.hpp"

#include <algorithm>
#include <cstring>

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

std::uint32_t narrow(std::size_t value) { return static_cast<std::uint32_t>(value); }

} // namespace

FusedTable::FusedTable(const OpenDevice& device, std::vector<std::uint64_t> serials,
                       const FusedKernel& kernel)
    : device_(device), loops_(device.quirks.fusing.style == Fusing::Style::Loops),
      serials_(std::move(serials)), kernel_(kernel) {}

/// Also makes room for the rows, so that writing them needs no checks.
void FusedTable::look_up_kernels(const LaunchList& list, std::size_t rows) {
    kernels_.assign(list.kernels.size(), {});
    std::size_t most_words = 0;
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
        const KernelState& state = *list.kernels[k].state;
        if (const auto found = std::ranges::find(serials_, state.serial); found != serials_.end()) {
            const FusedKernel::Member& member =
                kernel_.members[std::size_t(found - serials_.begin())];
            kernels_[k] = {row_fields(member.index, 0, 1 + state.word_count()), state.word_count(),
                           state.signature.sees_groups || state.needs_group, &state,
                           member.variable_bytes};
            most_words = std::max(most_words, state.word_count());
        }
    }
    rows_.resize(std::max(rows_.size(), rows * longest_row(most_words)));
    directory_.resize(std::max(directory_.size(), rows + 1));
}

/// Completes a row that needs a shape, and returns its count and its teams.
FusedTable::Load FusedTable::add_shape(const Kernel& kernel, const Range& range, Word* row) {
    const RowShape shape = row_shape(range);
    Word* const shape_start = row + 1 + kernel.words;
    Word* end = std::ranges::copy(shape, shape_start).out;
    Load load{narrow(volume_of(range.global_size()))};
    if (kernel.state->needs_group) {
        const std::size_t size = volume_of(range.local_size());
        std::size_t bytes = kernel.variable_bytes;
        for (const std::size_t word : kernel.state->local_words) {
            bytes += round_up(std::exchange(row[1 + word], bytes), local_alignment);
        }
        load.count /= narrow(size);
        load.teams = narrow(std::min({teams_in(group_size_, size), std::size_t{load.count},
                                      kernel_.pool_bytes / std::max<std::size_t>(bytes, 1)}));
        local_bytes_ = std::max(local_bytes_, load.teams * bytes);
        *end++ = pair_of(load.teams, bytes);
    }
    row[0] = kernel.fields + row_fields(0, range.dimensions(), std::size_t(end - shape_start)) +
             load.count;
    return load;
}

inline FusedTable::Load FusedTable::add_rows(const LaunchList& list,
                                             std::span<const MemberIndex> members) {
    Load load;
    Word* row = rows_.data() + plan_.directory;
    for (const MemberIndex index : members) {
        const Member& member = list.members[index];
        const Kernel& kernel = kernels_[member.kernel];
        const Range& range = list.range_of(member);
        std::memcpy(row + 1, list.words.data() + member.first_word, kernel.words * sizeof(Word));
        std::size_t count = range.global_size()[0];
        if (needs_shape(kernel, range)) {
            const Load shaped = add_shape(kernel, range, row);
            count = shaped.count;
            load.teams = shaped.teams;
            row += RowShape().size() + (shaped.teams != 0 ? 1 : 0);
        } else {
            row[0] = kernel.fields + count;
        }
        row += 1 + kernel.words;
        load.count = std::max(load.count, narrow(count));
        load.operations += member.effort;
    }
    plan_.directory = narrow(std::size_t(row - rows_.data()));
    return load;
}

/// Until close_level(), the entry's `rule` is a pair of the count and the teams.
inline void FusedTable::add_strand(const LaunchList& list, std::span<const MemberIndex> members) {
    DirectoryEntry& entry = directory_[plan_.strands++];
    entry.start = pair_of(0, plan_.directory);
    const Load load = add_rows(list, members);
    const std::uint32_t count =
        std::clamp(load.count, plan_.first_item, plan_.end_item) - plan_.first_item;
    entry.rule = pair_of(count, load.teams);
    std::size_t items = count;
    if (load.teams != 0) {
        items = divide_up(count, load.teams) * group_size_;
        level_.groups += count;
    }
    level_.items += items;
    level_.operations += load.operations * static_cast<float>(items);
}

/// The work-items in each piece of the level.
inline std::uint32_t FusedTable::piece_items() const {
    const std::size_t units = device_.info.compute_units;
    if (way_ == Way::OneGroup) {
        return whole_strand;
    }
    if (loops_) {
        const float worthwhile = std::min(static_cast<float>(pieces_per_core * units),
                                          1 + level_.operations / least_piece_operations);
        const std::size_t items = level_.items / static_cast<std::size_t>(worthwhile) + 1;
        return narrow(std::min(round_up(items, vector_items),
                               way_ == Way::OwnElement ? cached_items : whole_strand));
    }
    // A real work-item's turns follow each other, so it takes several only once the device is full,
    // or when light pieces would spend their time queueing at the counter.
    if (level_.items <= units * group_size_) {
        return group_size_;
    }
    const bool queues = way_ == Way::Counters &&
                        level_.operations < light_operations * static_cast<float>(level_.items);
    const std::size_t turns = divide_up(level_.items, units * device_.quirks.items_per_unit);
    return group_size_ * narrow(std::clamp<std::size_t>(turns, queues ? 2 : 1, most_turns));
}

inline std::uint32_t FusedTable::close_level() {
    const std::uint32_t items = piece_items();
    const std::uint32_t before = plan_.pieces;
    for (std::uint32_t s = level_.first_strand; s < plan_.strands; ++s) {
        DirectoryEntry& entry = directory_[s];
        std::uint32_t length = items;
        if (const std::size_t teams = entry.rule >> 32; teams != 0 && items != whole_strand) {
            // Teams share a compute unit, so they are used only once every unit has work.
            const std::size_t per_unit = divide_up(level_.groups, device_.info.compute_units);
            length = items / group_size_ * narrow(std::min(teams, per_unit));
        }
        entry.start += plan_.pieces;
        plan_.pieces += (narrow(entry.rule) + length - 1) / length;
        entry.rule = pair_of(length, before);
    }
    level_ = {plan_.strands};
    widest_level_ = std::max(widest_level_, plan_.pieces - before);
    return plan_.pieces - before;
}

/// A chain's links are mostly of one size. So after a level of one plain row, whose work-items take
/// one turn, this adds the like levels that follow without cutting each anew. Returns their number.
std::size_t FusedTable::repeat_level(const LaunchList& list, const Fused& fused, std::size_t level,
                                     std::uint32_t pieces) {
    const Member& last = list.members[fused.members[fused.ends[level] - 1]];
    const std::size_t count = list.range_of(last).global_size()[0];
    if (needs_shape(kernels_[last.kernel], list.range_of(last)) ||
        narrow(directory_[plan_.strands - 1].rule) != group_size_) {
        return 0;
    }
    // Copies, since the compiler must assume that storing a word changes any field.
    const Member* const members = list.members.data();
    const Range* const ranges = list.ranges.data();
    const Word* const arguments = list.words.data();
    const Kernel* const kernels = kernels_.data();
    const MemberIndex* const order = fused.members.data();
    const std::span<const std::uint32_t> ends = std::span(fused.ends).subspan(level + 1);
    const Word length = group_size_;
    Word* const rows = rows_.data();
    Word* row = rows + plan_.directory;
    DirectoryEntry* const first_entry = directory_.data() + plan_.strands;
    DirectoryEntry* entry = first_entry;
    std::uint32_t next = fused.ends[level];
    Word done = plan_.pieces;
    for (const std::uint32_t end : ends) {
        const Member& member = members[order[next]];
        const Kernel& kernel = kernels[member.kernel];
        const Range& range = ranges[member.range];
        if (end != ++next || needs_shape(kernel, range) || range.global_size()[0] != count) {
            break;
        }
        *entry++ = {pair_of(done, std::size_t(row - rows)), pair_of(length, done)};
        done += pieces;
        *row = kernel.fields + count;
        row = std::copy_n(arguments + member.first_word, kernel.words, row + 1);
    }
    plan_.directory = narrow(std::size_t(row - rows));
    plan_.pieces = narrow(done);
    plan_.strands = level_.first_strand = narrow(std::size_t(entry - directory_.data()));
    return std::size_t(entry - first_entry);
}

void FusedTable::encode_levels(const LaunchList& list, const Fused& fused) {
    bool follows_single = false;
    for (std::size_t level = 0; level < fused.ends.size(); ++level) {
        const std::uint32_t begin = level > 0 ? fused.ends[level - 1] : 0;
        const auto members = std::span(fused.members).subspan(begin, fused.ends[level] - begin);
        for (const MemberIndex& member : members) {
            add_strand(list, {&member, 1});
        }
        if (way_ != Way::Counters) {
            continue;
        }
        const std::uint32_t pieces = close_level();
        const bool is_single = members.size() == 1 && pieces == 1;
        if (is_single && follows_single) {
            // One work-group runs both levels, since a barrier costs a fifth of a wait.
            level_.first_strand = --plan_.strands;
            --plan_.pieces;
            Word& rule = directory_[plan_.strands - 1].rule;
            rule = pair_of(whole_strand, rule >> 32);
        } else if (members.size() == 1 && pieces > 1) {
            level += repeat_level(list, fused, level, pieces);
        }
        follows_single = is_single;
    }
}

[[gnu::flatten]] void FusedTable::encode(const LaunchList& list, const Fused& fused) {
    look_up_kernels(list, fused.members.size());
    way_ = fused.way;
    group_size_ = loops_ ? 1 : narrow(fused.group_size);
    local_bytes_ = local_alignment;
    widest_level_ = 0;
    level_ = {};
    plan_ = {.first_item = narrow(std::min<std::size_t>(fused.items.begin, whole_strand)),
             .end_item = narrow(std::min<std::size_t>(fused.items.end, whole_strand)),
             .has_barriers = way_ == Way::OneGroup || way_ == Way::Counters ? 1U : 0U,
             .has_counters = way_ == Way::Counters ? 1U : 0U};
    if (way_ == Way::OwnElement || way_ == Way::OneGroup) {
        std::uint32_t begin = 0;
        for (const std::uint32_t end : fused.ends) {
            add_strand(list, std::span(fused.members).subspan(begin, end - begin));
            begin = end;
        }
    } else {
        encode_levels(list, fused);
    }
    close_level();
    directory_[plan_.strands] = {pair_of(plan_.pieces, plan_.directory)};
}

void FusedTable::write(Word* words) const {
    std::memcpy(words, rows_.data(), plan_.directory * sizeof(Word));
    std::memcpy(words + plan_.directory, directory_.data(),
                (plan_.strands + 1) * sizeof(DirectoryEntry));
}

Range FusedTable::range() const {
    if (loops_) {
        return range_for_loops(device_);
    }
    std::size_t groups = plan_.pieces;
    if (way_ == Way::Counters) {
        // While one level runs, other groups fetch the rows of the next. More would only slow the
        // counter down by watching it.
        const std::size_t resident =
            device_.info.compute_units * divide_up(device_.quirks.items_per_unit, group_size_);
        groups = std::min({groups, resident, 2 * std::size_t{widest_level_} + 2});
    }
    return Range(std::max<std::size_t>(groups, 1) * group_size_).local(group_size_);
}

} // namespace clmulti::detail
