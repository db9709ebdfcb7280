#include "core/transfers.hpp"

#include <cstring>

namespace clmulti::detail {
namespace {

/// Past this in an arena, a write waits for its turn instead of copying the caller's data, and a
/// read goes to pageable memory.
constexpr std::size_t most_snapshot_bytes = 256 * mib;
constexpr std::size_t largest_pinned_result = 32 * mib;

Place place_of_host(const Memory& memory, const void* address, std::size_t size) {
    const bool pinned = size > largest_packed_move && memory.pinned().contains(address, size);
    return Place::on_host(address, pinned ? MemoryKind::Pinned : MemoryKind::Pageable);
}

HostBytes bytes_in(TransferArena& arena, std::size_t size) {
    TransferArena::Piece piece = arena.take(size);
    return {Place::on_host(piece.chunk.get(), MemoryKind::Pinned) + piece.offset,
            std::move(piece.chunk)};
}

/// For transfers that use the caller's memory, which a recording cannot hold.
const Memory& memory_for(const Bytes& bytes, std::string_view call) {
    const Engine& engine = bytes.buffer->core->engine();
    Recording::refuse(engine, call);
    engine.refuse_if_unusable();
    return engine.memory();
}

/// Drivers fill fastest with short patterns, and only with those whose size is a power of two.
std::span<const std::byte> shortest_period(std::span<const std::byte> pattern) {
    for (const std::size_t period :
         {std::size_t{4}, std::size_t{8}, std::size_t{16}, std::size_t{1}}) {
        if (period < pattern.size() && pattern.size() % period == 0 &&
            std::ranges::equal(pattern.subspan(period), pattern.first(pattern.size() - period))) {
            return pattern.first(period);
        }
    }
    return pattern;
}

template <class Action>
Receipt submit_transfer(const Bytes& bytes, Mode mode, Action action,
                        std::optional<DeviceIndex> device = {}) {
    Submission submission(*bytes.buffer->core, device);
    submission.command().action = std::move(action);
    submission.touch(bytes, mode);
    if (device && device != the_host) {
        submission.check_room("a transfer");
    }
    return submission.commit();
}

} // namespace

Receipt submit_write(const Bytes& to, const void* from) {
    const Place place = place_of_host(memory_for(to, "write()"), from, to.size());
    return submit_transfer(to, Mode::Overwrite, Write{{place}});
}

std::optional<Receipt> submit_write_of_copy(const Bytes& to, const void* from) {
    TransferArena& arena = memory_for(to, "write()").write_arena();
    if (to.size() > largest_small_transfer || arena.bytes_held() >= most_snapshot_bytes) {
        return std::nullopt;
    }
    HostBytes snapshot = bytes_in(arena, to.size());
    std::memcpy(snapshot.place.address(), from, to.size());
    return submit_transfer(to, Mode::Overwrite, Write{std::move(snapshot)});
}

Receipt submit_read(const Bytes& from, void* to) {
    const Place place = place_of_host(memory_for(from, "read()"), to, from.size());
    return submit_transfer(from, Mode::Read, Read{{place}});
}

std::pair<Receipt, std::shared_ptr<const void>> submit_read(const Bytes& from) {
    TransferArena& arena = memory_for(from, "read()").read_arena();
    HostBytes to;
    // A result may be kept for long: a very small one should not hold a whole chunk, nor a huge
    // one pinned memory. Where it can be used, the arena spares the page faults of fresh memory.
    if (from.size() >= kib && (from.size() <= largest_pinned_result || !arena.pins()) &&
        arena.bytes_held() < most_snapshot_bytes) {
        to = bytes_in(arena, from.size());
    } else {
        to.keep = allocate_pageable(from.size());
        to.place = Place::on_host(to.keep ? to.keep.get() : throw std::bad_alloc());
    }
    std::shared_ptr<const void> values(to.keep, to.place.address());
    return {submit_transfer(from, Mode::Read, Read{std::move(to)}), std::move(values)};
}

Receipt submit_fill(const Bytes& to, std::span<const std::byte> pattern,
                    std::optional<DeviceIndex> device) {
    const std::span<const std::byte> period = shortest_period(pattern);
    const auto copy = std::make_shared<std::vector<std::byte>>(period.begin(), period.end());
    return submit_transfer(to, Mode::Overwrite,
                           Fill{{Place::on_host(copy->data()), copy}, copy->size()}, device);
}

Receipt submit_copy(const Bytes& from, const Bytes& to, std::optional<DeviceIndex> device) {
    const std::shared_ptr<Core>& core = to.buffer->core;
    if (from.overlaps(to)) {
        return submit_together(*core, [&] {
            const HeldBytes between = new_bytes(core, from.size());
            submit_copy(from, between, device);
            submit_copy(between, to, device);
        });
    }
    Submission submission(*core, device);
    submission.command().action = Copy{};
    submission.touch(to, Mode::Overwrite);
    // The source stays where it is, and so needs no room.
    if (device) {
        submission.check_room("a copy");
    }
    submission.touch(from, Mode::Read);
    std::ranges::reverse(submission.command().accesses);
    return submission.commit();
}

Receipt submit_prefetch(const Bytes& bytes, DeviceIndex device) {
    return submit_transfer(bytes, Mode::Read, Prefetch{}, device);
}

} // namespace clmulti::detail
