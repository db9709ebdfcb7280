// Blocked LU factorisation in place, without pivoting. `corner` is where the step's block begins.
#define BLOCK 16
#define M(row, column) matrix[(row) * order + (column)]

__kernel void load_matrix(__global float* given, __global float* matrix, int order) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    M(row, column) = given[row * order + column];
}

// One work-group, with a work-item for each row of the block.
__kernel void factor_corner(__global float* matrix, int order, int corner) {
    __local float block[BLOCK][BLOCK + 1];
    int me = get_local_id(0);
    for (int k = 0; k < BLOCK; k++) {
        block[k][me] = M(corner + k, corner + me);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < BLOCK - 1; k++) {
        if (me > k) {
            float multiplier = block[me][k] / block[k][k];
            block[me][k] = multiplier;
            for (int j = k + 1; j < BLOCK; j++) {
                block[me][j] -= multiplier * block[k][j];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int k = 0; k < BLOCK; k++) {
        M(corner + k, corner + me) = block[k][me];
    }
}

// Half of a work-group solves a block to the right of the corner, and half solves one below it.
__kernel void solve_border(__global float* matrix, int order, int corner) {
    __local float factors[BLOCK][BLOCK + 1];
    int me = get_local_id(0) % BLOCK;
    int below = get_local_id(0) / BLOCK;
    int mine = corner + (get_group_id(0) + 1) * BLOCK + me;
    for (int k = below; k < BLOCK; k += 2) {
        factors[k][me] = M(corner + k, corner + me);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    __global float* line = below ? &M(mine, corner) : &M(corner, mine);
    int stride = below ? 1 : order;
    float solved[BLOCK];
    for (int k = 0; k < BLOCK; k++) {
        solved[k] = line[k * stride];
    }
    for (int k = 0; k < BLOCK; k++) {
        for (int j = 0; j < k; j++) {
            solved[k] -= solved[j] * (below ? factors[j][k] : factors[k][j]);
        }
        if (below) {
            solved[k] /= factors[k][k];
        }
        line[k * stride] = solved[k];
    }
}

__kernel void update_rest(__global float* matrix, int order, int corner) {
    __local float left[BLOCK][BLOCK];
    __local float top[BLOCK][BLOCK];
    int x = get_local_id(0);
    int y = get_local_id(1);
    int column = corner + (get_group_id(0) + 1) * BLOCK + x;
    int row = corner + (get_group_id(1) + 1) * BLOCK + y;
    left[y][x] = M(row, corner + x);
    top[y][x] = M(corner + y, column);
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int k = 0; k < BLOCK; k++) {
        sum += left[y][k] * top[k][x];
    }
    M(row, column) -= sum;
}
