// Runs a part of one row. A fused kernel's source has this text once for each member, after macros
// that give the names of this function and of the member's body, whether the member needs a
// work-group, and its argument words.

// `first` and `end` count work-groups if the member needs them, and otherwise work-items.
clmulti_runner void clmulti_run(clmulti_Word head, clmulti_Row row, uint first, uint end,
                                clmulti_Pool pool, clmulti_Gate gate clmulti_slab_parameters) {
    // A copy, which the member's stores cannot change, is read only once.
    clmulti_Word words[] = {clmulti_words(row) 0};
    clmulti_Item item = clmulti_item_of(head, row + clmulti_word_count);
#if clmulti_needs_group
    const clmulti_Word last = row[clmulti_word_count + 4];
    const uint teams = clmulti_high(last) & 0xff, team_bytes = clmulti_high(last) >> 8;
    end = min(end, clmulti_low(last));
#else
    end = min(end, clmulti_volume(item.clmulti_sizes));
#endif
#if clmulti_ptx
    // Only now, so that reading the row adds nothing to the time from one level to the next.
    clmulti_pass(gate);
#endif
#if clmulti_loops
    // The inner loop is along the first dimension, where the compiler can vectorise it. It does
    // not if the counter passes through a struct argument.
    while (first < end) {
        item = clmulti_at_index(
            item, clmulti_position(first, item.clmulti_sizes, item.clmulti_dimensions));
        const uint count = min(end - first, item.clmulti_sizes.x - item.index.x);
        for (uint x = item.index.x, stop = x + count; x < stop; ++x) {
            item.index.x = x;
            item.group_id.x = x / item.clmulti_groups.x;
            item.local_id.x = x % item.clmulti_groups.x;
            clmulti_body(item, words, pool clmulti_slab_arguments);
        }
        first += count;
    }
#elif clmulti_needs_group
    // A team is at least a warp, and has local memory of its own.
    const uint size = clmulti_volume(item.clmulti_groups);
    item.team = clmulti_ptx ? clmulti_real_id() / max(size, 32u) : 0;
    const uint lane = clmulti_real_id() - item.team * max(size, 32u);
    if (!clmulti_ptx || (item.team < teams && lane < size)) {
        pool += item.team * team_bytes;
#pragma unroll 1
        for (uint group = first + item.team; group < end; group += teams) {
            clmulti_renew_values(words);
            clmulti_renew("r", item.clmulti_sizes.x);
            clmulti_body(clmulti_in_group(item, group, lane), words, pool clmulti_slab_arguments);
            // The team's next group uses the same local memory.
            clmulti_barrier(item);
        }
    }
#else
#pragma unroll 1
    for (uint i = first + clmulti_real_id(); i < end; i += clmulti_real_size()) {
        clmulti_renew_values(words);
        clmulti_renew("r", item.clmulti_sizes.x);
        const clmulti_Triple at = clmulti_position(i, item.clmulti_sizes, item.clmulti_dimensions);
        clmulti_body(clmulti_at_index(item, at), words, pool clmulti_slab_arguments);
    }
#endif
}

#undef clmulti_run
#undef clmulti_body
#undef clmulti_needs_group
#undef clmulti_word_count
#undef clmulti_words
#undef clmulti_renew_values
