// Compiles the very text of the OpenCL kernels as CUDA.
#include "cuda_kernels.hpp"

#include <map>
#include <utility>

namespace {

__device__ size_t along(int dimension, dim3 sizes) {
    return dimension == 0 ? sizes.x : dimension == 1 ? sizes.y : sizes.z;
}

__device__ size_t get_local_id(int d) { return along(d, threadIdx); }
__device__ size_t get_group_id(int d) { return along(d, blockIdx); }
__device__ size_t get_local_size(int d) { return along(d, blockDim); }
__device__ size_t get_global_size(int d) { return along(d, gridDim) * get_local_size(d); }
__device__ size_t get_global_id(int d) {
    return get_group_id(d) * get_local_size(d) + get_local_id(d);
}

// CUDA's macro __global__ expands to the word `global`, which is about to be defined away.
#undef __global__
#define kernel __attribute__((__global__))
#define global
#define local __shared__
#define __kernel kernel
#define __global
#define __local local
#define inline __device__
#define barrier(fence) __syncthreads()

// Made by the build: it includes the kernel files, and lists their kernels as PLAIN_ENTRIES.
#include "cuda_kernels.inc"

namespace tile_32 {
#define TILE 32
#include "bench/cholesky.cl"
#undef TILE
} // namespace tile_32

namespace tile_64 {
#define TILE 64
#include "bench/cholesky.cl"
#undef TILE
} // namespace tile_64

#undef inline

} // namespace

#define ENTRY(scope, name, flags)                                                                  \
    { {#name, flags}, reinterpret_cast<const void*>(scope::name) }

const void* clmulti::bench::find_cuda_kernel(const std::string& name, const std::string& flags) {
    static const std::map<std::pair<std::string, std::string>, const void*> table{
        PLAIN_ENTRIES ENTRY(tile_32, factor_tile, "-DTILE=32"),
        ENTRY(tile_32, solve_tile, "-DTILE=32"),
        ENTRY(tile_32, update_tile, "-DTILE=32"),
        ENTRY(tile_64, factor_tile, "-DTILE=64"),
        ENTRY(tile_64, solve_tile, "-DTILE=64"),
        ENTRY(tile_64, update_tile, "-DTILE=64"),
    };
    const auto found = table.find({name, flags});
    return found == table.end() ? nullptr : found->second;
}
