// Gauss-Jordan elimination. Each row holds its coefficients and then its right-hand sides.
#define ENTRY_OF(matrix, row, column) matrix[(row) * width + (column)]

__kernel void load_system(__global float* given, __global float* system, int count) {
    int i = get_global_id(0);
    if (i < count) {
        system[i] = given[i];
    }
}

__kernel void find_multipliers(__global float* system, __global float* multipliers, int rows,
                               int width, int pivot) {
    int row = get_global_id(0);
    if (row < rows) {
        multipliers[row] = ENTRY_OF(system, row, pivot) / ENTRY_OF(system, pivot, pivot);
    }
}

__kernel void eliminate(__global float* system, __global float* multipliers, int rows, int width,
                        int pivot) {
    int column = pivot + get_global_id(0);
    int row = get_global_id(1);
    if (column >= width || row >= rows || row == pivot) {
        return;
    }
    ENTRY_OF(system, row, column) -= multipliers[row] * ENTRY_OF(system, pivot, column);
}

__kernel void divide_by_diagonal(__global float* system, int rows, int width) {
    int column = rows + get_global_id(0);
    int row = get_global_id(1);
    if (column < width && row < rows) {
        ENTRY_OF(system, row, column) /= ENTRY_OF(system, row, row);
    }
}
