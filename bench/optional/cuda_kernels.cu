// Compiles the very text of the OpenCL kernels as CUDA.
#include "cuda_kernels.hpp"

#include <map>
#include <utility>

namespace {

// The kernels have at most two dimensions.
__device__ size_t get_local_id(int dimension) { return dimension == 0 ? threadIdx.x : threadIdx.y; }

__device__ size_t get_global_id(int dimension) {
    return get_local_id(dimension) +
           (dimension == 0 ? blockIdx.x * blockDim.x : blockIdx.y * blockDim.y);
}

// CUDA's macro __global__ expands to the word `global`, which is about to be defined away.
#undef __global__
#define kernel __attribute__((__global__))
#define global
#define local __shared__
#define barrier(fence) __syncthreads()

#include "bench/mixed.cl"
#include "bench/tiny.cl"
#include "workloads/axpy_sin.cl"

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

} // namespace

#define ENTRY(scope, name, flags)                                                                  \
    { {#name, flags}, reinterpret_cast<const void*>(scope::name) }

const void* clmulti::bench::find_cuda_kernel(const std::string& name, const std::string& flags) {
    static const std::map<std::pair<std::string, std::string>, const void*> table{
        ENTRY(, axpy_sin, ""),
        ENTRY(, tiny, ""),
        ENTRY(, scale, ""),
        ENTRY(, soft_clip, ""),
        ENTRY(, sine, ""),
        ENTRY(, smooth, ""),
        ENTRY(, difference, ""),
        ENTRY(, reverse, ""),
        ENTRY(, centre, ""),
        ENTRY(, transpose, ""),
        ENTRY(tile_32, factor_tile, "-DTILE=32"),
        ENTRY(tile_32, solve_tile, "-DTILE=32"),
        ENTRY(tile_32, update_tile, "-DTILE=32"),
        ENTRY(tile_64, factor_tile, "-DTILE=64"),
        ENTRY(tile_64, solve_tile, "-DTILE=64"),
        ENTRY(tile_64, update_tile, "-DTILE=64"),
    };
    const auto found = table.find({name, flags});
    return found == table.end() ? nullptr : found->second;
}
