// The axpy-sin workload: too few work-items to fill a device, each of which computes for long.
kernel void axpy_sin(long n, int iterations, global const float* x, global float* y) {
    const long i = get_global_id(0);
    if (i >= n) {
        return;
    }
    float value = x[i];
    for (int turn = 0; turn < iterations; ++turn) {
        value = sin(value);
    }
    y[i] = value;
}
