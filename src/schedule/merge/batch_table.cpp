#include "schedule/merge/batch_table.hpp"

#include "common/arithmetic.hpp"

#include <bit>
#include <cstring>
#include <numeric>

namespace clmulti::detail {
namespace {

// Rough costs in nanoseconds, of which only the ratios matter.
constexpr std::size_t group_cost_on_gpu = 1;
/// A CPU walks through the work-items of an idle group too.
constexpr std::size_t group_cost_on_cpu = 100;
constexpr std::size_t row_cost = 12;
constexpr std::size_t upload_cost = 4500;

/// The most work-groups that every driver allows in the second and third dimensions.
constexpr std::uint32_t most_groups_across = 65535;

std::uint32_t covering(std::uint32_t size, std::size_t step) {
    return size <= step ? 1 : (size - 1) / static_cast<std::uint32_t>(step) + 1;
}

/// Each layer of work-groups takes a row, and so does each group where rows must be exact.
std::size_t rows_at_worst(const KernelState& kernel, const Range& range,
                          const DeviceTraits& device) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& local = range.local_size();
    return needs_exact_rows(kernel.signature, device.has_inline_rows)
               ? volume_of(size) / volume_of(local)
               : size[2];
}

RowHeader header_of(const Range& range) {
    RowHeader header{{}, {}, {}, range.dimensions()};
    for (std::size_t axis = 0; axis < header.size.size(); ++axis) {
        header.size[axis] = static_cast<std::uint32_t>(range.global_size()[axis]);
        header.offset[axis] = static_cast<std::uint32_t>(range.global_offset()[axis]);
    }
    return header;
}

} // namespace

Range::Sizes batch_local_for(const KernelState& kernel, const Range& range, std::size_t limit) {
    if (kernel.fixes_groups()) {
        const Range::Sizes& local = range.local_size();
        return volume_of(local) <= limit ? local : Range::Sizes{};
    }
    if (limit == 0) {
        return {};
    }
    const std::size_t size = std::bit_floor(std::min(limit, usual_group_size));
    const std::size_t width = range.dimensions() == 1 ? size : std::min(size, usual_group_width);
    return {width, size / width, 1};
}

bool shares_groups(const KernelState& kernel, const Range& a, const Range& b) {
    return kernel.fixes_groups() ? a.local_size() == b.local_size()
                                 : (a.dimensions() == 1) == (b.dimensions() == 1);
}

bool fits_a_batch(const KernelState& kernel, const Range& range, const DeviceTraits& device) {
    constexpr std::size_t most_rows_of_a_member = 1024;
    const Range::Sizes& size = range.global_size();
    return volume_of(size) < device.filling_items &&
           rows_at_worst(kernel, range, device) <= most_rows_of_a_member;
}

std::vector<std::vector<MemberIndex>> cut_to_fit_tables(const LaunchList& list,
                                                        std::vector<MemberIndex> members,
                                                        const DeviceTraits& device) {
    std::vector<std::vector<MemberIndex>> parts;
    std::size_t rows = 0;
    std::pair<std::uint32_t, std::size_t> last_range{UINT32_MAX, 0};
    for (std::size_t i = members.size(); i-- > 1;) {
        const Member& member = list.members[members[i]];
        if (member.range != last_range.first) {
            last_range = {member.range,
                          rows_at_worst(list.kernel_of(member), list.range_of(member), device)};
        }
        rows += last_range.second;
        if (rows > most_groups_across / 2) {
            parts.emplace_back(&members[i], members.data() + members.size());
            members.resize(i);
            rows = 0;
        }
    }
    parts.push_back(std::move(members));
    return parts;
}

BatchTable::BatchTable(const LaunchList& list, std::span<const MemberIndex> members,
                       const Range::Sizes& local, std::size_t inline_bytes)
    : list_(list), members_(members), local_(local),
      stride_(row_header_words + list.kernel_of(list.members[members.front()]).word_count()),
      box_(groups_of(members.front())), rows_(members.size()) {
    const Member& first = list.members[members.front()];
    const auto is_alike = [&](MemberIndex index) {
        const Member& member = list.members[index];
        return member.range == first.range ||
               list.range_of(member).global_size() == list.range_of(first).global_size();
    };
    if (box_[2] > 1 || box_[1] > most_groups_across || !std::ranges::all_of(members, is_alike)) {
        fit_members(inline_bytes);
    }
}

BatchTable::BatchTable(const LaunchList& list, const Portion& portion, std::size_t inline_bytes)
    : BatchTable(list, {&portion.member, 1}, portion.local, inline_bytes) {
    if (portion.indices) {
        box_ = groups_of(portion.member);
        fit_part(*portion.indices);
    }
}

