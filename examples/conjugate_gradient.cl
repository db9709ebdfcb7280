// Conjugate gradients for the five-point Laplacian on a square grid, with zero beyond its edges.
// A dot product is summed by each work-group into `partial`, and then by total().

#define GROUP 64
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

void store_group_sum(float value, local float* scratch, global float* sums) {
    const size_t lane = get_local_id(0);
    scratch[lane] = value;
    for (size_t stride = GROUP / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < stride) {
            scratch[lane] += scratch[lane + stride];
        }
    }
    if (lane == 0) {
        sums[get_group_id(0)] = scratch[0];
    }
}

// q = A p, and p . q
GROUP_KERNEL void multiply(int side, global const float* p, global float* q,
                           global float* partial) {
    local float scratch[GROUP];
    const int i = get_global_id(0);
    const int x = i % side;
    const int y = i / side;
    q[i] = 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x < side - 1 ? p[i + 1] : 0) -
           (y > 0 ? p[i - side] : 0) - (y < side - 1 ? p[i + side] : 0);
    store_group_sum(p[i] * q[i], scratch, partial);
}

// One work-group. The previous sum moves to sum[1].
GROUP_KERNEL void total(int count, global const float* partial, global float* sum) {
    local float scratch[GROUP];
    float own = 0;
    for (int i = get_local_id(0); i < count; i += GROUP) {
        own += partial[i];
    }
    if (get_local_id(0) == 0) {
        sum[1] = sum[0];
    }
    store_group_sum(own, scratch, sum);
}

// x += alpha p, r -= alpha q, and r . r
GROUP_KERNEL void advance(global const float* rr, global const float* pq, global const float* p,
                          global const float* q, global float* x, global float* r,
                          global float* partial) {
    local float scratch[GROUP];
    const int i = get_global_id(0);
    const float alpha = rr[0] / pq[0];
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    store_group_sum(r[i] * r[i], scratch, partial);
}

// p = r + beta p
GROUP_KERNEL void turn(global const float* rr, global const float* r, global float* p) {
    const int i = get_global_id(0);
    p[i] = r[i] + rr[0] / rr[1] * p[i];
}
