#include "schedule/merge/batch_table.hpp"

#include "common/batch_row.hpp"
#include "schedule/model/kernel_state.hpp"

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

std::array<std::uint32_t, 3> groups_of(const Word* row, const Range::Sizes& local) {
    RowHeader header{};
    std::memcpy(&header, row, sizeof header);
    return {covering(header.size[0], local[0]), covering(header.size[1], local[1]),
            covering(header.size[2], local[2])};
}

} // namespace

BatchTable::BatchTable(const Launches& launches, const Range::Sizes& local,
                       std::size_t inline_bytes)
    : launches_(launches), local_(local), stride_(launches.rows.size() / launches.count),
      box_(groups_of(launches.rows.data(), local)), rows_(launches.count) {
    if (launches.part) {
        fit_part(*launches.part);
        return;
    }
    bool alike = box_[2] == 1 && box_[1] <= most_groups_across;
    for (std::size_t at = stride_; alike && at < launches.rows.size(); at += stride_) {
        alike = std::memcmp(&launches.rows[at], launches.rows.data(), sizeof(RowHeader::size)) == 0;
    }
    if (!alike) {
        fit_members(inline_bytes);
    }
}

void BatchTable::fit_part(const Stretch& part) {
    // Shares begin at a work-group and end at one or at the end of the range, where the kernel's
    // own bound stops the excess.
    const std::size_t axis = launches_.range.dimensions() - 1;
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
    groups_.reserve(launches_.count);
    Groups box{1, 1, 1};
    std::size_t useful = 0;
    for (std::size_t at = 0; at < launches_.rows.size(); at += stride_) {
        const Groups& groups = groups_.emplace_back(groups_of(&launches_.rows[at], local_));
        box[0] = std::max(box[0], groups[0]);
        box[1] = std::min(std::max(box[1], groups[1]), most_groups_across);
        useful += std::size_t{groups[0]} * groups[1] * groups[2];
    }
    if (needs_exact_rows(launches_.kernel->signature, inline_bytes > 0)) {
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

Range::Sizes BatchTable::global_size() const {
    return {box_[0] * local_[0], box_[1] * local_[1], rows_ * local_[2]};
}

void BatchTable::write(Word* table) const {
    if (groups_.empty()) {
        std::copy_n(launches_.rows.data(), launches_.rows.size(), table);
        return;
    }
    const Word* member = launches_.rows.data();
    for (const Groups& groups : groups_) {
        for (std::uint32_t z = 0; z < groups[2]; ++z) {
            for (std::uint32_t y = 0; y < groups[1]; y += box_[1]) {
                for (std::uint32_t x = 0; x < groups[0]; x += box_[0]) {
                    const Groups first{first_[0] + x, first_[1] + y, z};
                    std::copy_n(member, stride_, table);
                    std::memcpy(reinterpret_cast<std::byte*>(table) +
                                    offsetof(RowHeader, first_group),
                                first.data(), sizeof first);
                    table += stride_;
                }
            }
        }
        member += stride_;
    }
}

} // namespace clmulti::detail
