// Writing, reading, filling, copying and prefetching buffers.
#include "api/buffer.hpp"
#include "api/submission.hpp"

#include <fmt/format.h>

#include <cstring>

namespace clmulti {

using namespace detail;

namespace {

/// Past this in an arena, a write waits for its turn instead of copying the caller's data, and a
/// read goes to pageable memory.
constexpr std::size_t most_snapshot_bytes = 256 * mib;
constexpr std::size_t largest_pinned_result = 32 * mib;

void check_same_size(std::string_view call, const AnyBuffer& buffer, std::size_t host_bytes) {
    if (host_bytes != buffer.size_bytes()) {
        throw Error(fmt::format("{}: expected {} elements, as many as the buffer has, given {}",
                                call, buffer.size(), host_bytes / buffer.element_type().size));
    }
}

Place place_of_host(const Core& core, std::span<const std::byte> bytes) {
    const bool pinned = bytes.size() > largest_packed_move &&
                        core.engine().memory().pinned().contains(bytes.data(), bytes.size());
    return Place::on_host(bytes.data(), pinned ? MemoryKind::Pinned : MemoryKind::Pageable);
}

HostBytes bytes_in(TransferArena& arena, std::size_t size) {
    TransferArena::Piece piece = arena.take(size);
    return {Place::on_host(piece.chunk.get(), MemoryKind::Pinned) + piece.offset,
            std::move(piece.chunk)};
}

Core& core_to_transfer(const AnyBuffer& buffer, std::string_view call) {
    Core& core = *Handles::inside(buffer)->core;
    Recording::refuse(core.engine(), call);
    core.engine().refuse_if_unusable();
    return core;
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
Event submit_transfer(const AnyBuffer& buffer, Mode mode, Action action,
                      std::optional<DeviceIndex> device = {}) {
    Submission submission(*Handles::inside(buffer)->core, device);
    submission.command().action = std::move(action);
    submission.touch(buffer, mode);
    if (device && device != the_host) {
        submission.check_room("a transfer", {});
    }
    return submission.commit();
}

} // namespace

Event AnyBuffer::write_bytes(std::span<const std::byte> from) const {
    check_same_size("write", *this, from.size());
    if (empty()) {
        return {};
    }
    Core& core = core_to_transfer(*this, "write()");
    TransferArena& arena = core.engine().memory().write_arena();
    if (from.size() <= largest_small_transfer && arena.bytes_held() < most_snapshot_bytes) {
        HostBytes snapshot = bytes_in(arena, from.size());
        std::memcpy(snapshot.place.address(), from.data(), from.size());
        return submit_transfer(*this, Mode::Overwrite, Write{std::move(snapshot)});
    }
    Event event = submit_transfer(*this, Mode::Overwrite, Write{{place_of_host(core, from)}});
    event.wait();
    return event;
}

void AnyBuffer::read_bytes(std::span<std::byte> to) const {
    check_same_size("read_into", *this, to.size());
    if (!empty()) {
        const Core& core = core_to_transfer(*this, "read()");
        submit_transfer(*this, Mode::Read, Read{{place_of_host(core, to)}}).wait();
    }
}

std::pair<Event, std::shared_ptr<const void>> AnyBuffer::read_later() const {
    if (empty()) {
        return {};
    }
    TransferArena& arena = core_to_transfer(*this, "read()").engine().memory().read_arena();
    HostBytes to;
    // A result may be kept for long: a very small one should not hold a whole chunk, nor a huge
    // one pinned memory. Where it can be used, the arena spares the page faults of fresh memory.
    if (size_bytes() >= kib && (size_bytes() <= largest_pinned_result || !arena.pins()) &&
        arena.bytes_held() < most_snapshot_bytes) {
        to = bytes_in(arena, size_bytes());
    } else {
        to.keep = allocate_pageable(size_bytes());
        to.place = Place::on_host(to.keep ? to.keep.get() : throw std::bad_alloc());
    }
    std::shared_ptr<const void> values(to.keep, to.place.address());
    return {submit_transfer(*this, Mode::Read, Read{std::move(to)}), std::move(values)};
}

Event AnyBuffer::fill_bytes(std::span<const std::byte> pattern) const {
    return fill_buffer(*this, pattern);
}

Event detail::fill_buffer(const AnyBuffer& buffer, std::span<const std::byte> pattern,
                          std::optional<DeviceIndex> device) {
    if (buffer.empty()) {
        return {};
    }
    const std::span<const std::byte> period = shortest_period(pattern);
    const auto copy = std::make_shared<std::vector<std::byte>>(period.begin(), period.end());
    return submit_transfer(buffer, Mode::Overwrite,
                           Fill{{Place::on_host(copy->data()), copy}, copy->size()}, device);
}

Event detail::copy_buffer(Core& core, const AnyBuffer& from, const AnyBuffer& to,
                          std::optional<DeviceIndex> device) {
    check_owner(core, from, "copy");
    check_owner(core, to, "copy");
    if (from.size_bytes() != to.size_bytes()) {
        throw Error(fmt::format("copy: expected buffers of equal size, given {} and {} elements",
                                from.size(), to.size()));
    }
    if (to.empty()) {
        return {};
    }
    if (overlap(from, to)) {
        return submit_together(core, [&] {
            const AnyBuffer between =
                new_buffer(Handles::inside(from)->core, from.element_type(), from.size());
            copy_buffer(core, from, between, device);
            copy_buffer(core, between, to, device);
        });
    }
    Submission submission(core, device);
    submission.command().action = Copy{};
    submission.touch(from, Mode::Read);
    submission.touch(to, Mode::Overwrite);
    return submission.commit();
}

Event Runtime::copy_bytes(const AnyBuffer& from, const AnyBuffer& to) const {
    return copy_buffer(Handles::core(*this), from, to);
}

Event detail::prefetch_buffer(const AnyBuffer& buffer, DeviceIndex device) {
    return buffer.empty() ? Event() : submit_transfer(buffer, Mode::Read, Prefetch{}, device);
}

Event Device::prefetch(const AnyBuffer& buffer) const {
    check_owner(Handles::core(*this), buffer, "prefetch");
    return prefetch_buffer(buffer, Handles::device(*this).value_or(device_at(0)));
}

} // namespace clmulti
