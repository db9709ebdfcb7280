// Answers the work-item functions in a batched or fused kernel as a lone launch would, from a
// `clmulti_Item` that stands for the work-item of that launch. Earlier files define
// that type, and macros that give its values along dimension 0, 1 or 2:
//   clmulti_size, clmulti_offset, clmulti_local_size   of the launch
//   clmulti_index                                      the global id less the offset, as a sum
//   clmulti_group_id, and in a fused kernel clmulti_local_id
// Code after this file can no longer ask for the driver's ids.

// A dimension past the third gets the driver's own answer.
#define clmulti_by_dimension(name, along)                                                          \
    clmulti_function clmulti_Size clmulti_##name(clmulti_Item clmulti_item,                        \
                                                 clmulti_Count clmulti_d) {                        \
        return clmulti_d == 0   ? (clmulti_Size)(along(0))                                         \
               : clmulti_d == 1 ? (clmulti_Size)(along(1))                                         \
               : clmulti_d == 2 ? (clmulti_Size)(along(2))                                         \
                                : name(3);                                                         \
    }

// With no brackets around the index, its last term is added last, which lets CPUs vectorise.
#define clmulti_global_id(d) (clmulti_Size) clmulti_offset(d) + clmulti_index(d)
#define clmulti_num_groups(d) clmulti_size(d) / (clmulti_Count)clmulti_local_size(d)
#define clmulti_linear(id, size) (((clmulti_Size)(id(2)) * size(1) + id(1)) * size(0) + id(0))

// clang-format off
clmulti_by_dimension(get_global_id, clmulti_global_id)
clmulti_by_dimension(get_global_size, clmulti_size)
clmulti_by_dimension(get_global_offset, clmulti_offset)
clmulti_by_dimension(get_group_id, clmulti_group_id)
clmulti_by_dimension(get_num_groups, clmulti_num_groups)

clmulti_function clmulti_Size clmulti_get_global_linear_id(clmulti_Item clmulti_item) {
    return clmulti_linear(clmulti_index, clmulti_size);
}
// clang-format on

#undef get_global_id
#undef get_global_size
#undef get_global_offset
#undef get_group_id
#undef get_num_groups
#undef get_work_dim
#undef get_global_linear_id
#define get_global_id(d) clmulti_get_global_id(clmulti_item, d)
#define get_global_size(d) clmulti_get_global_size(clmulti_item, d)
#define get_global_offset(d) clmulti_get_global_offset(clmulti_item, d)
#define get_group_id(d) clmulti_get_group_id(clmulti_item, d)
#define get_num_groups(d) clmulti_get_num_groups(clmulti_item, d)
#define get_work_dim() (clmulti_item.clmulti_dimensions)
#define get_global_linear_id() clmulti_get_global_linear_id(clmulti_item)

// The work-groups of a batch are its members' own. Those of a fused kernel are not.
#if clmulti_fuses
// clang-format off
clmulti_by_dimension(get_local_id, clmulti_local_id)
clmulti_by_dimension(get_local_size, clmulti_local_size)

clmulti_function clmulti_Size clmulti_get_local_linear_id(clmulti_Item clmulti_item) {
    return clmulti_linear(clmulti_local_id, clmulti_local_size);
}
// clang-format on

#undef get_local_id
#undef get_local_size
#undef get_enqueued_local_size
#undef get_local_linear_id
#define get_local_id(d) clmulti_get_local_id(clmulti_item, d)
#define get_local_size(d) clmulti_get_local_size(clmulti_item, d)
#define get_enqueued_local_size(d) clmulti_get_local_size(clmulti_item, d)
#define get_local_linear_id() clmulti_get_local_linear_id(clmulti_item)
#endif
