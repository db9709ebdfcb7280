// Follows row.cl in a batched kernel's source. The member is the kernel itself and its work-groups
// are the real ones, so all that is left to do is to fetch the row that the third group id names.
// src/program/merge/merged_source.cpp defines the macros that describe the member before this.

// For work_item.cl.
#define clmulti_first_group(d) clmulti_item.clmulti_groups.clmulti_axis_##d
#define clmulti_local_size(d) get_local_size(d)
// The part of an id that a whole row shares.
#define clmulti_start(d) ((clmulti_Size)clmulti_first_group(d) * get_local_size(d))
#define clmulti_index(d) clmulti_start(d) + ((d) == 2 ? get_local_id(2) : get_global_id(d))
#define clmulti_group_id(d) (clmulti_first_group(d) + ((d) == 2 ? 0 : get_group_id(d)))

clmulti_function clmulti_Size clmulti_row_index(void) { return get_group_id(2); }

// Word by word: a copy of the struct, or its address, would cost each work-item all its bytes.
#define clmulti_load(from, i) clmulti_word(i) = from[clmulti_row + 1 + (i)];
#define clmulti_load_row(from)                                                                     \
    clmulti_head = from[clmulti_row];                                                              \
    clmulti_each_word(from)

#if clmulti_inline_words > 0
#define clmulti_fetch_row()                                                                        \
    if (clmulti_table) {                                                                           \
        clmulti_load_row(clmulti_table)                                                            \
    } else {                                                                                       \
        clmulti_load_row(clmulti_rows.clmulti_words)                                               \
    }
#else
#define clmulti_fetch_row() clmulti_load_row(clmulti_table)
#endif

// This comes before the declarations of the member's parameters, and clmulti_skip() after them.
#define clmulti_begin()                                                                            \
    const clmulti_Size clmulti_row = clmulti_row_index() * clmulti_row_words;                      \
    clmulti_Word clmulti_head, clmulti_arguments[clmulti_row_words - 1];                           \
    clmulti_fetch_row();                                                                           \
    const clmulti_Item clmulti_item =                                                              \
        clmulti_shaped_item(clmulti_head, clmulti_arguments, clmulti_word_count);

#if clmulti_sees_groups
// A whole work-group returns or none of it, so that barriers stay legal.
#define clmulti_tested_id(d) (clmulti_group_id(d) * get_local_size(d))
#else
#define clmulti_tested_id(d) clmulti_index(d)
#endif
clmulti_function int clmulti_is_outside(clmulti_Item clmulti_item) {
    return (clmulti_tested_id(0) >= clmulti_size(0)) | (clmulti_tested_id(1) >= clmulti_size(1)) |
           (clmulti_tested_id(2) >= clmulti_size(2));
}

#if clmulti_exact_boxes
#define clmulti_skip()
#else
// The second test is never true. It makes the compiler load the early words before the branch:
// after it, a CPU driver would load them again for each work-item and would not vectorise.
#define clmulti_skip()                                                                             \
    if (clmulti_is_outside(clmulti_item) |                                                         \
        (clmulti_inline_words == 0 &&                                                              \
         clmulti_item.clmulti_dimensions > (3 | (clmulti_early_words))))                           \
        return;
#endif
