// Which steps last wrote and have since read each byte of one copy of a buffer.
#pragma once

#include "common/stripes.hpp"
#include "schedule/model/byte_range.hpp"
#include "schedule/model/ids.hpp"

#include <boost/container/small_vector.hpp>

#include <array>
#include <map>
#include <memory>
#include <vector>

namespace clmulti::detail {

using Readers = boost::container::small_vector<StepId, 2>;

/// What hazard maps ask in order to stay small.
class Progress {
public:
    virtual ~Progress() = default;

    /// The step has ended well, so nothing needs to remember it.
    virtual bool is_history(StepId step) const = 0;
    /// Drops readers that have ended, or that another in the list is sure to follow.
    virtual void prune(Readers& readers) const = 0;
};

struct Uses {
    StepId writer = StepId::None;
    bool written_by_launch = false;
    std::uint32_t prune_at = 4;
    Readers readers{};

    void write(StepId step, bool by_launch) {
        writer = step;
        written_by_launch = by_launch;
        readers.clear();
    }

    void read(StepId step, const Progress& progress) {
        if (step == writer || (!readers.empty() && readers.back() == step)) {
            return;
        }
        if (readers.size() >= prune_at) {
            progress.prune(readers);
            prune_at = static_cast<std::uint32_t>(2 * readers.size() + 8);
        }
        readers.push_back(step);
    }
};

/// A range that was used before costs constant time, and a new one a logarithm. A part that spans
/// many earlier ones merges them where it can; a read of the whole leaves them alone.
class HazardMap {
public:
    explicit HazardMap(ByteRange extent) : extent_(extent) {}

    /// Calls `visit(const Uses&)` for all that overlaps `range`.
    template <class Visit>
    void for_each(ByteRange range, Stripes /*stripes*/, const Visit& visit) const {
        if (!pieces_) {
            visit(whole_);
            return;
        }
        if (const Uses* known = recall(range)) {
            visit(*known);
        } else {
            const Segments& segments = pieces_->segments;
            for (auto at = std::prev(segments.upper_bound(range.begin));
                 at != segments.end() && at->first < range.end; ++at) {
                visit(at->second.uses);
            }
        }
        if (!whole_.readers.empty()) {
            visit(whole_);
        }
    }

    /// The same for a reader that only needs to follow every writer. It may also be shown writers
    /// whose bytes have been overwritten, and steps that follow writers in their stead.
    template <class Visit>
    void for_each_to_read(ByteRange range, Stripes stripes, const Visit& visit) const {
        if (pieces_ && range == extent_) {
            std::ranges::for_each(pieces_->writers, visit);
        } else {
            for_each(range, stripes, visit);
        }
    }

    void read(ByteRange range, Stripes /*stripes*/, StepId step, const Progress& progress) {
        if (Uses* known = exactly(range)) {
            known->read(step, progress);
        } else {
            read_new(range, step, progress);
        }
    }

    void write(ByteRange range, Stripes /*stripes*/, StepId step, bool by_launch,
               const Progress& progress) {
        Uses* known = exactly(range);
        (known != nullptr ? *known : replace(range, progress)).write(step, by_launch);
        if (pieces_ && (pieces_->writers.back().writer != step ||
                        pieces_->last_whole_reader != StepId::None)) {
            note_writer(step, by_launch, progress);
        }
    }

    /// Where a look at `range` will go first, and then next; null if nowhere. For prefetching.
    const void* first_stop(ByteRange range) const {
        return pieces_ ? &pieces_->bucket(range.begin) : nullptr;
    }
    const void* second_stop(ByteRange range) const {
        return pieces_ ? pieces_->find(range.begin) : nullptr;
    }

    std::size_t segment_count() const { return pieces_ ? pieces_->segments.size() : 1; }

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
        Segments segments;
        /// A hashed index of most of `segments`, since searching them misses the cache at every
        /// level.
        std::vector<Bucket> index;
        std::size_t compact_at = 0;
        /// A reader of the extent needs these and nothing else. Never empty.
        std::vector<Uses> writers;
        std::size_t prune_writers_at = 0;
        /// Since the last write.
        StepId last_whole_reader = StepId::None;

        Bucket& bucket(std::size_t begin) {
            constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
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

    Uses* exactly(ByteRange range) {
        if (pieces_) {
            return range == extent_ ? nullptr : recall(range);
        }
        return range == extent_ ? &whole_ : nullptr;
    }

    void read_new(ByteRange range, StepId step, const Progress& progress);
    Uses& replace(ByteRange range, const Progress& progress);
    void note_writer(StepId step, bool by_launch, const Progress& progress);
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
