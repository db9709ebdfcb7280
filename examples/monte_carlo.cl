// Throws darts at a quarter circle. Each dart depends on its number alone, so the count is the same
// however the work is shared among devices.

ulong scrambled(ulong x) {
    x *= 0x9e3779b97f4a7c15UL;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
    return x ^ (x >> 31);
}

kernel void throw_darts(ulong first_dart, uint darts_per_item, global uint* hits) {
    const ulong first = first_dart + get_global_id(0) * darts_per_item;
    uint inside = 0;
    for (uint i = 0; i < darts_per_item; ++i) {
        const ulong bits = scrambled(first + i);
        const ulong x = bits >> 33;
        const ulong y = bits & 0x7fffffff;
        inside += x * x + y * y < 1UL << 62;
    }
    atomic_add(hits, inside);
}
