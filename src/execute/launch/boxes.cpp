// Fills the table of a batch: cuts its members into equal boxes of work-groups, one for each row.
#include "execute/launch/table.hpp"

#include "schedule/merge/batches.hpp"

#include <numeric>

namespace clmulti::detail {
namespace {

// Rough costs in nanoseconds, of which only the ratios matter.
constexpr std::size_t group_cost_on_gpu = 1;
/// A CPU walks through the work-items of an idle group too.
constexpr std::size_t group_cost_on_cpu = 100;
constexpr std::size_t row_cost = 12;
constexpr std::size_t upload_cost = 4500;

/// A number of work-groups, or the id of one, along each dimension.
using Groups = std::array<std::uint32_t, 3>;

std::uint32_t covering(std::size_t size, std::size_t step) {
    return size <= step ? 1 : field_of(size - 1) / field_of(step) + 1;
}

Groups groups_of(const Range& range, const Range::Sizes& local) {
    const Range::Sizes& size = range.global_size();
    return {covering(size[0], local[0]), covering(size[1], local[1]), covering(size[2], local[2])};
}

/// A batch too small to give each compute unit of a GPU a work-group runs faster in smaller ones.
Range::Sizes local_size_for(const LaunchList& list, const Merged& batch, const DeviceInfo& device) {
    constexpr std::size_t least_group = 64;
    Range::Sizes local = batch.local;
    const auto items_to_fill = [&] { return 2 * device.compute_units * local[0] * local[1]; };
    if (device.kind != DeviceKind::Gpu || batch.members.size() == 1 ||
        list.kernel_of(list.members[batch.members.front()]).fixes_groups()) {
        return local;
    }
    std::size_t items = 0;
    for (std::size_t i = 0; i < batch.members.size() && items < items_to_fill(); ++i) {
        items += volume_of(list.range_of(list.members[batch.members[i]]).global_size());
    }
    while (local[0] * local[1] > least_group && items < items_to_fill()) {
        local[local[1] > 1 ? 1 : 0] /= 2;
    }
    return local;
}

std::size_t rows_with(const Groups& box, std::span<const Groups> members) {
    std::size_t rows = 0;
    for (const Groups& groups : members) {
        rows += std::size_t{covering(groups[0], box[0])} * covering(groups[1], box[1]) * groups[2];
    }
    return rows;
}

/// The largest box that tiles each member.
Groups exact_box(std::span<const Groups> members) {
    Groups box{0, 0, 1};
    for (const Groups& groups : members) {
        box = {std::gcd(box[0], groups[0]), std::gcd(box[1], groups[1]), 1};
    }
    const std::uint32_t height = box[1];
    for (box[1] = std::min(height, most_groups_across); height % box[1] != 0;) {
        --box[1];
    }
    return box;
}

/// Halves the box that holds any member for as long as that may pay. A table of up to
/// `inline_bytes` needs no upload.
Groups cheapest_box(std::span<const Groups> members, std::size_t row_bytes,
                    std::size_t inline_bytes) {
    Groups box{1, 1, 1};
    std::size_t useful = 0;
    for (const Groups& groups : members) {
        box[0] = std::max(box[0], groups[0]);
        box[1] = std::min(std::max(box[1], groups[1]), most_groups_across);
        useful += std::size_t{groups[0]} * groups[1] * groups[2];
    }
    const std::size_t group_cost = inline_bytes > 0 ? group_cost_on_gpu : group_cost_on_cpu;
    Groups best = box;
    for (std::size_t best_cost = SIZE_MAX;;) {
        const std::size_t rows = rows_with(box, members);
        const std::size_t table_cost =
            rows * row_cost + (rows * row_bytes > inline_bytes ? upload_cost : 0);
        if (rows > most_groups_across || table_cost + useful * group_cost >= best_cost) {
            return best;
        }
        if (const auto cost = table_cost + rows * box[0] * box[1] * group_cost; cost < best_cost) {
            best_cost = cost;
            best = box;
        }
        if (box[0] == 1 && box[1] == 1) {
            return best;
        }
        std::uint32_t& longer = box[0] >= box[1] ? box[0] : box[1];
        longer = (longer + 1) / 2;
    }
}

/// Adds a row for each box of the member's `groups`, which begin at `first`.
void add_boxes(Table& table, const Member& member, const Range& range, const Groups& first,
               const Groups& groups, const Groups& box) {
    for (std::uint32_t z = 0; z < groups[2]; ++z) {
        for (std::uint32_t y = 0; y < groups[1]; y += box[1]) {
            for (std::uint32_t x = 0; x < groups[0]; x += box[0]) {
                table.add_row(member);
                if ((first[0] | first[1] | first[2] | x | y | z) != 0) {
                    table.start_row_at(range, {first[0] + x, first[1] + y, first[2] + z});
                }
            }
        }
    }
}

} // namespace

[[gnu::flatten]] Table table_of_boxes(const OpenDevice& device, const LaunchList& list,
                                      const Merged& merged) {
    const Member* const members = list.members.data();
    const Member& leader = members[merged.members.front()];
    const Range& range = list.range_of(leader);
    const Range::Sizes local = local_size_for(list, merged, device.info);
    const auto is_alike = [&](MemberIndex index) {
        return members[index].range == leader.range ||
               list.range_of(members[index]).global_size() == range.global_size();
    };
    Groups box = groups_of(range, local);
    Groups first{};
    // For each member; empty when all are alike and take one row each.
    std::vector<Groups> groups;
    if (merged.items.end != SIZE_MAX) {
        // A share begins at a work-group and ends at one or at the end of the range, where the
        // kernel's own bound stops the excess. A box that overhung would run groups of the next.
        const std::size_t axis = range.dimensions() - 1;
        const std::size_t layer = items_in_a_layer(range) * local[axis];
        first[axis] = field_of(merged.items.begin / layer);
        groups.emplace_back(box)[axis] = field_of(divide_up(merged.items.end, layer)) - first[axis];
        box = exact_box(groups);
    } else if (box[2] > 1 || box[1] > most_groups_across ||
               !std::ranges::all_of(merged.members, is_alike)) {
        groups.resize(merged.members.size());
        std::ranges::transform(merged.members, groups.begin(), [&](MemberIndex index) {
            return groups_of(list.range_of(members[index]), local);
        });
        const KernelState& kernel = list.kernel_of(leader);
        const std::size_t row_bytes = (1 + kernel.word_count() + shape_words) * sizeof(Word);
        const std::size_t inline_bytes = device.quirks.inline_row_bytes;
        box = needs_exact_boxes(kernel.signature, inline_bytes > 0)
                  ? exact_box(groups)
                  : cheapest_box(groups, row_bytes, inline_bytes);
    }
    const std::size_t rows = groups.empty() ? merged.members.size() : rows_with(box, groups);
    Table table(list, merged, rows);
    table.use.range = Range(box[0] * local[0], box[1] * local[1], rows * local[2])
                          .local(local[0], local[1], local[2]);
    if (groups.empty()) {
        for (const MemberIndex index : merged.members) {
            table.add_row(members[index]);
        }
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
        const Member& member = members[merged.members[i]];
        add_boxes(table, member, list.range_of(member), first, groups[i], box);
    }
    return table;
}

} // namespace clmulti::detail
