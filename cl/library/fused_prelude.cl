// The first part of a fused kernel's source: what the bodies of its members see. It answers the
// work-item functions from a *virtual* work-item, so that any real one can play it.
// src/program/fuse/fused_source.cpp defines clmulti_loops, clmulti_ptx and the sizes before this.
// Names that users' code can meet have a prefix.

typedef ulong clmulti_Word;
typedef size_t clmulti_Size;
typedef __local char* clmulti_Pool;

#if __OPENCL_C_VERSION__ >= 120
#define clmulti_function static inline __attribute__((always_inline))
#else
#define clmulti_function __attribute__((always_inline))
#endif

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

// A member's barrier, which holds only the work-items that play its group.
clmulti_function void clmulti_barrier(clmulti_Item item) {
#if clmulti_ptx
    const uint count = clmulti_volume(item.local_size);
    if (count < 32) {
        __asm__ volatile("bar.warp.sync %0;" ::"r"((1u << count) - 1) : "memory");
    } else {
        // It counts whole warps. A group that ends inside one is as large as the real group.
        __asm__ volatile("barrier.sync 1, %0;" ::"r"((count + 31) & ~31u) : "memory");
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
#define clmulti_address(i) ((__global void*)(clmulti_Size)clmulti_word(i))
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

// The rest is for fused_member.cl. src/program/fuse/fused_row.hpp describes a row.

#if clmulti_loops
typedef __global const clmulti_Word* clmulti_Row;
// CPU drivers restructure a kernel's own loops for its work-items, but leave functions alone.
#define clmulti_runner __attribute__((noinline))
#else
typedef __local const clmulti_Word* clmulti_Row;
#define clmulti_runner clmulti_function
#endif

clmulti_function uint clmulti_low(clmulti_Word word) { return (uint)word; }
clmulti_function uint clmulti_high(clmulti_Word word) { return (uint)(word >> 32); }

clmulti_function uint clmulti_member_of(clmulti_Word head) { return clmulti_high(head) & 0xff; }
clmulti_function uint clmulti_length_of(clmulti_Word head) { return clmulti_high(head) >> 16; }

// A work-item of the row's launch, without its ids. `shape` follows the arguments.
clmulti_function clmulti_Item clmulti_item_of(clmulti_Word head, clmulti_Row shape) {
    const uint dimensions = clmulti_high(head) >> 8 & 0xff;
    clmulti_Item item = {1, {clmulti_low(head), 1, 1}, {0, 0, 0}, {1, 1, 1}};
    if (dimensions != 0) {
        const clmulti_Word a = shape[0], b = shape[1], c = shape[2], d = shape[3];
        const clmulti_Item shaped = {dimensions,
                                     {clmulti_low(a), clmulti_high(a), clmulti_low(b)},
                                     {clmulti_high(b), clmulti_low(c), clmulti_high(c)},
                                     {(ushort)d, (ushort)(d >> 16), clmulti_high(d)}};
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
    const clmulti_Triple size = item.local_size;
    const clmulti_Triple local_id = {index.x % size.x, index.y % size.y, index.z % size.z};
    item.index = index;
    item.group_id = clmulti_divide(index, size);
    item.local_id = local_id;
    return item;
}

clmulti_function clmulti_Item clmulti_in_group(clmulti_Item item, uint group) {
    const clmulti_Triple size = item.local_size;
    const clmulti_Triple own = clmulti_position(clmulti_real_id(), size, item.dimensions);
    clmulti_Triple id = {group, 0, 0};
    if (item.dimensions > 1) {
        id = clmulti_position(group, clmulti_divide(item.global_size, size), item.dimensions);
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
