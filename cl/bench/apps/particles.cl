// Bodies that attract each other, advanced by leapfrog steps. A position's `w` is the body's mass.
#define CROWD 64

__kernel void find_forces(__global float4* positions, __global float4* forces, int bodies) {
    __local float4 others[CROWD];
    int me = get_local_id(0);
    float4 here = positions[get_global_id(0)];
    float4 force = here;
    force.x = force.y = force.z = 0.0f;
    for (int first = 0; first < bodies; first += CROWD) {
        others[me] = positions[first + me];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < CROWD; k++) {
            float dx = others[k].x - here.x;
            float dy = others[k].y - here.y;
            float dz = others[k].z - here.z;
            float nearness = rsqrt(dx * dx + dy * dy + dz * dz + 0.25f);
            float pull = others[k].w * nearness * nearness * nearness;
            force.x += pull * dx;
            force.y += pull * dy;
            force.z += pull * dz;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[get_global_id(0)] = force;
}

__kernel void kick(__global float4* velocities, __global float4* forces, float impulse) {
    size_t i = get_global_id(0);
    velocities[i].x += impulse * forces[i].x;
    velocities[i].y += impulse * forces[i].y;
    velocities[i].z += impulse * forces[i].z;
}

__kernel void drift(__global float4* positions, __global float4* velocities, float dt) {
    size_t i = get_global_id(0);
    float4 position = positions[i];
    position.x += dt * velocities[i].x;
    position.y += dt * velocities[i].y;
    position.z += dt * velocities[i].z;
    positions[i] = position;
}
