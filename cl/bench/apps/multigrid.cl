// Multigrid for a screened Poisson equation on a square whose edges wrap round. Each coarser level
// has half the side, which is a power of two.
#define WRAPPED(x, y) (((y) & (side - 1)) * side + ((x) & (side - 1)))

static inline float around(__global float* u, int x, int y, int side) {
    return u[WRAPPED(x - 1, y)] + u[WRAPPED(x + 1, y)] + u[WRAPPED(x, y - 1)] +
           u[WRAPPED(x, y + 1)];
}

// Relaxes the squares of one colour of a chessboard.
__kernel void relax(__global float* u, __global float* f, int side, float diagonal, int colour) {
    int y = get_global_id(1);
    int x = 2 * get_global_id(0) + ((y + colour) & 1);
    if (x < side && y < side) {
        u[y * side + x] = (f[y * side + x] + around(u, x, y, side)) / diagonal;
    }
}

// Sums the residual of each four cells into the coarser level, whose solution starts at zero.
__kernel void coarsen(__global float* u, __global float* f, __global float* coarse_u,
                      __global float* coarse_f, int side, float diagonal) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (column >= side / 2 || row >= side / 2) {
        return;
    }
    float residual = 0.0f;
    for (int y = 2 * row; y < 2 * row + 2; y++) {
        for (int x = 2 * column; x < 2 * column + 2; x++) {
            residual += f[y * side + x] + around(u, x, y, side) - diagonal * u[y * side + x];
        }
    }
    coarse_f[row * (side / 2) + column] = residual;
    coarse_u[row * (side / 2) + column] = 0.0f;
}

__kernel void refine(__global float* u, __global float* coarse_u, int side) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < side && y < side) {
        u[y * side + x] += coarse_u[(y / 2) * (side / 2) + x / 2];
    }
}
