#include "execute/launch/table.hpp"

namespace clmulti::detail {

Table::Table(const OpenDevice& device, const LaunchList& list, const Merged& merged)
    : list_(list), merged_(merged), rows_(list, merged),
      pieces_(merged.is_batch() ? cut_into_boxes(device, list, merged, rows_)
                                : cut_by_directory(device, list, merged, rows_)) {}

[[gnu::flatten]] void Table::write(Word* words) {
    const Member* const members = list_.members.data();
    if (pieces_.boxes.empty()) {
        for (const MemberIndex index : merged_.members) {
            words = rows_.write(members[index], words);
        }
    }
    for (const auto& [index, first] : pieces_.boxes) {
        words = rows_.write(members[index], words);
        std::ranges::copy(row_shape(list_.range_of(members[index]), {first[0], first[1], first[2]}),
                          words - shape_words);
    }
    std::ranges::copy(std::as_bytes(std::span(pieces_.directory)),
                      reinterpret_cast<std::byte*>(words));
}

} // namespace clmulti::detail
