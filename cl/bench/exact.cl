// Kernels whose results are the same, bit for bit, on every vendor's device.

// Compute-bound, with the parameters of axpy_sin.
kernel void churn(long n, int iterations, global const float* x, global float* y) {
    const long i = get_global_id(0);
    if (i >= n) {
        return;
    }
    uint state = as_uint(x[i]);
    for (int turn = 0; turn < iterations; ++turn) {
        state = (state ^ (state >> 15)) * 2654435761u + 1u;
    }
    y[i] = (float)(state >> 8);
}

// One step of heat flow on a square plate whose edge keeps its temperature.
kernel void heat(int side, global const float* x, global float* y) {
    const int column = get_global_id(0);
    const int row = get_global_id(1);
    const int i = row * side + column;
    const bool edge = column == 0 || row == 0 || column == side - 1 || row == side - 1;
    y[i] = edge ? x[i] : 0.25f * ((x[i - 1] + x[i + 1]) + (x[i - side] + x[i + side]));
}

kernel void add_into(global const uint* x, global uint* y) {
    const size_t i = get_global_id(0);
    y[i] += x[i];
}
