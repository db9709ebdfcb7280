#include "schedule/order/hazard_map.hpp"

#include <bit>
#include <utility>

namespace clmulti::detail {
namespace {

/// Below this, finished segments are worth keeping: tiled programs use the same ones again.
constexpr std::size_t fewest_segments_to_compact = 16384;

/// Whether they are equal but for history, which they then lose. The lists of readers may be long,
/// so they are looked at last.
bool are_alike(Uses& a, Uses& b, const Progress& progress) {
    if (a.writer != b.writer && !(progress.is_history(b.writer) && progress.is_history(a.writer))) {
        return false;
    }
    a.forget_history(progress);
    b.forget_history(progress);
    return a.readers == b.readers;
}

} // namespace

std::size_t HazardMap::segment_count() const {
    if (!pieces_) {
        return 1;
    }
    return pieces_->tiles ? pieces_->tiles->size() : pieces_->segments.size();
}

[[gnu::noinline]] TileMap& HazardMap::tiles(Stripes stripes) const {
    if (!pieces_->tiles) {
        pieces_->tiles = std::make_unique<TileMap>(stripes.pitch);
        for (const auto& [begin, segment] : pieces_->segments) {
            pieces_->tiles->add({begin, segment.end}, segment.uses);
        }
        pieces_->segments.clear();
        pieces_->index.assign(1, {});
    }
    return *pieces_->tiles;
}

[[gnu::noinline]] void HazardMap::read_new(ByteRange range, Stripes stripes, Stamp stamp,
                                           const Progress& progress) {
    if (range == extent_ && stripes.is_solid()) {
        whole_.read(stamp, progress);
        pieces_->last_whole_reader = stamp;
        return;
    }
    make_room(progress);
    if (pieces_->tiles || !stripes.is_solid()) {
        tiles(stripes).read(range, stripes, stamp, progress);
        return;
    }
    const auto first = cut_at(range.begin);
    const auto last = cut_at(range.end);
    if (std::next(first) != last) {
        merge(first, last, progress);
    }
    for (auto at = first; at != last; ++at) {
        at->second.uses.read(stamp, progress);
    }
    remember(first);
}

[[gnu::noinline]] void HazardMap::write_new(ByteRange range, Stripes stripes, Stamp stamp,
                                            bool by_launch, const Progress& progress) {
    if (range == extent_ && stripes.is_solid()) {
        pieces_.reset();
        whole_.write(stamp, by_launch);
        return;
    }
    make_room(progress);
    if (pieces_->tiles || !stripes.is_solid()) {
        tiles(stripes).write(range, stripes, stamp, by_launch, progress);
        return;
    }
    const auto first = cut_at(range.begin);
    const auto last = cut_at(range.end);
    for (auto at = std::next(first); at != last;) {
        at = erase(at);
    }
    first->second.end = range.end;
    remember(first);
    first->second.uses.write(stamp, by_launch);
}

[[gnu::noinline]] void HazardMap::note_writer(Stamp stamp, bool by_launch,
                                              const Progress& progress) {
    std::vector<Uses>& writers = pieces_->writers;
    // This writer follows the last reader of the whole, which stands for the writers before it.
    if (const Stamp reader = std::exchange(pieces_->last_whole_reader, Stamp::None);
        reader != Stamp::None) {
        writers.assign(1, {.writer = reader});
    }
    if (writers.size() > pieces_->prune_writers_at) {
        std::erase_if(writers, [&](const Uses& uses) { return progress.is_history(uses.writer); });
        std::ranges::sort(writers, {}, &Uses::writer);
        const auto same = [](const Uses& a, const Uses& b) { return a.writer == b.writer; };
        writers.erase(std::unique(writers.begin(), writers.end(), same), writers.end());
        pieces_->prune_writers_at = 2 * writers.size() + 8;
    }
    writers.push_back({.writer = stamp, .written_by_launch = by_launch});
}

void HazardMap::make_room(const Progress& progress) {
    if (!pieces_) {
        pieces_ = std::make_unique<Pieces>();
        pieces_->writers.push_back(
            {.writer = whole_.writer, .written_by_launch = whole_.written_by_launch});
        pieces_->segments.emplace(extent_.begin, Segment{extent_.end, std::move(whole_)});
        whole_ = {};
    }
    Segments& segments = pieces_->segments;
    if (segments.size() > std::max(pieces_->compact_at, fewest_segments_to_compact)) {
        merge(segments.begin(), segments.end(), progress);
        pieces_->compact_at = 2 * segments.size();
    }
    if (pieces_->index.size() < segments.size()) {
        pieces_->index.assign(std::bit_ceil(segments.size() + 1), {});
        for (auto at = segments.begin(); at != segments.end(); ++at) {
            remember(at);
        }
    }
}

void HazardMap::remember(Segments::iterator segment) {
    if (pieces_->find(segment->first) == nullptr) {
        auto& entries = pieces_->bucket(segment->first).entries;
        std::shift_right(entries.begin(), entries.end(), 1);
        entries.front() = {segment->first, &segment->second};
    }
}

HazardMap::Segments::iterator HazardMap::cut_at(std::size_t byte) {
    Segments& segments = pieces_->segments;
    if (byte == extent_.end) {
        return segments.end();
    }
    const auto after = segments.upper_bound(byte);
    const auto holder = std::prev(after);
    if (holder->first == byte) {
        return holder;
    }
    const auto rest = segments.emplace_hint(after, byte, holder->second);
    holder->second.end = byte;
    return rest;
}

HazardMap::Segments::iterator HazardMap::erase(Segments::iterator segment) {
    for (Bucket::Entry& entry : pieces_->bucket(segment->first).entries) {
        entry.segment = entry.segment == &segment->second ? nullptr : entry.segment;
    }
    return pieces_->segments.erase(segment);
}

void HazardMap::merge(Segments::iterator first, Segments::iterator last, const Progress& progress) {
    for (auto at = std::next(first); at != last;) {
        Segment& before = std::prev(at)->second;
        if (are_alike(before.uses, at->second.uses, progress)) {
            before.end = at->second.end;
            at = erase(at);
        } else {
            ++at;
        }
    }
}

} // namespace clmulti::detail
