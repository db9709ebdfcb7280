// Folds one partial result into a total, element by element. The build defines T and REDUCE.
#if defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define SUM(a, b) ((a) + (b))

kernel void clmulti_reduce(global T* total, global const T* part) {
    const size_t i = get_global_id(0);
    total[i] = REDUCE(total[i], part[i]);
}
