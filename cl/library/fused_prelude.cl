// Follows table.cl in a fused kernel's source: what the bodies of its members see. It answers the
// work-item functions from a *virtual* work-item, so that any real one can play it.
// src/program/fuse/fused_source.cpp defines clmulti_loops, clmulti_ptx and the sizes before this.
// Names that users' code can meet have a prefix.

typedef __local char* clmulti_Pool;

// It has no arrays, so that it stays in registers, and fields that a member ignores cost nothing.
typedef struct {
    uint x, y, z;
} clmulti_Triple;

typedef struct {
    uint dimensions;
    clmulti_Triple global_size, global_offset, local_size;
    // The global id, less the offset.
    clmulti_Triple index;
    clmulti_Triple group_id, local_id;
    // Which *team* of the real group's work-items plays its group.
    uint team;
} clmulti_Item;

// These see the fused launch's own work-items, since they come before the macros below.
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
    const uint count = clmulti_volume(item.local_size);
    if (count < 32) {
        __asm__ volatile("bar.warp.sync %0;" ::"r"((1u << count) - 1) : "memory");
    } else {
        // It counts whole warps. A group that ends inside one is as large as the real group.
        __asm__ volatile("barrier.sync %0, %1;" ::"r"(item.team + 1), "r"((count + 31) & ~31u)
                         : "memory");
    }
#else
    clmulti_real_barrier();
#endif
}

#define clmulti_by_dimension(name, along, otherwise)                                               \
    clmulti_function size_t clmulti_##name(clmulti_Item item, uint d) {                            \
        return d == 0 ? along(x) : d == 1 ? along(y) : d == 2 ? along(z) : otherwise;              \
    }
#define clmulti_global_id(d) ((size_t)item.global_offset.d + item.index.d)
#define clmulti_global_size(d) item.global_size.d
#define clmulti_global_offset(d) item.global_offset.d
#define clmulti_local_id(d) item.local_id.d
#define clmulti_local_size(d) item.local_size.d
#define clmulti_group_id(d) item.group_id.d
#define clmulti_num_groups(d) (item.global_size.d / item.local_size.d)

// clang-format off
// A dimension past the third gets the driver's own answer.
clmulti_by_dimension(get_global_id, clmulti_global_id, get_global_id(3))
clmulti_by_dimension(get_global_size, clmulti_global_size, get_global_size(3))
clmulti_by_dimension(get_global_offset, clmulti_global_offset, get_global_offset(3))
clmulti_by_dimension(get_local_id, clmulti_local_id, get_local_id(3))
clmulti_by_dimension(get_local_size, clmulti_local_size, get_local_size(3))
clmulti_by_dimension(get_group_id, clmulti_group_id, get_group_id(3))
clmulti_by_dimension(get_num_groups, clmulti_num_groups, get_num_groups(3))

clmulti_function size_t clmulti_linear(clmulti_Triple id, clmulti_Triple size) {
    return ((size_t)id.z * size.y + id.y) * size.x + id.x;
}
// clang-format on

clmulti_function size_t clmulti_get_global_linear_id(clmulti_Item item) {
    return clmulti_linear(item.index, item.global_size);
}
clmulti_function size_t clmulti_get_local_linear_id(clmulti_Item item) {
    return clmulti_linear(item.local_id, item.local_size);
}
clmulti_function uint clmulti_get_work_dim(clmulti_Item item) { return item.dimensions; }

#define clmulti_word(i) clmulti_arguments[i]
#define clmulti_local_address(offset) ((__local void*)(clmulti_pool + (offset)))

#undef get_global_id
#undef get_global_size
#undef get_global_offset
#undef get_local_id
#undef get_local_size
#undef get_enqueued_local_size
#undef get_group_id
#undef get_num_groups
#undef get_work_dim
#undef get_global_linear_id
#undef get_local_linear_id
#undef barrier
#undef work_group_barrier
#define get_global_id(d) clmulti_get_global_id(clmulti_item, d)
#define get_global_size(d) clmulti_get_global_size(clmulti_item, d)
#define get_global_offset(d) clmulti_get_global_offset(clmulti_item, d)
#define get_local_id(d) clmulti_get_local_id(clmulti_item, d)
#define get_local_size(d) clmulti_get_local_size(clmulti_item, d)
#define get_enqueued_local_size(d) clmulti_get_local_size(clmulti_item, d)
#define get_group_id(d) clmulti_get_group_id(clmulti_item, d)
#define get_num_groups(d) clmulti_get_num_groups(clmulti_item, d)
#define get_work_dim() clmulti_get_work_dim(clmulti_item)
#define get_global_linear_id() clmulti_get_global_linear_id(clmulti_item)
#define get_local_linear_id() clmulti_get_local_linear_id(clmulti_item)
#define barrier(flags) clmulti_barrier(clmulti_item)
#define work_group_barrier(...) clmulti_barrier(clmulti_item)

// What one member promises about its pointers is not true of the fused kernel, and could let a
// load use a cache that misses an earlier member's stores.
#undef restrict
#define restrict
#define __restrict
#define __restrict__
