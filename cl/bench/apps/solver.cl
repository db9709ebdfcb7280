// Conjugate gradients for a five-point operator on a square grid. Dot products stay on the device,
// in `scalars`; the host reads one after each step to see whether it is done.
#define TEAM 256

__kernel void begin_solving(__global float* b, __global float* x, __global float* r,
                            __global float* p, int n) {
    int i = get_global_id(0);
    if (i < n) {
        x[i] = 0.0f;
        r[i] = b[i];
        p[i] = b[i];
    }
}

__kernel void apply_operator(__global float* p, __global float* q, int side) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    int i = row * side + column;
    float sum = 4.2f * p[i];
    if (column > 0) sum -= p[i - 1];
    if (column < side - 1) sum -= p[i + 1];
    if (row > 0) sum -= p[i - side];
    if (row < side - 1) sum -= p[i + side];
    q[i] = sum;
}

__kernel void partial_dots(__global float* a, __global float* b, __global float* partials, int n) {
    __local float sums[TEAM];
    int me = get_local_id(0);
    float sum = 0.0f;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        sum += a[i] * b[i];
    }
    sums[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = TEAM / 2; reach > 0; reach /= 2) {
        if (me < reach) {
            sums[me] += sums[me + reach];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0) {
        partials[get_group_id(0)] = sums[0];
    }
}

__kernel void finish_dot(__global float* partials, __global float* scalars, int count, int slot) {
    __local float sums[TEAM];
    int me = get_local_id(0);
    sums[me] = 0.0f;
    for (int i = me; i < count; i += TEAM) {
        sums[me] += partials[i];
    }
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach) {
            sums[me] += sums[me + reach];
        }
    }
    if (me == 0) {
        scalars[slot] = sums[0];
    }
}

__kernel void take_step(__global float* scalars, __global float* p, __global float* q,
                        __global float* x, __global float* r, int n, int above, int below) {
    int i = get_global_id(0);
    if (i < n) {
        float alpha = scalars[above] / scalars[below];
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
    }
}

__kernel void turn_direction(__global float* scalars, __global float* r, __global float* p, int n,
                             int above, int below) {
    int i = get_global_id(0);
    if (i < n) {
        p[i] = r[i] + scalars[above] / scalars[below] * p[i];
    }
}
