// Follows table.cl in the source of every merged kernel: turns a row, as src/common/table.hpp lays
// it out, into the work-item that a member sees. src/program/merge/merged_source.cpp defines
// clmulti_fuses before this, as 0 for a batched kernel.

#if clmulti_fuses
// A fused kernel has users' -D flags as directives further down, so it can afford short names.
#define clmulti_axis_0 x
#define clmulti_axis_1 y
#define clmulti_axis_2 z
#endif

typedef struct {
    clmulti_Count clmulti_axis_0, clmulti_axis_1, clmulti_axis_2;
} clmulti_Triple;

// It has no arrays, so that it stays in registers, and fields that a member ignores cost nothing.
typedef struct {
    clmulti_Count clmulti_dimensions;
    // The last is the first group of the row in a batch, and otherwise the local size.
    clmulti_Triple clmulti_sizes, clmulti_offsets, clmulti_groups;
#if clmulti_fuses
    // The work-item is a *virtual* one, so that any real one can play it. `index` is its global id
    // less the offset, and `team` says which of the real group's work-items play its group.
    clmulti_Triple index, group_id, local_id;
    uint team;
#endif
} clmulti_Item;

#define clmulti_size(d) clmulti_item.clmulti_sizes.clmulti_axis_##d
#define clmulti_offset(d) clmulti_item.clmulti_offsets.clmulti_axis_##d

#define clmulti_low(word) ((clmulti_Count)(word))
#define clmulti_high(word) ((clmulti_Count)((word) >> 32))

#define clmulti_member_of(head) (clmulti_high(head) & 0xff)
#define clmulti_dimensions_of(head) (clmulti_high(head) >> 8 & 0xff)
#define clmulti_length_of(head) (clmulti_high(head) >> 16)

// Initialises an item from a row's head, and from the shape that begins at `words[at]`.
// clang-format off
#define clmulti_shaped_item(head, words, at) {                                                     \
    clmulti_dimensions_of(head),                                                                   \
    {clmulti_low(head), clmulti_low(words[at]), clmulti_high(words[at])},                          \
    {clmulti_high(words[at + 2]), clmulti_low(words[at + 3]), clmulti_high(words[at + 3])},        \
    {clmulti_low(words[at + 1]), clmulti_high(words[at + 1]), clmulti_low(words[at + 2])}}
// clang-format on

// A member declares its parameters from these.
#define clmulti_word(i) clmulti_arguments[i]
