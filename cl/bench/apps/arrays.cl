// Arithmetic on whole arrays, as array libraries generate it: one kernel for each operator, whose
// work-items stride over the elements.
#define EACH_ELEMENT(i) for (long i = get_global_id(0); i < n; i += get_global_size(0))

__kernel void array_axpby(__global float* out, float a, __global float* x, float b,
                          __global float* y, long n) {
    EACH_ELEMENT(i) { out[i] = a * x[i] + b * y[i]; }
}

__kernel void array_multiply(__global float* out, __global float* x, __global float* y, long n) {
    EACH_ELEMENT(i) { out[i] = x[i] * y[i]; }
}

__kernel void array_divide(__global float* out, __global float* x, __global float* y, long n) {
    EACH_ELEMENT(i) { out[i] = x[i] / y[i]; }
}

__kernel void array_axpb(__global float* out, float a, __global float* x, float b, long n) {
    EACH_ELEMENT(i) { out[i] = a * x[i] + b; }
}

__kernel void array_sqrt(__global float* out, __global float* x, long n) {
    EACH_ELEMENT(i) { out[i] = sqrt(x[i]); }
}
