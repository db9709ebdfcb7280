// Many small copies and fills as one table: rows, then what goes up, then what comes down.
#include "execute/copy/copies.hpp"

#include "common/slab_address.hpp"

#include <algorithm>
#include <cstring>

namespace clmulti::detail {
namespace {

/// Mirrors the struct in moves.cl.
struct MoveRow {
    std::uint64_t to;
    std::uint64_t from;
    std::uint32_t bytes;
    std::uint32_t period;
    std::uint32_t to_in_table;
    std::uint32_t from_in_table;
};

/// A driver command costs about as much as repacking this.
constexpr std::size_t shortest_direct_run = 32 * kib;

/// Host memory that neighbouring moves use without a gap.
struct HostRun {
    Place host;
    std::size_t bytes = 0;
    std::size_t table_offset = 0;

    bool goes_directly() const {
        return host.kind == MemoryKind::Pinned && bytes >= shortest_direct_run;
    }
};

/// The host ends of one direction.
class HostRuns {
public:
    /// Returns the run and the offset in it.
    std::pair<std::size_t, std::size_t> add(const Place& host, std::size_t bytes) {
        if (runs_.empty() || runs_.back().host.kind != host.kind ||
            runs_.back().host.allocation != host.allocation ||
            runs_.back().host.offset + runs_.back().bytes != host.offset) {
            runs_.push_back({host});
        }
        return {runs_.size() - 1, std::exchange(runs_.back().bytes, runs_.back().bytes + bytes)};
    }

    /// Puts the runs of one kind in the table from `offset`, and returns where they end.
    std::size_t lay_out(std::size_t offset, bool direct) {
        for (HostRun& run : runs_) {
            if (run.goes_directly() == direct) {
                // Padding lets the kernel move whole vectors.
                run.table_offset = std::exchange(offset, offset + round_up(run.bytes, 16));
            }
        }
        return offset;
    }

    const std::vector<HostRun>& all() const { return runs_; }

private:
    std::vector<HostRun> runs_;
};

std::vector<void*> allocations_of(std::span<const Move> moves) {
    std::vector<void*> all;
    for (const Move& move : moves) {
        for (const Place* end : {&move.from, &move.to}) {
            if (!end->is_host() &&
                std::find(all.rbegin(), all.rend(), end->allocation) == all.rend()) {
                all.push_back(end->allocation);
            }
        }
    }
    return all;
}

} // namespace

bool try_enqueue_packed(const Enqueuer& to, MoveKernels& kernels, std::span<const Move> moves) {
    const std::vector<void*> allocations = allocations_of(moves);
    if (!to.device().info.has_svm && allocations.size() > most_slabs_in_a_launch) {
        return false;
    }
    HostRuns uploads;
    HostRuns downloads;
    std::vector<std::pair<std::size_t, std::size_t>> host_ends(moves.size());
    for (std::size_t i = 0; i < moves.size(); ++i) {
        const Move& move = moves[i];
        if (move.from.is_host()) {
            host_ends[i] = uploads.add(move.from, move.period != 0 ? move.period : move.bytes);
        } else if (move.to.is_host()) {
            host_ends[i] = downloads.add(move.to, move.bytes);
        }
    }
    // Staging mirrors the table as far as it is repacked.
    const std::size_t uploads_end = uploads.lay_out(moves.size() * sizeof(MoveRow), false);
    const std::size_t staged_end = downloads.lay_out(uploads_end, false);
    const Place staged = to.staging(staged_end);
    const Place table = to.scratch(downloads.lay_out(uploads.lay_out(staged_end, true), true));

    for (std::size_t i = 0; i < moves.size(); ++i) {
        const auto end_at = [&](const Place& place, const HostRuns& runs) -> std::uint64_t {
            if (place.is_host()) {
                return runs.all()[host_ends[i].first].table_offset + host_ends[i].second;
            }
            return place.word();
        };
        const Move& move = moves[i];
        const MoveRow row{end_at(move.to, downloads),
                          end_at(move.from, uploads),
                          static_cast<std::uint32_t>(move.bytes),
                          static_cast<std::uint32_t>(move.period),
                          move.to.is_host(),
                          move.from.is_host()};
        std::memcpy(staged.address() + i * sizeof row, &row, sizeof row);
    }

    for (const HostRun& run : uploads.all()) {
        if (run.goes_directly()) {
            enqueue_move(to, kernels, {run.host, table + run.table_offset, run.bytes});
        } else {
            move_on_host({run.host, staged + run.table_offset, run.bytes});
        }
    }
    enqueue_move(to, kernels, {staged, table, uploads_end});
    kernels.move_rows(to, to.handle_of(table), moves.size(), allocations);
    for (const HostRun& run : downloads.all()) {
        if (run.goes_directly()) {
            enqueue_move(to, kernels, {table + run.table_offset, run.host, run.bytes});
        } else {
            to.held().deliveries.push_back({staged + run.table_offset, run.host, run.bytes});
        }
    }
    if (staged_end > uploads_end) {
        enqueue_move(to, kernels,
                     {table + uploads_end, staged + uploads_end, staged_end - uploads_end});
    }
    return true;
}

} // namespace clmulti::detail
