// The steps of a Cholesky factorisation, each one work-group on row-major tiles of TILE x TILE.
// TILE is a multiple of 32. Rows in local memory are padded against bank conflicts.

// Replaces the lower triangle of `a` by its factor. One work-item for each row.
kernel void factor_tile(global float* a) {
    local float rows[TILE][TILE + 1];
    const int me = get_local_id(0);
    for (int row = 0; row < TILE; ++row) {
        rows[row][me] = a[row * TILE + me];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float my_pivot = 0.0f;
    for (int column = 0; column < TILE; ++column) {
        // Every row works out the pivot for itself, which saves two barriers.
        if (me >= column) {
            float square = rows[column][column];
            float value = rows[me][column];
            for (int k = 0; k < column; ++k) {
                square -= rows[column][k] * rows[column][k];
                value -= rows[me][k] * rows[column][k];
            }
            my_pivot = sqrt(square);
            if (me > column) {
                rows[me][column] = value / my_pivot;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int row = me; row < TILE; ++row) {
        a[row * TILE + me] = row == me ? my_pivot : rows[row][me];
    }
}

// a = a * transpose(inverse(l)) for a lower triangular `l`. One work-item for each row.
kernel void solve_tile(global const float* l, global float* a) {
    local float rows[TILE][TILE + 1];
    local float triangle[TILE * (TILE + 1) / 2];
    const int me = get_local_id(0);
    for (int row = 0; row < TILE; ++row) {
        rows[row][me] = a[row * TILE + me];
        if (me <= row) {
            triangle[row * (row + 1) / 2 + me] = l[row * TILE + me];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = 0; column < TILE; ++column) {
        const int first = column * (column + 1) / 2;
        float value = rows[me][column];
        for (int k = 0; k < column; ++k) {
            value -= rows[me][k] * triangle[first + k];
        }
        rows[me][column] = value / triangle[first + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = 0; row < TILE; ++row) {
        a[row * TILE + me] = rows[row][me];
    }
}

#define SIDE 16
#define BLOCK (TILE / SIDE)
#define PANEL 32

// c -= a * transpose(b). Each of SIDE x SIDE work-items keeps BLOCK x BLOCK sums in registers.
kernel void update_tile(global const float* a, global const float* b, global float* c) {
    local float a_panel[TILE][PANEL + 1];
    local float b_panel[TILE][PANEL + 1];
    const int x = get_local_id(0);
    const int y = get_local_id(1);
    float sums[BLOCK * BLOCK];
    for (int s = 0; s < BLOCK * BLOCK; ++s) {
        sums[s] = 0.0f;
    }
    for (int first = 0; first < TILE; first += PANEL) {
        for (int turn = 0; turn < TILE * PANEL; turn += SIDE * SIDE) {
            const int row = (turn + y * SIDE + x) / PANEL;
            const int k = (turn + y * SIDE + x) % PANEL;
            a_panel[row][k] = a[row * TILE + first + k];
            b_panel[row][k] = b[row * TILE + first + k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < PANEL; ++k) {
#pragma unroll
            for (int s = 0; s < BLOCK * BLOCK; ++s) {
                sums[s] += a_panel[y + s / BLOCK * SIDE][k] * b_panel[x + s % BLOCK * SIDE][k];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int s = 0; s < BLOCK * BLOCK; ++s) {
        c[(y + s / BLOCK * SIDE) * TILE + x + s % BLOCK * SIDE] -= sums[s];
    }
}
