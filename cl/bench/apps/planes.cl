// Smooths a volume while keeping its edges, with one launch for each plane.
#define VOXEL(x, y, z) (((z) * side + (y)) * side + (x))

__kernel void denoise_plane(__global float* from, __global float* to, int side, int z,
                            float sharpness) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < 1 || y < 1 || x >= side - 1 || y >= side - 1) {
        return;
    }
    float middle = from[VOXEL(x, y, z)];
    float sum = 0.0f;
    float weights = 0.0f;
    for (int dz = -1; dz <= 1; dz++) {
        for (int dy = -1; dy <= 1; dy++) {
            for (int dx = -1; dx <= 1; dx++) {
                float value = from[VOXEL(x + dx, y + dy, z + dz)];
                float weight = exp(-sharpness * (value - middle) * (value - middle));
                sum += weight * value;
                weights += weight;
            }
        }
    }
    to[VOXEL(x, y, z)] = sum / weights;
}
