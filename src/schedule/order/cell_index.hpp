// Finds, among many boxes that do not overlap each other, those that a given box overlaps.
#pragma once

#include "schedule/model/byte_range.hpp"
#include "schedule/order/uses.hpp"

#include <map>
#include <memory>
#include <tuple>
#include <vector>

namespace clmulti::detail {

/// Rows and columns of a buffer that is seen as rows of one pitch. A column is one byte wide.
struct Box {
    ByteRange rows;
    ByteRange columns;

    std::size_t area() const { return rows.size() * columns.size(); }
    bool overlaps(const Box& other) const {
        return rows.overlaps(other.rows) && columns.overlaps(other.columns);
    }
};

/// A box whose bytes all have the same uses.
struct Cell {
    Box box;
    Uses uses;
    /// False once it has left its index.
    bool is_current = true;
};

using Cells = std::vector<std::shared_ptr<Cell>>;

/// Cells are sorted onto *shelves* by their rough height and width, and on each shelf by their top
/// left corner. Only a corner within one cell's size of a box can belong to a cell that overlaps
/// it, so a search looks at little else.
///
/// An R-tree took several times as long over the thin rows and columns that elimination leaves.
class CellIndex {
public:
    std::shared_ptr<Cell> insert(const Box& box, const Uses& uses);
    /// The caller must hold a reference to the cell.
    void erase(Cell& cell);
    /// Appends the cells that overlap the box.
    void search(const Box& box, Cells& cells) const;
    std::size_t size() const { return size_; }

private:
    /// Heights and widths are rounded up to powers of 8; these are the exponents to base 2.
    using Size = std::pair<unsigned, unsigned>;
    /// The band of rows, as high as the shelf's Size, in which a cell begins; its column; its row.
    using Corner = std::tuple<std::size_t, std::size_t, std::size_t>;

    struct Shelf {
        std::map<Corner, std::shared_ptr<Cell>> cells;
        std::size_t tallest = 0;
        std::size_t widest = 0;
    };

    static std::pair<Size, Corner> place_of(const Box& box);

    std::map<Size, Shelf> shelves_;
    std::size_t size_ = 0;
};

} // namespace clmulti::detail
