// Damped oscillators x'' + damping x' + x = 0, one to a work-item, by fourth-order Runge-Kutta.
#pragma OPENCL FP_CONTRACT OFF

float2 slope(float2 state, float damping) {
    return (float2)(state.y, -state.x - damping * state.y);
}

kernel void integrate(float damping, float dt, int steps, global float2* states) {
    float2 state = states[get_global_id(0)];
    for (int i = 0; i < steps; ++i) {
        const float2 k1 = slope(state, damping);
        const float2 k2 = slope(state + 0.5f * dt * k1, damping);
        const float2 k3 = slope(state + 0.5f * dt * k2, damping);
        const float2 k4 = slope(state + dt * k3, damping);
        state += (1.0f / 6) * dt * (k1 + 2.0f * (k2 + k3) + k4);
    }
    states[get_global_id(0)] = state;
}
