// Goes before the source of a batched kernel: reads a row as src/common/batch_row.hpp lays it out,
// and describes the work-item for work_item.cl. It follows table.cl, and has prefixes for the same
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

#define clmulti_size(d) clmulti_item.clmulti_size##d
#define clmulti_offset(d) clmulti_item.clmulti_offset##d
#define clmulti_group(d) clmulti_item.clmulti_group##d
#define clmulti_local_size(d) get_local_size(d)
// The part of an id that a whole row shares. The third dimension of the batch counts rows.
#define clmulti_start(d) ((clmulti_Size)clmulti_group(d) * get_local_size(d))
#define clmulti_index(d) clmulti_start(d) + ((d) == 2 ? get_local_id(2) : get_global_id(d))
#define clmulti_group_id(d) (clmulti_group(d) + ((d) == 2 ? 0 : get_group_id(d)))

clmulti_function clmulti_Size clmulti_row_index(void) { return get_group_id(2); }

#define clmulti_is_outside(id)                                                                     \
    (id(0) >= clmulti_size(0)) | (id(1) >= clmulti_size(1)) | (id(2) >= clmulti_size(2))
clmulti_function int clmulti_item_is_outside(clmulti_Item clmulti_item) {
    return clmulti_is_outside(clmulti_index);
}

// The same for a whole work-group, so that barriers after it stay legal.
#define clmulti_group_start(d) (clmulti_group_id(d) * get_local_size(d))
clmulti_function int clmulti_group_is_outside(clmulti_Item clmulti_item) {
    return clmulti_is_outside(clmulti_group_start);
}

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