BatchTable::Groups BatchTable::groups_of(MemberIndex member) const {
    const std::array<std::uint32_t, 3> size = header_of(list_.range_of(list_.members[member])).size;
    return {covering(size[0], local_[0]), covering(size[1], local_[1]),
            covering(size[2], local_[2])};
}

void BatchTable::fit_part(const Stretch& part) {
    // Shares begin at a work-group and end at one or at the end of the range, where the kernel's
    // own bound stops the excess.
    const std::size_t axis = list_.range_of(list_.members[members_.front()]).dimensions() - 1;
    const std::size_t local = local_[axis];
    first_[axis] = static_cast<std::uint32_t>(part.begin / local);
    box_[axis] = static_cast<std::uint32_t>(divide_up(part.end, local)) - first_[axis];
    groups_ = {box_};
    if (box_[1] > most_groups_across) {
        // Rows must tile the share exactly, or they would run groups of the next one.
        std::uint32_t height = most_groups_across;
        while (box_[1] % height != 0) {
            --height;
        }
        box_[1] = height;
    }
    rows_ = rows_with(box_);
}

void BatchTable::fit_members(std::size_t inline_bytes) {
    groups_.reserve(members_.size());
    Groups box{1, 1, 1};
    std::size_t useful = 0;
    for (const MemberIndex member : members_) {
        const Groups& groups = groups_.emplace_back(groups_of(member));
        box[0] = std::max(box[0], groups[0]);
        box[1] = std::min(std::max(box[1], groups[1]), most_groups_across);
        useful += std::size_t{groups[0]} * groups[1] * groups[2];
    }
    if (needs_exact_rows(list_.kernel_of(list_.members[members_.front()]).signature,
                         inline_bytes > 0)) {
        fit_exactly();
        return;
    }
    const std::size_t group_cost = inline_bytes > 0 ? group_cost_on_gpu : group_cost_on_cpu;
    std::size_t best_cost = SIZE_MAX;
    while (true) {
        const std::size_t rows = rows_with(box);
        const std::size_t table_cost =
            rows * row_cost + (rows * stride_ * sizeof(Word) > inline_bytes ? upload_cost : 0);
        const std::size_t cost = table_cost + rows * box[0] * box[1] * group_cost;
        const bool first = best_cost == SIZE_MAX;
        if (!first &&
            (rows > most_groups_across || table_cost + useful * group_cost >= best_cost)) {
            return;
        }
        if (cost < best_cost) {
            best_cost = cost;
            box_ = box;
            rows_ = rows;
        }
        if (box[0] == 1 && box[1] == 1) {
            return;
        }
        std::uint32_t& longer = box[0] >= box[1] ? box[0] : box[1];
        longer = (longer + 1) / 2;
    }
}

void BatchTable::fit_exactly() {
    box_ = {0, 0, 1};
    for (const Groups& groups : groups_) {
        box_ = {std::gcd(box_[0], groups[0]), std::gcd(box_[1], groups[1]), 1};
    }
    rows_ = rows_with(box_);
}

std::size_t BatchTable::rows_with(const Groups& box) const {
    std::size_t rows = 0;
    for (const Groups& groups : groups_) {
        rows += std::size_t{covering(groups[0], box[0])} * covering(groups[1], box[1]) * groups[2];
    }
    return rows;
}

Range BatchTable::range() const {
    return Range(box_[0] * local_[0], box_[1] * local_[1], rows_ * local_[2])
        .local(local_[0], local_[1], local_[2]);
}

void BatchTable::write(Word* table) const {
    RowHeader header{};
    std::uint32_t header_range = UINT32_MAX;
    for (std::size_t i = 0; i < members_.size(); ++i) {
        const Member& member = list_.members[members_[i]];
        if (std::exchange(header_range, member.range) != member.range) {
            header = header_of(list_.range_of(member));
        }
        const auto add_row = [&] {
            std::memcpy(table, &header, sizeof header);
            std::copy_n(list_.words.data() + member.first_word, stride_ - row_header_words,
                        table + row_header_words);
            table += stride_;
        };
        if (groups_.empty()) {
            add_row();
            continue;
        }
        for (std::uint32_t z = 0; z < groups_[i][2]; ++z) {
            for (std::uint32_t y = 0; y < groups_[i][1]; y += box_[1]) {
                for (std::uint32_t x = 0; x < groups_[i][0]; x += box_[0]) {
                    header.first_group = {first_[0] + x, first_[1] + y, z};
                    add_row();
                }
            }
        }
    }
}

} // namespace clmulti::detail
