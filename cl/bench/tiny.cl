// The tiny workload. It accumulates, so a launch that is dropped or repeated changes the result.
kernel void tiny(long n, global const float* x, global float* y) {
    const long i = get_global_id(0);
    if (i < n) {
        y[i] += sin(x[i]);
    }
}
