// Global alignment of pairs of sequences. The table of scores fills as a wavefront: each launch
// does one diagonal of tiles, and each work-group does the diagonals within its tile.
#define SPAN 16
#define SCORE(row, column) table[(row) * (length + 1) + (column)]

static inline int best_of(int a, int b, int c) { return max(a, max(b, c)); }

__kernel void score_edges(__global int* scores, int length, int gap) {
    int i = get_global_id(0);
    __global int* table = scores + get_global_id(1) * (length + 1) * (length + 1);
    if (i <= length) {
        SCORE(0, i) = -gap * i;
        SCORE(i, 0) = -gap * i;
    }
}

__kernel void score_diagonal(__global int* letters, __global int* scores, int length, int gap,
                             int diagonal, int first_tile) {
    __local int tile[SPAN + 1][SPAN + 2];
    __local int across[SPAN];
    int me = get_local_id(0);
    int pair = get_group_id(1);
    int left = (first_tile + get_group_id(0)) * SPAN;
    int top = diagonal * SPAN - left;
    __global int* table = scores + pair * (length + 1) * (length + 1);

    int letter = letters[2 * pair * length + top + me];
    across[me] = letters[(2 * pair + 1) * length + left + me];
    tile[0][me + 1] = SCORE(top, left + me + 1);
    tile[me + 1][0] = SCORE(top + me + 1, left);
    if (me == 0) {
        tile[0][0] = SCORE(top, left);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int wave = 0; wave < 2 * SPAN - 1; wave++) {
        int x = wave - me;
        if (x >= 0 && x < SPAN) {
            tile[me + 1][x + 1] = best_of(tile[me][x] + (letter == across[x] ? 3 : -1),
                                          tile[me][x + 1] - gap, tile[me + 1][x] - gap);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int y = 1; y <= SPAN; y++) {
        SCORE(top + y, left + me + 1) = tile[y][me + 1];
    }
}
