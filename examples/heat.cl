// One step of the heat equation. The weights are powers of two, so every device rounds alike.
kernel void diffuse(uint width, global const float* now, global float* next) {
    const size_t i = get_global_id(1) * width + get_global_id(0);
    next[i] = 0.5f * now[i] + 0.125f * (now[i - 1] + now[i + 1] + now[i - width] + now[i + width]);
}
