// Copies and fills done by kernels: many small ones at once, and those that no OpenCL command can
// do. It follows table.cl, as that is for slabs.

// One work-group copies `bytes`, in the widest units that suit both ends.
static void copy_bytes(global uchar* to, global const uchar* from, ulong bytes) {
    const ulong worker = get_local_id(0);
    const ulong workers = get_local_size(0);
    const uint mismatch = (uint)((uintptr_t)to ^ (uintptr_t)from);
    const ulong unit = mismatch % 16 == 0 ? 16 : mismatch % 4 == 0 ? 4 : 1;
    const ulong head = unit == 1 ? bytes : min(bytes, (ulong)(-(uintptr_t)to & (unit - 1)));
    const ulong tail = bytes - ((bytes - head) & (unit - 1));
    for (ulong i = worker; i < head; i += workers) {
        to[i] = from[i];
    }
    for (ulong i = worker; unit == 16 && i < (tail - head) / 16; i += workers) {
        ((global uint4*)(to + head))[i] = ((global const uint4*)(from + head))[i];
    }
    for (ulong i = worker; unit == 4 && i < (tail - head) / 4; i += workers) {
        ((global uint*)(to + head))[i] = ((global const uint*)(from + head))[i];
    }
    for (ulong i = tail + worker; i < bytes; i += workers) {
        to[i] = from[i];
    }
}

// Work-groups take blocks in turn. If `repeats`, `from` holds one block, which goes to each.
kernel void move_span(global uchar* to, ulong to_offset, global const uchar* from,
                      ulong from_offset, ulong bytes, ulong block, ulong repeats) {
    for (ulong at = get_group_id(0) * block; at < bytes; at += get_num_groups(0) * block) {
        copy_bytes(to + to_offset + at, from + from_offset + (repeats ? 0 : at),
                   min(block, bytes - at));
    }
}

// Mirrors MoveRow in packed_moves.cpp. An end is an address, or an offset into the table.
typedef struct {
    ulong to;
    ulong from;
    uint bytes;
    uint period;
    uint to_in_table;
    uint from_in_table;
} MoveRow;

// The kernel serves all devices. One with SVM gives it no slab.
#define end_at(word, in_table)                                                                     \
    ((in_table)             ? table + (word)                                                       \
     : clmulti_number0 != 0 ? (global uchar*)clmulti_pointer_to(word)                              \
                            : (global uchar*)(uintptr_t)(word))

// Each of the rows at the start of the table is done by one work-group.
kernel void move_rows(global uchar* table, ulong rows clmulti_slab_parameters) {
    for (ulong r = get_group_id(0); r < rows; r += get_num_groups(0)) {
        const MoveRow row = ((global const MoveRow*)table)[r];
        global uchar* to = end_at(row.to, row.to_in_table);
        global const uchar* from = end_at(row.from, row.from_in_table);
        const bool in_words = ((uint)(uintptr_t)to | (uint)(uintptr_t)from | row.period) % 4 == 0;
        if (row.period == 0) {
            copy_bytes(to, from, row.bytes);
        } else if (in_words) {
            for (uint i = get_local_id(0); i < row.bytes / 4; i += get_local_size(0)) {
                ((global uint*)to)[i] = ((global const uint*)from)[i % (row.period / 4)];
            }
        } else {
            for (uint i = get_local_id(0); i < row.bytes; i += get_local_size(0)) {
                to[i] = from[i % row.period];
            }
        }
    }
}
