#include "harness/requirements.hpp"

namespace clmulti::bench {
namespace {

constexpr Bound at_most(double factor, double slack = 0) {
    return {Bound::Kind::AtMost, factor, slack};
}

constexpr Bound faster(double factor) { return {Bound::Kind::Faster, factor}; }

constexpr Bound goal(double factor) { return {Bound::Kind::Faster, factor, 0, true}; }

} // namespace

const std::vector<Requirement>& requirements() {
    using enum Devices;
    static const std::vector<Requirement> table{
        {Gpu, "axpy_sin.*", "clmulti", "combined", at_most(1.15)},
        {Gpu, "axpy_sin.*", "clmulti_unbatched", "raw_*", at_most(1.15)},
        {Gpu, "tiny", "clmulti", "raw_*", faster(10)},
        {Gpu, "tiny", "clmulti", "cuda_graph", faster(1)},
        {Gpu, "tiny", "clmulti_recorded", "cuda_graph", faster(10)},
        {Gpu, "tiny.threads", "clmulti", "clmulti_1_thread", faster(0.7)},
        {Gpu, "chain", "clmulti", "raw_1_queue", at_most(1.1)},
        {Gpu, "one_launch.tiny", "clmulti", "raw_1_queue", at_most(1.5)},
        {Gpu, "one_launch.full", "clmulti", "raw_1_queue", at_most(1.03)},
        {Gpu, "mixed", "clmulti", "raw_*", faster(8)},
        {Gpu, "mixed", "clmulti_recorded", "cuda_graph", faster(1)},
        {Gpu, "cholesky.*", "clmulti", "raw_*|starpu", faster(3)},
        {Gpu, "round_trips", "clmulti", "raw_*", faster(6)},
        {Gpu, "transfer.up_vector", "clmulti", "raw", faster(3)},
        {Gpu, "transfer.down_vector", "clmulti", "raw", faster(2)},
        {Gpu, "transfer.up_pinned|transfer.down_pinned", "clmulti", "raw", faster(0.95)},
        {Cpu, "axpy_sin.*|tiny*|chain|one_launch.*|mixed|cholesky.*|round_trips|transfer.*",
         "clmulti", "raw*", at_most(1.1)},

        {Any, "scale.launches", "clmulti_1000000", "clmulti_100000", at_most(1.2)},
        {Any, "scale.launches", "clmulti_1000000", "clmulti_100000", at_most(1.2), false,
         "resident_bytes"},
        // log(100,000) / log(100)
        {Any, "scale.buffers|scale.slices", "clmulti_100000", "clmulti_100", at_most(2.5)},

        {Cpu, "sub_devices*", "clmulti", "raw_by_hand", faster(0.9)},
        {Gpu, "gpu_and_cpu.*", "clmulti", "clmulti_gpu_alone", faster(0.97)},
        {Cpu, "unequal_devices", "clmulti", "summed_rates", faster(0.9)},
        {Any, "simulated_8_devices.*", "clmulti", "lower_bound", at_most(1.1)},
        {Any, "stencil", "clmulti", "clmulti", at_most(1), false, "moved_bytes", "halo_bytes"},
        {Gpu, "streaming", "clmulti", "copies_alone|compute_alone", at_most(1.25), true},

        {Gpu, "gemm", "clmulti", "raw_*", at_most(1.25)},
        {Any, "call.*|set_up.*|collective_*", "clmulti", "raw*", at_most(1.1, 5e-6)},

        {Gpu, "tiny", "clmulti", "cuda_graph", goal(2)},
        {Gpu, "tiny", "clmulti_recorded", "cuda_graph", goal(25)},
        {Gpu, "tiny.threads", "clmulti", "clmulti_1_thread", goal(1)},
        {Gpu, "mixed", "clmulti", "cuda_graph", goal(1)},
        {Gpu, "mixed|cholesky.*", "clmulti_recorded", "cuda_graph", goal(2)},
        {Gpu, "cholesky.*", "clmulti", "cuda_graph", goal(2)},
        {Gpu, "round_trips", "clmulti", "raw_*", goal(10)},
        {Gpu, "eviction.*", "clmulti", "raw", goal(2)},
        {Gpu, "*", "clmulti_with_cpu", "clmulti", goal(0.97)},
        {Gpu, "*", "clmulti_recorded_with_cpu", "clmulti_recorded", goal(0.97)},
        {Any, "*", "clmulti_twice", "clmulti", goal(0.9)},
        {Any, "*", "clmulti_recorded_twice", "clmulti_recorded", goal(0.9)},
        // No slower than one half alone.
        {Cpu, "*", "clmulti_halves", "clmulti", goal(0.5)},
        {Cpu, "*", "clmulti_recorded_halves", "clmulti_recorded", goal(0.5)},
        {Gpu, "transfer.up_vector", "clmulti", "transfer.up_pinned/raw", goal(0.7)},
        {Gpu, "transfer.down_vector", "clmulti", "transfer.down_pinned/raw", goal(0.7)},
    };
    return table;
}

} // namespace clmulti::bench
