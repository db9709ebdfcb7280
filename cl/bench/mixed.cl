// The eight stages of the mixed workload. Each makes n values in y from n values in x.
#define GROUP 128

kernel void scale(int n, float factor, global const float* x, global float* y) {
    const int i = get_global_id(0);
    if (i < n) {
        y[i] = factor * x[i] + 0.25f;
    }
}

kernel void soft_clip(int n, global const float* x, global float* y) {
    const int i = get_global_id(0);
    if (i < n) {
        y[i] = 2.0f * x[i] / (1.0f + fabs(x[i]));
    }
}

kernel void sine(int n, global const float* x, global float* y) {
    const int i = get_global_id(0);
    if (i < n) {
        y[i] = sin(x[i]);
    }
}

kernel void smooth(int n, global const float* x, global float* y) {
    const int i = get_global_id(0);
    if (i < n) {
        y[i] = 0.25f * (x[max(i - 1, 0)] + x[min(i + 1, n - 1)]) + 0.5f * x[i];
    }
}

kernel void difference(int n, global const float* x, global float* y) {
    const int i = get_global_id(0);
    if (i < n) {
        y[i] = x[i] - 0.5f * x[(i + 1) % n];
    }
}

kernel void reverse(int n, global const float* x, global float* y) {
    const int i = get_global_id(0);
    if (i < n) {
        y[i] = x[n - 1 - i];
    }
}

// Subtracts from each value the mean of its work-group's.
kernel void centre(int n, global const float* x, global float* y) {
    local float sums[GROUP];
    const int i = get_global_id(0);
    const int lane = get_local_id(0);
    const float value = i < n ? x[i] : 0.0f;
    sums[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = GROUP / 2; step > 0; step /= 2) {
        if (lane < step) {
            sums[lane] += sums[lane + step];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) {
        y[i] = value - sums[0] / GROUP;
    }
}

kernel void transpose(int width, int height, global const float* x, global float* y) {
    const int column = get_global_id(0);
    const int row = get_global_id(1);
    if (column < width && row < height) {
        y[column * height + row] = x[row * width + column];
    }
}
