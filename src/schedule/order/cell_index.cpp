#include "schedule/order/cell_index.hpp"

#include <bit>

namespace clmulti::detail {

std::pair<CellIndex::Size, CellIndex::Corner> CellIndex::place_of(const Box& box) {
    const auto exponent = [](ByteRange side) {
        return static_cast<unsigned>(std::bit_width(side.size() - 1) + 2) / 3 * 3;
    };
    const Size size{exponent(box.rows), exponent(box.columns)};
    return {size, {box.rows.begin >> size.first, box.columns.begin, box.rows.begin}};
}

std::shared_ptr<Cell> CellIndex::insert(const Box& box, const Uses& uses) {
    const auto [size, corner] = place_of(box);
    Shelf& shelf = shelves_[size];
    shelf.tallest = std::max(shelf.tallest, box.rows.size());
    shelf.widest = std::max(shelf.widest, box.columns.size());
    ++size_;
    return shelf.cells[corner] = std::make_shared<Cell>(Cell{box, uses});
}

void CellIndex::erase(Cell& cell) {
    cell.is_current = false;
    const auto [size, corner] = place_of(cell.box);
    const auto shelf = shelves_.find(size);
    shelf->second.cells.erase(corner);
    if (shelf->second.cells.empty()) {
        shelves_.erase(shelf);
    }
    --size_;
}

void CellIndex::search(const Box& box, Cells& cells) const {
    for (const auto& [size, shelf] : shelves_) {
        const std::size_t top = box.rows.begin - std::min(box.rows.begin, shelf.tallest - 1);
        const std::size_t left = box.columns.begin - std::min(box.columns.begin, shelf.widest - 1);
        const std::size_t last_band = (box.rows.end - 1) >> size.first;
        auto at = shelf.cells.lower_bound({top >> size.first, left, 0});
        while (at != shelf.cells.end() && std::get<0>(at->first) <= last_band) {
            const auto [band, column, row] = at->first;
            if (column < left || column >= box.columns.end) {
                at = shelf.cells.lower_bound({column < left ? band : band + 1, left, 0});
                continue;
            }
            if (at->second->box.overlaps(box)) {
                cells.push_back(at->second);
            }
            ++at;
        }
    }
}

} // namespace clmulti::detail
