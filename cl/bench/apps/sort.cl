// A bitonic sorting network. Steps whose pairs lie within one chunk run in local memory.
#define CHUNK 256
#define LOWER_OF_PAIR(pair, stride) (2 * (pair) - ((pair) & ((stride) - 1)))
#define ORDER_PAIR(keys, low, stride, rising)                                                      \
    {                                                                                              \
        int a = keys[low];                                                                         \
        int b = keys[(low) + (stride)];                                                            \
        keys[low] = (rising) ? min(a, b) : max(a, b);                                              \
        keys[(low) + (stride)] = (rising) ? max(a, b) : min(a, b);                                 \
    }

__kernel void sort_chunks(__global int* unsorted, __global int* keys) {
    __local int chunk[CHUNK];
    int me = get_local_id(0);
    int base = get_group_id(0) * CHUNK;
    chunk[me] = unsorted[base + me];
    chunk[me + CHUNK / 2] = unsorted[base + me + CHUNK / 2];
    for (int run = 2; run <= CHUNK; run <<= 1) {
        for (int stride = run / 2; stride > 0; stride >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int low = LOWER_OF_PAIR(me, stride);
            ORDER_PAIR(chunk, low, stride, ((base + low) & run) == 0)
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[base + me] = chunk[me];
    keys[base + me + CHUNK / 2] = chunk[me + CHUNK / 2];
}

__kernel void merge_far(__global int* keys, int run, int stride) {
    int pair = get_global_id(0);
    int low = LOWER_OF_PAIR(pair, stride);
    ORDER_PAIR(keys, low, stride, (low & run) == 0)
}

__kernel void merge_near(__global int* keys, int run) {
    __local int chunk[CHUNK];
    int me = get_local_id(0);
    int base = get_group_id(0) * CHUNK;
    keys += base;
    chunk[me] = keys[me];
    chunk[me + CHUNK / 2] = keys[me + CHUNK / 2];
    for (int stride = CHUNK / 2; stride > 0; stride >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int low = LOWER_OF_PAIR(me, stride);
        ORDER_PAIR(chunk, low, stride, (base & run) == 0)
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[me] = chunk[me];
    keys[me + CHUNK / 2] = chunk[me + CHUNK / 2];
}
