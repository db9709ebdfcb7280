// Follows row.cl in a fused kernel's source: what the bodies of its members see.
// src/program/merge/merged_source.cpp defines clmulti_loops, clmulti_ptx and the sizes before this.
// Names that users' code can meet have a prefix.

typedef __local char* clmulti_Pool;

// These see the fused launch's own work-items, since they come before work_item.cl.
clmulti_function uint clmulti_real_id(void) { return get_local_id(0); }
clmulti_function uint clmulti_real_size(void) { return get_local_size(0); }
clmulti_function uint clmulti_real_group(void) { return get_group_id(0); }
clmulti_function uint clmulti_real_groups(void) { return get_num_groups(0); }
clmulti_function void clmulti_real_barrier(void) {
#if !clmulti_loops
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

clmulti_function uint clmulti_volume(clmulti_Triple size) { return size.x * size.y * size.z; }

// A member's barrier, which holds only the team.
clmulti_function void clmulti_barrier(clmulti_Item item) {
#if clmulti_ptx
    const uint count = clmulti_volume(item.clmulti_groups);
    if (count <= 32) {
        __asm__ volatile("bar.warp.sync %0;" ::"r"(~0u >> (32 - count)) : "memory");
    } else {
        // It counts whole warps. A group that ends inside one is as large as the real group.
        __asm__ volatile("barrier.sync %0, %1;" ::"r"(item.team + 1), "r"((count + 31) & ~31u)
                         : "memory");
    }
#else
    clmulti_real_barrier();
#endif
}

// For work_item.cl.
#define clmulti_local_size(d) clmulti_item.clmulti_groups.clmulti_axis_##d
#define clmulti_index(d) clmulti_item.index.clmulti_axis_##d
#define clmulti_group_id(d) clmulti_item.group_id.clmulti_axis_##d
#define clmulti_local_id(d) clmulti_item.local_id.clmulti_axis_##d

#define clmulti_local_address(offset) ((__local void*)(clmulti_pool + (offset)))

#undef barrier
#undef work_group_barrier
#define barrier(flags) clmulti_barrier(clmulti_item)
#define work_group_barrier(...) clmulti_barrier(clmulti_item)

// What one member promises about its pointers is not true of the fused kernel, and could let a
// load use a cache that misses an earlier member's stores.
#undef restrict
#define restrict
#define __restrict
#define __restrict__
