// Independent launches of a compute-bound kernel: the shape of axpy-sin.
#pragma once

#include "launch/contest.hpp"

namespace clmulti::bench {

/// A kernel that takes (long n, int iterations, global const float* x, global float* y).
struct LoopKernel {
    std::string_view source;
    std::string name;
};

LoopKernel axpy_sin_kernel();
/// Its results are the same on every device.
LoopKernel churn_kernel();

struct Independent {
    LoopKernel kernel;
    std::size_t launches = 1;
    std::size_t size = 1000;
    std::size_t iterations = 1;
    std::uint64_t seed = 1;
};

/// All inputs come before all outputs, so shapes with equal totals and seeds have equal results.
Description describe(const Independent& shape);

/// The iterations with which `shape` takes about `wanted` on one queue of the trial's device.
std::size_t iterations_for(Trial& trial, Independent shape, Seconds wanted);

} // namespace clmulti::bench
