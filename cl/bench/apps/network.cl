// The layers of a small image classifier. The tensors of all inputs lie in one arena and all
// weights in another, so each layer is told where its own begin.
#define PIXEL(channel, y, x, side) (((channel) * (side) + (y)) * (side) + (x))
#define LANES 64

__kernel void convolve(__global float* arena, __global float* weights, int input_at, int output_at,
                       int weights_at, int channels, int side) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int feature = get_global_id(2);
    if (x >= side || y >= side) {
        return;
    }
    __global float* input = arena + input_at;
    __global float* filter = weights + weights_at + feature * channels * 9;
    float sum = 0.0f;
    for (int channel = 0; channel < channels; channel++) {
        for (int dy = -1; dy <= 1; dy++) {
            for (int dx = -1; dx <= 1; dx++) {
                if (y + dy >= 0 && y + dy < side && x + dx >= 0 && x + dx < side) {
                    sum += input[PIXEL(channel, y + dy, x + dx, side)] *
                           filter[PIXEL(channel, dy + 1, dx + 1, 3)];
                }
            }
        }
    }
    arena[output_at + PIXEL(feature, y, x, side)] = sum;
}

__kernel void rectify(__global float* arena, int at, int count, float leak) {
    int i = get_global_id(0);
    if (i < count) {
        float value = arena[at + i];
        arena[at + i] = value > 0.0f ? value : leak * value;
    }
}

// `side` is that of the output.
__kernel void pool(__global float* arena, int input_at, int output_at, int side) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int channel = get_global_id(2);
    if (x < side && y < side) {
        __global float* patch = arena + input_at + PIXEL(channel, 2 * y, 2 * x, 2 * side);
        arena[output_at + PIXEL(channel, y, x, side)] =
            fmax(fmax(patch[0], patch[1]), fmax(patch[2 * side], patch[2 * side + 1]));
    }
}

// A work-group for each output.
__kernel void dense(__global float* arena, __global float* weights, int input_at, int output_at,
                    int weights_at, int inputs) {
    __local float sums[LANES];
    int lane = get_local_id(0);
    int output = get_group_id(0);
    float sum = 0.0f;
    for (int k = lane; k < inputs; k += LANES) {
        sum += arena[input_at + k] * weights[weights_at + output * inputs + k];
    }
    sums[lane] = sum;
    for (int reach = LANES / 2; reach > 0; reach >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach) {
            sums[lane] += sums[lane + reach];
        }
    }
    if (lane == 0) {
        arena[output_at + output] = sums[0];
    }
}

__kernel void softmax(__global float* arena, int input_at, int output_at, int classes) {
    int i = get_global_id(0);
    if (i < classes) {
        float total = 0.0f;
        for (int k = 0; k < classes; k++) {
            total += exp(arena[input_at + k] - arena[input_at + i]);
        }
        arena[output_at + i] = 1.0f / total;
    }
}
