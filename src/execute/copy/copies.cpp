#include "execute/copy/copies.hpp"

#include <bit>
#include <cstring>
#include <numeric>

namespace clmulti::detail {
namespace {

/// Packing takes up to three commands, so fewer moves are better off alone.
constexpr std::size_t fewest_packed_moves = 4;
/// A CPU device copies this twice in the time that it takes over a command.
constexpr std::size_t largest_packed_on_cpu = 8 * kib;
constexpr std::size_t largest_driver_pattern = 128;
constexpr std::size_t largest_scratch_hop = 16 * mib;

/// The pattern is repeated into a block of whole vectors, which a kernel then copies again and
/// again.
void enqueue_fill_by_kernel(const Enqueuer& to, MoveKernels& kernels, const Move& move) {
    constexpr std::size_t vector = 16;
    const std::size_t block =
        std::min(round_up(MoveKernels::block_bytes, std::lcm(move.period, vector)), move.bytes);
    const Place staged = to.staging(block);
    const Place on_device = to.scratch(block + vector) + move.to.offset % vector;
    move_on_host({move.from, staged, block, move.period});
    enqueue_move(to, kernels, {staged, on_device, block});
    kernels.move_span(to, {on_device, move.to, move.bytes, block});
}

void enqueue_fill(const Enqueuer& to, MoveKernels& kernels, const Move& move) {
    const void* pattern = move.from.address();
    if (needs_kernel(to.device(), move)) {
        enqueue_fill_by_kernel(to, kernels, move);
    } else if (move.to.kind == MemoryKind::Svm) {
        check(clEnqueueSVMMemFill(to.queue(), move.to.address(), pattern, move.period, move.bytes,
                                  0, nullptr, to.event()),
              "clEnqueueSVMMemFill");
    } else {
        check(clEnqueueFillBuffer(to.queue(), to.handle_of(move.to), pattern, move.period,
                                  move.to.offset, move.bytes, 0, nullptr, to.event()),
              "clEnqueueFillBuffer");
    }
}

/// Between the host and SVM that only kernels may touch.
void enqueue_through_scratch(const Enqueuer& to, MoveKernels& kernels, const Move& move) {
    const Place scratch = to.scratch(std::min(move.bytes, largest_scratch_hop));
    for (std::size_t done = 0; done < move.bytes; done += largest_scratch_hop) {
        const std::size_t bytes = std::min(move.bytes - done, largest_scratch_hop);
        enqueue_move(to, kernels, {move.from + done, scratch, bytes});
        enqueue_move(to, kernels, {scratch, move.to + done, bytes});
    }
}

/// A driver may block on pageable memory until the queue is idle, which would stop all dispatch.
void enqueue_staged(const Enqueuer& to, MoveKernels& kernels, Move move) {
    Echo echo;
    if (to.device().quirks.prefers_pinned && move.period == 0) {
        if (move.from.kind == MemoryKind::Pageable) {
            const Place staged = to.staging(move.bytes);
            move_on_host({std::exchange(move.from, staged), staged, move.bytes});
        } else if (move.to.kind == MemoryKind::Pageable) {
            const Place staged = to.staging(move.bytes);
            to.held().deliveries.push_back({staged, std::exchange(move.to, staged), move.bytes});
            if (Echo::suits(move.from.offset, move.bytes)) {
                echo = Echo(staged.address(), move.bytes);
            }
        }
    }
    enqueue_move(to, kernels, move);
    to.held().echo = echo;
}

} // namespace

bool needs_kernel(const OpenDevice& device, const Move& move) {
    const bool has_svm_end = move.from.kind == MemoryKind::Svm || move.to.kind == MemoryKind::Svm;
    const bool is_odd_fill = move.period != 0 && (!std::has_single_bit(move.period) ||
                                                  move.period > largest_driver_pattern ||
                                                  move.to.offset % move.period != 0);
    return is_odd_fill || (has_svm_end && (move.from.is_in_cl_mem() || move.to.is_in_cl_mem() ||
                                           !device.quirks.copies_beside_kernels));
}

void enqueue_move(const Enqueuer& to, MoveKernels& kernels, const Move& move) {
    const bool from_plain = move.from.is_in_cl_mem();
    const bool to_plain = move.to.is_in_cl_mem();
    const bool has_host_end = move.from.is_host() || move.to.is_host();
    if (move.period != 0) {
        enqueue_fill(to, kernels, move);
    } else if (from_plain && to_plain) {
        check(clEnqueueCopyBuffer(to.queue(), to.handle_of(move.from), to.handle_of(move.to),
                                  move.from.offset, move.to.offset, move.bytes, 0, nullptr,
                                  to.event()),
              "clEnqueueCopyBuffer");
    } else if (to_plain && has_host_end) {
        check(clEnqueueWriteBuffer(to.queue(), to.handle_of(move.to), CL_FALSE, move.to.offset,
                                   move.bytes, move.from.address(), 0, nullptr, to.event()),
              "clEnqueueWriteBuffer");
    } else if (from_plain && has_host_end) {
        check(clEnqueueReadBuffer(to.queue(), to.handle_of(move.from), CL_FALSE, move.from.offset,
                                  move.bytes, move.to.address(), 0, nullptr, to.event()),
              "clEnqueueReadBuffer");
    } else if (!needs_kernel(to.device(), move)) {
        check(clEnqueueSVMMemcpy(to.queue(), CL_FALSE, move.to.address(), move.from.address(),
                                 move.bytes, 0, nullptr, to.event()),
              "clEnqueueSVMMemcpy");
    } else if (has_host_end) {
        enqueue_through_scratch(to, kernels, move);
    } else {
        kernels.move_span(to, move);
    }
}

void enqueue_moves(const Enqueuer& to, MoveKernels& kernels, const Moves& moves) {
    const bool are_small = !to.device().quirks.svm_is_host_memory ||
                           moves.bytes <= moves.moves.size() * largest_packed_on_cpu;
    if (moves.moves.size() >= fewest_packed_moves && are_small && kernels.ready() &&
        try_enqueue_packed(to, kernels, moves.moves)) {
        return;
    }
    for (const Move& move : moves.moves) {
        enqueue_staged(to, kernels, move);
    }
}

void move_on_host(const Move& move) {
    std::byte* target = move.to.address();
    if (move.period == 1) {
        std::memset(target, std::to_integer<int>(*move.from.address()), move.bytes);
        return;
    }
    // A pattern is laid down once and then doubled.
    std::size_t done = move.period == 0 ? move.bytes : move.period;
    std::memmove(target, move.from.address(), done);
    for (; done < move.bytes; done *= 2) {
        std::memcpy(target + done, target, std::min(done, move.bytes - done));
    }
}

} // namespace clmulti::detail
