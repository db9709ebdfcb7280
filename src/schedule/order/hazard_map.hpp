// Which steps last wrote and have since read each byte of one copy of a buffer.
#pragma once

#include "common/arithmetic.hpp"
#include "schedule/order/tile_map.hpp"

#include <array>
#include <map>
#include <memory>
#include <vector>

namespace clmulti::detail {

/// A range that was used before costs constant time, and a new one a logarithm. A part that spans
/// many earlier ones merges them where it can; a read of the whole leaves them alone.
///
/// The map takes the simplest of three forms that will do: one Uses for the whole, segments for
/// ranges, or a TileMap once it has met a rectangle. A write of the whole returns it to the first.
///
/// Look at an access with for_each() before recording it: a write may forget all that was shown.
class HazardMap {
public:
    explicit HazardMap(ByteRange extent) : extent_(extent) {}

    /// Calls `visit(const Uses&)` for all that overlaps `range`.
    template <class Visit>
    void for_each(ByteRange range, Stripes stripes, const Visit& visit) const {
        if (!pieces_) {
            visit(whole_);
            return;
        }
        if (const Uses* known = recall(range)) {
            visit(*known);
        } else {
            for_each_piece(range, stripes, visit);
        }
        if (!whole_.readers.empty()) {
            visit(whole_);
        }
    }

    /// The same for a reader that only needs to follow every writer. It may also be shown writers
    /// whose bytes have been overwritten, and steps that follow writers in their stead.
    template <class Visit>
    void for_each_to_read(ByteRange range, Stripes stripes, const Visit& visit) const {
        if (pieces_ && range == extent_ && stripes.is_solid()) {
            std::ranges::for_each(pieces_->writers, visit);
        } else {
            for_each(range, stripes, visit);
        }
    }

    void read(ByteRange range, Stripes stripes, Stamp stamp, const Progress& progress) {
        if (Uses* known = exactly(range, stripes)) {
            known->read(stamp, progress);
        } else {
            read_new(range, stripes, stamp, progress);
        }
    }

    void write(ByteRange range, Stripes stripes, Stamp stamp, bool by_launch,
               const Progress& progress) {
        if (Uses* known = exactly(range, stripes)) {
            known->write(stamp, by_launch);
        } else {
            write_new(range, stripes, stamp, by_launch, progress);
        }
        if (pieces_ && (pieces_->writers.back().writer != stamp ||
                        pieces_->last_whole_reader != Stamp::None)) {
            note_writer(stamp, by_launch, progress);
        }
    }

    /// Where a look at `range` will go first, and then next; null if nowhere. For prefetching.
    const void* first_stop(ByteRange range) const {
        return pieces_ ? &pieces_->bucket(range.begin) : nullptr;
    }
    const void* second_stop(ByteRange range) const {
        return pieces_ ? pieces_->find(range.begin) : nullptr;
    }

    /// How many segments or rectangles it holds.
    std::size_t segment_count() const;

private:
    struct Segment {
        std::size_t end = 0;
        Uses uses;
    };
    /// By first byte; they cover the extent.
    using Segments = std::map<std::size_t, Segment>;

    /// One cache line of the index, newest entry first.
    struct alignas(64) Bucket {
        struct Entry {
            std::size_t begin = 0;
            Segment* segment = nullptr;
        };
        std::array<Entry, 4> entries;
    };

    struct Pieces {
        /// Empty once there are `tiles`.
        Segments segments;
        std::unique_ptr<TileMap> tiles;
        /// A hashed index of most of `segments`, since searching them misses the cache at every
        /// level.
        std::vector<Bucket> index;
        std::size_t compact_at = 0;
        /// A reader of the extent needs these and nothing else. Never empty.
        std::vector<Uses> writers;
        std::size_t prune_writers_at = 0;
        /// Since the last write.
        Stamp last_whole_reader = Stamp::None;

        Bucket& bucket(std::size_t begin) {
            const std::uint64_t mixed = begin * golden_ratio;
            return index[(((mixed ^ (mixed >> 32)) * golden_ratio) >> 32) & (index.size() - 1)];
        }

        Segment* find(std::size_t begin) {
            for (const Bucket::Entry& entry : bucket(begin).entries) {
                if (entry.begin == begin && entry.segment != nullptr) {
                    return entry.segment;
                }
            }
            return nullptr;
        }
    };

    Uses* recall(ByteRange range) const {
        Segment* segment = pieces_->find(range.begin);
        return segment != nullptr && segment->end == range.end ? &segment->uses : nullptr;
    }

    template <class Visit>
    void for_each_piece(ByteRange range, Stripes stripes, const Visit& visit) const {
        if (pieces_->tiles || !stripes.is_solid()) {
            for (const auto& cell : tiles(stripes).cells_in(range, stripes)) {
                visit(cell->uses);
            }
            return;
        }
        const Segments& segments = pieces_->segments;
        for (auto at = std::prev(segments.upper_bound(range.begin));
             at != segments.end() && at->first < range.end; ++at) {
            visit(at->second.uses);
        }
    }

    Uses* exactly(ByteRange range, Stripes stripes) {
        if (pieces_) {
            return range == extent_ || !stripes.is_solid() ? nullptr : recall(range);
        }
        return range == extent_ && stripes.is_solid() ? &whole_ : nullptr;
    }

    /// Turns the segments into tiles of this pitch, unless that has been done.
    TileMap& tiles(Stripes stripes) const;
    void read_new(ByteRange range, Stripes stripes, Stamp stamp, const Progress& progress);
    void write_new(ByteRange range, Stripes stripes, Stamp stamp, bool by_launch,
                   const Progress& progress);
    void note_writer(Stamp stamp, bool by_launch, const Progress& progress);
    void make_room(const Progress& progress);
    void remember(Segments::iterator segment);
    Segments::iterator cut_at(std::size_t byte);
    Segments::iterator erase(Segments::iterator segment);
    void merge(Segments::iterator first, Segments::iterator last, const Progress& progress);

    std::unique_ptr<Pieces> pieces_;
    ByteRange extent_;
    /// Stands for the extent while there are no pieces; beside them, holds only its readers.
    Uses whole_;
};

} // namespace clmulti::detail
