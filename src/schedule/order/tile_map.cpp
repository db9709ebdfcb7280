#include "schedule/order/tile_map.hpp"

#include "common/arithmetic.hpp"

#include <boost/container_hash/hash.hpp>

#include <utility>

namespace clmulti::detail {
namespace {

/// An access keeps up to this many cells apart, and merges more where it can. The halos of its
/// neighbours cut a tile into 9 cells, and its own halo into 25; merged, they would be cut again.
constexpr std::size_t most_cells_kept_apart = 32;
/// Below this, finished cells are worth keeping: tiled programs use the same ones again.
constexpr std::size_t fewest_cells_to_forget = 32768;

Box common_part(const Box& a, const Box& b) {
    const auto common = [](ByteRange x, ByteRange y) {
        return ByteRange{std::max(x.begin, y.begin), std::min(x.end, y.end)};
    };
    return {common(a.rows, b.rows), common(a.columns, b.columns)};
}

/// Calls `use` for the parts of `box` above, below, left and right of `hole`, which overlaps it.
template <class Use> void for_each_part_around(const Box& box, const Box& hole, const Use& use) {
    const auto [rows, columns] = common_part(box, hole);
    for (const Box& part :
         {Box{{box.rows.begin, rows.begin}, box.columns},
          Box{{rows.end, box.rows.end}, box.columns}, Box{rows, {box.columns.begin, columns.begin}},
          Box{rows, {columns.end, box.columns.end}}}) {
        if (part.area() > 0) {
            use(part);
        }
    }
}

} // namespace

std::size_t TileMap::ShapeHash::operator()(const Shape& shape) const {
    return boost::hash_value(std::tuple(shape.range.begin, shape.range.end, shape.stripes.width));
}

TileMap::Boxes TileMap::boxes_of(const Shape& shape) const {
    const auto [begin, end] = shape.range;
    const std::size_t row = begin / pitch_;
    const std::size_t column = begin % pitch_;
    Boxes boxes;
    if (shape.stripes.pitch == pitch_) {
        // Stripes that pass the end of a row go on at the start of the next.
        const std::size_t rows = divide_up(end - begin, pitch_);
        const std::size_t right = column + std::min<std::size_t>(shape.stripes.width, pitch_);
        boxes.push_back({{row, row + rows}, {column, std::min(right, pitch_)}});
        if (right > pitch_) {
            boxes.push_back({{row + 1, row + rows + 1}, {0, right - pitch_}});
        }
    } else if (const std::size_t last_row = end / pitch_; last_row == row) {
        boxes.push_back({{row, row + 1}, {column, end % pitch_}});
    } else {
        // The end of one row, whole rows, and the start of another.
        const std::size_t first_whole = divide_up(begin, pitch_);
        for (const Box& box :
             {Box{{row, first_whole}, {column, pitch_}}, Box{{first_whole, last_row}, {0, pitch_}},
              Box{{last_row, last_row + 1}, {0, end % pitch_}}}) {
            if (box.area() > 0) {
                boxes.push_back(box);
            }
        }
    }
    return boxes;
}

void TileMap::add(ByteRange range, const Uses& uses) {
    if (uses.writer == Stamp::None && uses.readers.empty()) {
        return;
    }
    for (const Box& box : boxes_of({range, {}})) {
        index_.insert(box, uses);
    }
}

const Cells* TileMap::recall(const Shape& shape) const {
    const auto known = known_.find(shape);
    return known != known_.end() && std::ranges::all_of(known->second, &Cell::is_current)
               ? &known->second
               : nullptr;
}

const Cells& TileMap::cells_in(ByteRange range, Stripes stripes) {
    if (const Cells* cells = recall({range, stripes})) {
        return *cells;
    }
    found_.clear();
    for (const Box& box : boxes_of({range, stripes})) {
        index_.search(box, found_);
    }
    return found_;
}

void TileMap::read(ByteRange range, Stripes stripes, Stamp stamp, const Progress& progress) {
    for (const auto& cell : cells_for({range, stripes}, stamp, false, progress)) {
        cell->uses.read(stamp, progress);
    }
}

void TileMap::write(ByteRange range, Stripes stripes, Stamp stamp, bool by_launch,
                    const Progress& progress) {
    for (const auto& cell : cells_for({range, stripes}, stamp, true, progress)) {
        cell->uses.write(stamp, by_launch);
    }
}

const Cells& TileMap::cells_for(const Shape& shape, Stamp stamp, bool writes,
                                const Progress& progress) {
    const Stamp stamp_before = std::exchange(latest_stamp_, stamp);
    const bool wants_other_pitch = !shape.stripes.is_solid() && shape.stripes.pitch != pitch_;
    if (wants_other_pitch && progress.is_history(stamp_before)) {
        forget_history(progress);
        pitch_ = size() == 0 ? shape.stripes.pitch : pitch_;
    }
    if (const Cells* cells = recall(shape)) {
        return *cells;
    }
    if (size() > std::max(forget_at_, fewest_cells_to_forget)) {
        forget_history(progress);
    }
    // A program that keeps to its shapes has no more than a few for each cell.
    if (known_.size() > 4 * (size() + most_cells_kept_apart)) {
        known_.clear();
    }
    found_.clear();
    for (const Box& box : boxes_of(shape)) {
        carve(box, writes, progress);
    }
    return found_.size() <= most_cells_kept_apart ? known_[shape] = found_ : found_;
}

/// Makes the box consist of whole cells, and appends them to `found_`.
void TileMap::carve(const Box& box, bool writes, const Progress& progress) {
    Cells met;
    index_.search(box, met);
    const bool are_many = met.size() > most_cells_kept_apart;
    std::size_t covered = 0;
    for (const auto& cell : met) {
        covered += common_part(cell->box, box).area();
    }
    const bool has_whole_rows = box.columns.size() == pitch_;
    const bool replaces_all = writes && (are_many || has_whole_rows || covered < box.area());

    std::vector<Box> taken;
    for (const auto& cell : met) {
        if (are_many && progress.is_history(cell->uses.writer) &&
            cell->uses.forget_history(progress)) {
            index_.erase(*cell);
            continue;
        }
        const Box inside = common_part(cell->box, box);
        const bool sticks_out = inside.area() < cell->box.area();
        if (sticks_out || replaces_all) {
            index_.erase(*cell);
            for_each_part_around(cell->box, box,
                                 [&](const Box& part) { index_.insert(part, cell->uses); });
        }
        if (!replaces_all) {
            found_.push_back(sticks_out ? index_.insert(inside, cell->uses) : cell);
            taken.push_back(inside);
        }
    }
    if (replaces_all || are_many || covered < box.area()) {
        fill_gaps(box, std::move(taken));
    }
}

/// Makes new cells of all of the box that is not `taken`, and appends them to `found_`.
void TileMap::fill_gaps(const Box& box, std::vector<Box> taken) {
    std::vector<std::pair<Box, std::vector<Box>>> open;
    open.emplace_back(box, std::move(taken));
    while (!open.empty()) {
        const auto next = std::move(open.back());
        open.pop_back();
        const std::vector<Box>& holes = next.second;
        if (holes.empty()) {
            found_.push_back(index_.insert(next.first, {}));
            continue;
        }
        // As in quicksort, the middle one tends to halve the rest.
        for_each_part_around(next.first, holes[holes.size() / 2], [&](const Box& part) {
            std::ranges::copy_if(holes, std::back_inserter(open.emplace_back(part, 0).second),
                                 [&](const Box& hole) { return hole.overlaps(part); });
        });
    }
}

void TileMap::forget_history(const Progress& progress) {
    known_.clear();
    found_.clear();
    index_.search({{0, SIZE_MAX}, {0, SIZE_MAX}}, found_);
    for (const auto& cell : found_) {
        if (cell->uses.forget_history(progress)) {
            index_.erase(*cell);
        }
    }
    forget_at_ = 2 * size();
}

} // namespace clmulti::detail
