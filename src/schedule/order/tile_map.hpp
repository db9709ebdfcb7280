// The form that a hazard map takes for a buffer that is used in rectangles.
#pragma once

#include "common/stripes.hpp"
#include "schedule/order/cell_index.hpp"

#include <unordered_map>

namespace clmulti::detail {

/// Holds the uses of *cells*: boxes that do not overlap. Bytes in no cell have no use that matters.
///
/// An access is at most three boxes, however many rows it has. When it is recorded, the cells on
/// its edges are cut, so that it is made of whole cells. Those are remembered, and the same access
/// then costs one hash until one of them is cut again. Any other access searches the index.
///
/// Solid ranges, and rectangles of the map's pitch, are exact. A rectangle of another pitch counts
/// as the whole range that it spans, until the map holds only history and can take that pitch.
class TileMap {
public:
    explicit TileMap(std::size_t pitch) : pitch_(pitch) {}

    /// For bytes that are in no cell yet.
    void add(ByteRange range, const Uses& uses);

    /// The cells that overlap the access, perhaps with repeats. Valid until the next call.
    const Cells& cells_in(ByteRange range, Stripes stripes);
    void read(ByteRange range, Stripes stripes, Stamp stamp, const Progress& progress);
    void write(ByteRange range, Stripes stripes, Stamp stamp, bool by_launch,
               const Progress& progress);

    std::size_t size() const { return index_.size(); }

private:
    using Boxes = boost::container::small_vector<Box, 4>;

    struct Shape {
        ByteRange range;
        Stripes stripes;
        friend bool operator==(const Shape&, const Shape&) = default;
    };
    struct ShapeHash {
        std::size_t operator()(const Shape& shape) const;
    };

    Boxes boxes_of(const Shape& shape) const;
    const Cells* recall(const Shape& shape) const;
    /// The cells that make up exactly this access, which `step` is about to be recorded in.
    const Cells& cells_for(const Shape& shape, Stamp stamp, bool writes, const Progress& progress);
    void carve(const Box& box, bool writes, const Progress& progress);
    void fill_gaps(const Box& box, std::vector<Box> taken);
    void forget_history(const Progress& progress);

    std::size_t pitch_;
    CellIndex index_;
    std::unordered_map<Shape, Cells, ShapeHash> known_;
    /// The result of the latest search or carving.
    Cells found_;
    Stamp latest_stamp_ = Stamp::None;
    std::size_t forget_at_ = 0;
};

} // namespace clmulti::detail
