// Many small copies and fills as one table: rows, then what goes up, then what comes down.
#include "execute/copies.hpp"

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

/// Lets the kernel move whole vectors.
std::size_t padded(std::size_t bytes) { return round_up(bytes, 16); }

std::size_t source_bytes(const Move& move) { return move.period != 0 ? move.period : move.bytes; }

} // namespace

void enqueue_packed(const Enqueuer& to, MoveKernels& kernels, std::span<const Move> moves) {
    const std::size_t uploads_begin = moves.size() * sizeof(MoveRow);
    std::size_t downloads_begin = uploads_begin;
    std::size_t download_bytes = 0;
    for (const Move& move : moves) {
        downloads_begin += move.from.is_host() ? padded(source_bytes(move)) : 0;
        download_bytes += move.to.is_host() ? padded(move.bytes) : 0;
    }
    const Place staged = to.staging(downloads_begin + download_bytes);
    const Place table = to.scratch(downloads_begin + download_bytes);

    std::vector<void*> allocations;
    const auto address_of = [&](const Place& place) {
        if (std::find(allocations.rbegin(), allocations.rend(), place.allocation) ==
            allocations.rend()) {
            allocations.push_back(place.allocation);
        }
        return reinterpret_cast<std::uintptr_t>(place.address());
    };
    std::size_t next_upload = uploads_begin;
    std::size_t next_download = downloads_begin;
    std::byte* next_row = staged.address();
    for (const Move& move : moves) {
        const MoveRow row{move.to.is_host() ? next_download : address_of(move.to),
                          move.from.is_host() ? next_upload : address_of(move.from),
                          static_cast<std::uint32_t>(move.bytes),
                          static_cast<std::uint32_t>(move.period),
                          move.to.is_host(),
                          move.from.is_host()};
        std::memcpy(std::exchange(next_row, next_row + sizeof row), &row, sizeof row);
        if (move.from.is_host()) {
            move_on_host({move.from, staged + next_upload, source_bytes(move)});
            next_upload += padded(source_bytes(move));
        } else if (move.to.is_host()) {
            to.held().deliveries.push_back({staged + next_download, move.to, move.bytes});
            next_download += padded(move.bytes);
        }
    }

    enqueue_move(to, kernels, {staged, table, downloads_begin});
    kernels.move_rows(to, handle_of(table), moves.size(), allocations);
    if (download_bytes > 0) {
        enqueue_move(to, kernels,
                     {table + downloads_begin, staged + downloads_begin, download_bytes});
    }
}

} // namespace clmulti::detail
