// Kernels for tests of the whole library. They use integers, so every device gives equal results.

kernel void add(global uint* y, uint amount) { y[get_global_id(0)] += amount; }

kernel void fold(global const uint* x, global uint* y, uint factor) {
    const size_t i = get_global_id(0);
    y[i] = y[i] * factor + x[i];
}

// `source` is only read, but its type does not say so.
kernel void offset_copy(global uint* source, global uint* y, uint amount) {
    const size_t i = get_global_id(0);
    y[i] = source[i] + amount;
}

// Reads x only after a delay. The generator never reaches 0 from a start that is not 0.
kernel void slow_copy(global const uint* x, global uint* y, uint turns) {
    const size_t i = get_global_id(0);
    uint state = i + 1;
    for (uint turn = 0; turn < turns; ++turn) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    y[i] = x[state == 0 ? 0 : i];
}

kernel void group_sum(global const uint* x, global uint* sums, local uint* scratch) {
    scratch[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        uint sum = 0;
        for (size_t i = 0; i < get_local_size(0); ++i) {
            sum += scratch[i];
        }
        sums[get_group_id(0)] = sum;
    }
}

// Each cell takes in the one above and the one two below.
kernel void stencil(global const uint* x, global uint* y, uint width, uint height) {
    const size_t row = get_global_id(1);
    const size_t i = row * width + get_global_id(0);
    y[i] = 3 * x[i] + (row >= 1 ? x[i - width] : 0) + (row + 2 < height ? x[i + 2 * width] : 0);
}

kernel void summarise(global const uint* x, global uint* sum, global uint* least,
                      global uint* most) {
    const uint value = x[get_global_id(0)];
    atomic_add(sum + value % 4, value);
    atomic_min(least, value);
    atomic_max(most, value);
}

kernel void add_in_plane(global uint* y, uint pitch, uint amount) {
    y[get_global_id(1) * pitch + get_global_id(0)] += amount;
}

kernel void add_from_list(constant uint* amounts, global uint* y) {
    y[get_global_id(0)] += amounts[get_global_id(0) % 4];
}

// It can tell a share of a split launch from the whole.
kernel void add_extent(global uint* y) {
    y[get_global_id(0)] += get_global_size(0) + get_group_id(0);
}

// Its head cannot be rewritten, so it has no batched form and takes no offsets.
#define FOLD_HEAD(name) kernel void name(global const uint* x, global uint* y, uint factor)
FOLD_HEAD(fold_by_macro) {
    const size_t i = get_global_id(0);
    y[i] = y[i] * factor + x[i];
}
