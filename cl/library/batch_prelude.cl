// Goes before the source of a batched kernel: reads a row as src/common/batch_row.hpp lays it out,
// and answers the work-item functions from it. It follows table.cl, and has prefixes for the same
// reason. src/program/rewrite/rewrite.cpp defines clmulti_row_words, clmulti_each_word and
// clmulti_big_endian before this text.

#if clmulti_inline_words > 0
#define clmulti_load_row(each_word)                                                                \
    if (clmulti_table) {                                                                           \
        each_word(clmulti_table)                                                                   \
    } else {                                                                                       \
        each_word(clmulti_rows.clmulti_words)                                                      \
    }
#else
#define clmulti_load_row(each_word) each_word(clmulti_table)
#endif

// Word by word: a copy of the struct, or its address, would cost each work-item all its bytes.
#define clmulti_load(from, i) clmulti_word(i) = from[clmulti_row + (i)];
#define clmulti_word(i) clmulti_own_row[i]

#define clmulti_field(i)                                                                           \
    ((clmulti_Count)(clmulti_word((i) / 2) >> (((i) + clmulti_big_endian) % 2 * 32)))

// The launch that a work-item belongs to. It has no arrays, so that it stays in registers.
typedef struct {
    clmulti_Count clmulti_size0, clmulti_size1, clmulti_size2;
    clmulti_Count clmulti_offset0, clmulti_offset1, clmulti_offset2;
    clmulti_Count clmulti_group0, clmulti_group1, clmulti_group2;
    clmulti_Count clmulti_dimensions;
} clmulti_Item;

// Functions above the macros at the end of this file see the batch's own ids.
clmulti_function clmulti_Size clmulti_row_index(void) { return get_group_id(2); }

// A dimension past the third gets the driver's own answer.
#define clmulti_by_dimension(name, first, second, third)                                           \
    clmulti_function clmulti_Size clmulti_##name(clmulti_Item clmulti_item,                        \
                                                 clmulti_Count clmulti_d) {                        \
        return clmulti_d == 0   ? (clmulti_Size)(first)                                            \
               : clmulti_d == 1 ? (clmulti_Size)(second)                                           \
               : clmulti_d == 2 ? (clmulti_Size)(third)                                            \
                                : name(3);                                                         \
    }

#define clmulti_size(d) clmulti_item.clmulti_size##d
#define clmulti_offset(d) clmulti_item.clmulti_offset##d
#define clmulti_group(d) clmulti_item.clmulti_group##d
// The part of an id that a whole row shares. Adding the driver's id last lets CPUs vectorise.
#define clmulti_start(d) ((clmulti_Size)clmulti_group(d) * get_local_size(d))
#define clmulti_base(d) (clmulti_start(d) + clmulti_offset(d))

// clang-format off
clmulti_by_dimension(get_global_id, clmulti_base(0) + get_global_id(0),
                     clmulti_base(1) + get_global_id(1), clmulti_base(2) + get_local_id(2))
clmulti_by_dimension(get_group_id, clmulti_group(0) + get_group_id(0),
                     clmulti_group(1) + get_group_id(1), clmulti_group(2))
clmulti_by_dimension(get_global_size, clmulti_size(0), clmulti_size(1), clmulti_size(2))
clmulti_by_dimension(get_global_offset, clmulti_offset(0), clmulti_offset(1), clmulti_offset(2))
clmulti_by_dimension(get_num_groups, clmulti_size(0) / (clmulti_Count)get_local_size(0),
                     clmulti_size(1) / (clmulti_Count)get_local_size(1),
                     clmulti_size(2) / (clmulti_Count)get_local_size(2))

clmulti_function clmulti_Size clmulti_get_global_linear_id(clmulti_Item clmulti_item) {
    return ((clmulti_start(2) + get_local_id(2)) * clmulti_size(1) + clmulti_start(1) +
            get_global_id(1)) * clmulti_size(0) + clmulti_start(0) + get_global_id(0);
}

clmulti_function int clmulti_item_is_outside(clmulti_Item clmulti_item) {
    return (clmulti_start(0) + get_global_id(0) >= clmulti_size(0)) |
           (clmulti_start(1) + get_global_id(1) >= clmulti_size(1)) |
           (clmulti_start(2) + get_local_id(2) >= clmulti_size(2));
}

// The same for a whole work-group, so that barriers after it stay legal.
clmulti_function int clmulti_group_is_outside(clmulti_Item clmulti_item) {
    return (clmulti_get_group_id(clmulti_item, 0) * get_local_size(0) >= clmulti_size(0)) |
           (clmulti_get_group_id(clmulti_item, 1) * get_local_size(1) >= clmulti_size(1)) |
           (clmulti_start(2) >= clmulti_size(2));
}
// clang-format on

#define clmulti_begin()                                                                            \
    const clmulti_Size clmulti_row = clmulti_row_index() * clmulti_row_words;                      \
    clmulti_Word clmulti_own_row[clmulti_row_words];                                               \
    clmulti_load_row(clmulti_each_word)                                                            \
    const clmulti_Item clmulti_item = {                                                            \
        clmulti_field(0), clmulti_field(1), clmulti_field(2), clmulti_field(3), clmulti_field(4),  \
        clmulti_field(5), clmulti_field(6), clmulti_field(7), clmulti_field(8), clmulti_field(9)};

// The second test is never true. It makes the compiler load `words` before the branch: after it,
// a CPU driver would load them again for each work-item and would not vectorise.
#define clmulti_skip(is_outside, words)                                                            \
    if (is_outside(clmulti_item) |                                                                 \
        (clmulti_inline_words == 0 && clmulti_item.clmulti_dimensions > (3 | (words))))            \
        return;

#undef get_global_id
#undef get_group_id
#undef get_global_size
#undef get_global_offset
#undef get_num_groups
#undef get_work_dim
#undef get_global_linear_id
#define get_global_id(d) clmulti_get_global_id(clmulti_item, d)
#define get_group_id(d) clmulti_get_group_id(clmulti_item, d)
#define get_global_size(d) clmulti_get_global_size(clmulti_item, d)
#define get_global_offset(d) clmulti_get_global_offset(clmulti_item, d)
#define get_num_groups(d) clmulti_get_num_groups(clmulti_item, d)
#define get_work_dim() (clmulti_item.clmulti_dimensions)
#define get_global_linear_id() clmulti_get_global_linear_id(clmulti_item)
