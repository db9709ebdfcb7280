// Small copies and fills as ordinary launches, so that they can be fused with those around them.

kernel void clmulti_copy_words(global uint* to, global const uint* from, uint count) {
    const uint i = get_global_id(0);
    if (i < count) {
        to[i] = from[i];
    }
}

kernel void clmulti_fill_words(global uint* to, uint even, uint odd, uint count) {
    const uint i = get_global_id(0);
    if (i < count) {
        to[i] = i % 2 == 0 ? even : odd;
    }
}
