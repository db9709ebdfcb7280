// Copies and fills done by kernels: many small ones at once, and those that no OpenCL command can do.

// A group of `workers` work-items moves `bytes`. With a `period`, `from` is a pattern of that size.
static void move_bytes(global uchar* to, global const uchar* from, ulong bytes, ulong period,
                       ulong worker, ulong workers) {
    const ulong alignment = (ulong)(uintptr_t)to | (ulong)(uintptr_t)from | bytes | period;
    if (alignment % 16 == 0 && period == 0) {
        for (ulong i = worker; i < bytes / 16; i += workers) {
            ((global uint4*)to)[i] = ((global const uint4*)from)[i];
        }
    } else if (alignment % 4 == 0) {
        for (ulong i = worker; i < bytes / 4; i += workers) {
            ((global uint*)to)[i] = ((global const uint*)from)[period == 0 ? i : i % (period / 4)];
        }
    } else {
        for (ulong i = worker; i < bytes; i += workers) {
            to[i] = from[period == 0 ? i : i % period];
        }
    }
}

kernel void move_span(global uchar* to, ulong to_offset, global const uchar* from,
                      ulong from_offset, ulong bytes, ulong period) {
    move_bytes(to + to_offset, from + from_offset, bytes, period, get_global_id(0),
               get_global_size(0));
}

// Mirrors MoveRow in packed_moves.cpp. An end is an SVM address, or an offset into the table.
typedef struct {
    ulong to;
    ulong from;
    uint bytes;
    uint period;
    uint to_in_table;
    uint from_in_table;
} MoveRow;

// Each of the rows at the start of the table is done by one work-group.
kernel void move_rows(global uchar* table, ulong rows) {
    for (ulong r = get_group_id(0); r < rows; r += get_num_groups(0)) {
        const MoveRow row = ((global const MoveRow*)table)[r];
        move_bytes(row.to_in_table ? table + row.to : (global uchar*)(uintptr_t)row.to,
                   row.from_in_table ? table + row.from : (global uchar*)(uintptr_t)row.from,
                   row.bytes, row.period, get_local_id(0), get_local_size(0));
    }
}
