// The part of a fused kernel's source that reads rows, and keeps them in order.
// src/common/table.hpp describes a row.

#if clmulti_loops
typedef __global const clmulti_Word* clmulti_Row;
// CPU drivers restructure a kernel's own loops for its work-items, but leave functions alone.
#define clmulti_runner __attribute__((noinline))
#else
typedef __local const clmulti_Word* clmulti_Row;
#define clmulti_runner clmulti_function
#endif

// A work-item of the row's launch, without its ids. `shape` follows the arguments.
clmulti_function clmulti_Item clmulti_item_of(clmulti_Word head, clmulti_Row shape) {
    clmulti_Item item = {1, {clmulti_low(head), 1, 1}, {0, 0, 0}, {1, 1, 1}};
    if (clmulti_dimensions_of(head) != 0) {
        const clmulti_Item shaped = clmulti_shaped_item(head, shape, 0);
        item = shaped;
    }
    return item;
}

// Counts along the first dimension first. Divisions are slow, so one dimension takes none.
clmulti_function clmulti_Triple clmulti_position(uint number, clmulti_Triple size,
                                                 uint dimensions) {
    clmulti_Triple at = {number, 0, 0};
    if (dimensions > 1) {
        at.y = number / size.x;
        at.x -= at.y * size.x;
        if (dimensions > 2) {
            at.z = at.y / size.y;
            at.y -= at.z * size.y;
        }
    }
    return at;
}

clmulti_function clmulti_Triple clmulti_divide(clmulti_Triple a, clmulti_Triple b) {
    const clmulti_Triple quotient = {a.x / b.x, a.y / b.y, a.z / b.z};
    return quotient;
}

clmulti_function clmulti_Item clmulti_at_index(clmulti_Item item, clmulti_Triple index) {
    const clmulti_Triple size = item.clmulti_groups;
    const clmulti_Triple local_id = {index.x % size.x, index.y % size.y, index.z % size.z};
    item.index = index;
    item.group_id = clmulti_divide(index, size);
    item.local_id = local_id;
    return item;
}

clmulti_function clmulti_Item clmulti_in_group(clmulti_Item item, uint group, uint lane) {
    const clmulti_Triple size = item.clmulti_groups;
    const clmulti_Triple own = clmulti_position(lane, size, item.clmulti_dimensions);
    clmulti_Triple id = {group, 0, 0};
    if (item.clmulti_dimensions > 1) {
        id = clmulti_position(group, clmulti_divide(item.clmulti_sizes, size),
                              item.clmulti_dimensions);
    }
    const clmulti_Triple index = {id.x * size.x + own.x, id.y * size.y + own.y,
                                  id.z * size.z + own.z};
    item.index = index;
    item.group_id = id;
    item.local_id = own;
    return item;
}

// Makes a value look new to the compiler. NVIDIA's would otherwise move a product of arguments out
// of the loop over work-items, and round it where the lone kernel fuses it with a sum.
#if clmulti_ptx
#define clmulti_renew(kind, value) __asm__ volatile("" : "+" kind(value));
#else
#define clmulti_renew(kind, value)
#endif

// The pieces that are drawn, the work-groups that have left and, in another cache line, the pieces
// that are done.
#define clmulti_drawn(counters) (counters)
#define clmulti_left(counters) ((counters) + 1)
#define clmulti_done(counters) ((counters) + 32)

#if clmulti_ptx
// OpenCL 1.2's fences and atomics do not order memory between work-groups on NVIDIA.
clmulti_function void clmulti_await(volatile __global uint* counter, uint count) {
    for (uint seen = 0; seen < count;) {
        __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                         : "=r"(seen)
                         : "l"(counter)
                         : "memory");
    }
}
clmulti_function void clmulti_announce(volatile __global uint* counter) {
    __asm__ volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}
clmulti_function void clmulti_separate_members(void) { __asm__ volatile("" ::: "memory"); }
#else
clmulti_function void clmulti_await(volatile __global uint* counter, uint count) {
    while (atomic_add(counter, 0) < count) {
    }
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}
clmulti_function void clmulti_announce(volatile __global uint* counter) {
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(counter);
}
// Members may use one buffer as different types, which compilers take never to overlap.
clmulti_function void clmulti_separate_members(void) { mem_fence(CLK_GLOBAL_MEM_FENCE); }
#endif

// What a work-group does before a row's work-items may run.
typedef struct {
    bool has_barrier;
    // The pieces that must be done. Only one work-item of the group has a number other than 0.
    uint awaited;
    volatile __global uint* counters;
} clmulti_Gate;

clmulti_function void clmulti_pass(clmulti_Gate gate) {
    // PoCL gets the loop after a barrier wrong if the barrier is under a condition.
    if (gate.has_barrier || !clmulti_ptx) {
        if (gate.awaited != 0) {
            clmulti_await(clmulti_done(gate.counters), gate.awaited);
        }
        clmulti_real_barrier();
    }
}
