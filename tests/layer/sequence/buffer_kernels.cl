// Each kernel reads the 320 words of `source` that begin near `from`, and changes those of `target`
// near `to`. As in most programs, nothing is const. FACTOR differs between builds of this text.

kernel void scale(global uint* source, global uint* target, int from, int to, uint a) {
    const int i = get_global_id(0);
    target[to + i] = target[to + i] * FACTOR + a;
}

kernel void add(global uint* source, global uint* target, int from, int to, uint a) {
    const int i = get_global_id(0);
    target[to + i] = target[to + i] * FACTOR + (source[from + i] ^ a);
}

kernel void blur(global uint* source, global uint* target, int from, int to, uint a) {
    const int i = get_global_id(0);
    target[to + i] += source[from + i] + source[from + i + 1] * a + source[from + i + 17];
}

// Its indices come from memory, and it has an atomic.
kernel void scatter(global uint* source, global uint* target, int from, int to, uint a) {
    const uint value = source[from + get_global_id(0)];
    atomic_add(&target[to + (value >> 9) % 256], value + a);
}

// It sees its work-groups, whose size the driver may have chosen.
kernel void stamp(global uint* source, global uint* target, int from, int to, uint a) {
    const int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    target[to + i] += a * get_group_id(0) + get_local_size(0) + 99 * get_local_id(1) +
                      7 * get_num_groups(1) + 1000 * get_work_dim() + get_global_offset(0);
}

kernel void mirror(global uint* source, global uint* target, int from, int to, uint a,
                   local uint* tile) {
    const int i = get_global_id(0);
    tile[get_local_id(0)] = source[from + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    target[to + i] += tile[get_local_size(0) - 1 - get_local_id(0)] * a;
}

// `source` may be null.
kernel void blend(global uint* source, global uint* target, int from, int to, uint a, uint4 v) {
    const int i = get_global_id(0);
    target[to + i] += (source ? source[from + i] : a) * v.x + (i % 2 ? v.y : v.w);
}

// The source is shared virtual memory, whose address comes as a number.
kernel void follow(ulong address, global uint* target) {
    const int i = get_global_id(0);
    target[i] += ((global uint*)address)[i];
}

// Any range suits these two, so that a bad launch which a driver accepts has no race.
kernel void count(global uint* target, uint a) { atomic_add(&target[get_global_id(0) % 256], a); }

kernel __attribute__((reqd_work_group_size(16, 1, 1))) void count_in_16(global uint* target, uint a) {
    atomic_add(&target[get_global_id(0) % 256], a);
}
