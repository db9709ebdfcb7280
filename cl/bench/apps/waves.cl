// Electromagnetic waves on a square grid: three stencils take turns in each time step.
#define CELL(row, column) ((row) * side + (column))

__kernel void advance_ey(__global float* source, __global float* ey, __global float* hz, int step,
                         int side) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (row < side && column < side) {
        if (row == 0) {
            ey[column] = source[step];
        } else {
            ey[CELL(row, column)] -= 0.5f * (hz[CELL(row, column)] - hz[CELL(row - 1, column)]);
        }
    }
}

__kernel void advance_ex(__global float* ex, __global float* hz, int side) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (row < side && column > 0 && column < side) {
        ex[CELL(row, column)] -= 0.5f * (hz[CELL(row, column)] - hz[CELL(row, column - 1)]);
    }
}

__kernel void advance_hz(__global float* ex, __global float* ey, __global float* hz, int side) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (row >= side - 1 || column >= side - 1) {
        return;
    }
    float curl = ex[CELL(row, column + 1)] - ex[CELL(row, column)] + ey[CELL(row + 1, column)] -
                 ey[CELL(row, column)];
    hz[CELL(row, column)] -= 0.7f * curl;
}
