// The last part of a fused kernel's source: the kernel itself. Each work-group takes pieces of the
// table that src/common/table.hpp describes, and runs their rows by clmulti_run_row().

typedef struct {
    uint directory, strands, pieces, first_item, end_item, has_barriers, has_counters;
} clmulti_Plan;

// Which work-items a piece runs, and where its rows lie in the table.
typedef struct {
    uint first, end, first_word, end_word;
} clmulti_Piece;

#if clmulti_inline_words > 0
// A macro, since taking the address of the rows would give each work-item a copy of it.
#define clmulti_table_word(i) (clmulti_table ? clmulti_table[i] : clmulti_rows.clmulti_words[i])
#else
#define clmulti_table_word(i) clmulti_table[i]
#endif

// The next piece that nobody has taken, or a number past the last.
clmulti_function uint clmulti_draw(clmulti_Plan plan, volatile __global uint* counters) {
    const uint piece = atomic_inc(clmulti_drawn(counters));
    // Each work-group draws one number too many. The last to do so leaves the counters at zero.
    if (piece == plan.pieces + clmulti_real_groups() - 1) {
        clmulti_await(clmulti_done(counters), plan.has_counters ? plan.pieces : 0);
        *clmulti_drawn(counters) = 0;
        *clmulti_done(counters) = 0;
    }
    return piece;
}

#if clmulti_loops
// On a CPU a work-group is a thread, which the system may put aside for milliseconds. Others must
// not keep its core busy meanwhile. So with counters a group takes a piece only once that can run,
// and ends if it has to wait long. The group that it waited for carries on.

// False if the pieces are not done within a few hundred microseconds.
clmulti_function bool clmulti_await_briefly(volatile __global uint* counter, uint count) {
    for (uint looks = 0; *counter < count; ++looks) {
        if (looks == 1 << 19) {
            return false;
        }
    }
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    return true;
}

// The last work-group to end leaves the counters at zero.
clmulti_function void clmulti_leave(volatile __global uint* counters) {
    if (atomic_inc(clmulti_left(counters)) == clmulti_real_groups() - 1) {
        *clmulti_drawn(counters) = 0;
        *clmulti_done(counters) = 0;
        *clmulti_left(counters) = 0;
    }
}
#endif

__kernel void clmulti_fused(clmulti_table_parameters, clmulti_Plan plan,
                            volatile __global uint* counters, __local long16* pool) {
    const bool leads = clmulti_real_id() == 0;
    const bool draws = clmulti_loops || plan.has_counters;
#if clmulti_loops
    clmulti_Piece found;
#else
    __local clmulti_Piece found;
    __local clmulti_Word window[clmulti_window_words + clmulti_longest_row];
#endif
    do {
        clmulti_Gate gate = {plan.has_barriers, 0, counters};
        if (leads) {
            const uint piece = clmulti_loops && plan.has_counters ? *clmulti_drawn(counters)
                               : draws ? clmulti_draw(plan, counters)
                                       : clmulti_real_group();
            // Searches the directory for the piece's strand. Every other guess assumes that strands
            // are equally long, as they mostly are, and the rest halve what is left.
            uint low = 0, high = plan.strands, low_piece = 0, high_piece = plan.pieces;
            clmulti_Word entry = 0, rule = 0, next = 0;
            for (bool halves = false; piece < plan.pieces; halves = !halves) {
                const float left = high_piece - low_piece;
                const float share = halves ? 0.5f : native_divide(piece - low_piece + 0.5f, left);
                const uint guess = min(low + (uint)(share * (high - low)), high - 1);
                entry = clmulti_table_word(plan.directory + 2 * guess);
                rule = clmulti_table_word(plan.directory + 2 * guess + 1);
                next = clmulti_table_word(plan.directory + 2 * guess + 2);
                if (piece < clmulti_low(entry)) {
                    high = guess;
                    high_piece = clmulti_low(entry);
                } else if (piece >= clmulti_low(next)) {
                    low = guess + 1;
                    low_piece = clmulti_low(next);
                } else {
                    break;
                }
            }
            const uint first = plan.first_item + (piece - clmulti_low(entry)) * clmulti_low(rule);
            found.first = first;
            found.end = min(first + clmulti_low(rule), plan.end_item);
            found.first_word = clmulti_high(entry);
            found.end_word = clmulti_high(next);
            gate.awaited = clmulti_high(rule);
#if clmulti_loops
            if (plan.has_counters) {
                if (piece == plan.pieces ||
                    !clmulti_await_briefly(clmulti_done(counters), gate.awaited)) {
                    clmulti_leave(counters);
                    break;
                }
                if (atomic_cmpxchg(clmulti_drawn(counters), piece, piece + 1) != piece) {
                    continue;
                }
            }
#endif
        }
        clmulti_real_barrier();
        const uint first = found.first, end = found.end, stop = found.end_word;
        uint at = found.first_word;
        if (at == stop) {
            break;
        }
        while (at < stop) {
#if clmulti_loops
            const clmulti_Row window = clmulti_table + at;
            const uint length = stop - at;
#else
            // Rows are copied to local memory many at a time, so that no member waits for its own.
            const uint length = min(stop - at, (uint)clmulti_window_words);
            const uint copied = min(stop - at, (uint)clmulti_window_words + clmulti_longest_row);
#pragma unroll 1
            for (uint i = clmulti_real_id(); i < copied; i += clmulti_real_size()) {
                window[i] = clmulti_table_word(at + i);
            }
#endif
            clmulti_real_barrier();
            uint row = 0;
            do {
                const clmulti_Word head = window[row];
#if !clmulti_ptx && !clmulti_loops
                clmulti_pass(gate);
#endif
                clmulti_run_row(head, window + row + 1, first, end, (clmulti_Pool)pool,
                                gate clmulti_slab_arguments);
                gate.awaited = 0;
                clmulti_separate_members();
                row += clmulti_length_of(head);
            } while (row < length);
            clmulti_real_barrier();
            at += row;
        }
        if (leads && plan.has_counters) {
            clmulti_announce(clmulti_done(counters));
        }
    } while (draws);
}
