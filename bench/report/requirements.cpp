#include "report/requirements.hpp"

namespace clmulti::bench {
namespace {

constexpr Bound at_most(double factor, double slack = 0) {
    return {Bound::Kind::AtMost, factor, slack};
}

constexpr Bound within(double seconds) { return at_most(0, seconds); }

constexpr Bound faster(double factor) { return {Bound::Kind::Faster, factor}; }

constexpr Bound goal(double factor) { return {Bound::Kind::Faster, factor, 0, true}; }

} // namespace

const std::vector<Requirement>& requirements() {
    using enum Devices;
    using enum Against;
    constexpr std::string_view wide_chains =
        "chain.neighbours_1000|chain.neighbours_16384|chain.neighbours_65536";
    constexpr std::string_view own_chains = "chain.own_1000|chain.own_65536";
    constexpr std::string_view one_thread = "clmulti_1_thread|tiny/clmulti";
    static const std::vector<Requirement> table{
        {Gpu, "app.small.*", "clmulti", "raw_1_queue", faster(3), Mean},
        {Gpu, "app.*", "clmulti", "raw_*", faster(0.97)},
        {Gpu, "app.*", "clmulti_unbatched", "raw_1_queue", faster(0.9)},
        {Cpu, "app.*", "clmulti", "raw_1_queue", faster(1.2), Mean},
        {Cpu, "app.*", "clmulti", "raw_1_queue", faster(0.9)},
        {Any, "app.*", "clmulti", "clmulti_hinted", at_most(1), Best, "driver_launches"},
        {Any, "app.*", "clmulti_recorded", "clmulti_recorded_hinted", at_most(1), Best,
         "driver_launches"},

        {Gpu, wide_chains, "clmulti", "raw_*", faster(2.5)},
        {Gpu, "chain.neighbours_256", "clmulti", "cuda_graph", faster(1)},
        {Gpu, own_chains, "clmulti", "cuda_graph", faster(2)},
        {Gpu, "chain.own_huge", "clmulti", "raw_*|cuda_graph", faster(2)},
        {Gpu, "chain.five_and_read", "clmulti", "raw_*", faster(1.2)},

        {Gpu, "wait.read|wait.fork_and_join|wait.second_thread", "clmulti", "raw", within(1e-3)},
        // A wait that sleeps burns little of its 50 ms.
        {Gpu, "wait.processor_time", "clmulti", "raw", within(10e-3)},

        {Gpu, "axpy_sin.*", "clmulti", "combined", at_most(1.15)},
        {Gpu, "axpy_sin.*", "clmulti_unbatched", "raw_*", at_most(1.15)},
        {Gpu, "tiny", "clmulti", "raw_*", faster(10)},
        {Gpu, "tiny|cholesky.32", "clmulti", "cuda_graph", faster(1.5)},
        {Gpu, "tiny", "clmulti_recorded", "cuda_graph", faster(10)},
        {Gpu, "tiny.threads", "clmulti", one_thread, faster(0.7)},
        {Gpu, "one_launch.tiny", "clmulti", "raw_1_queue", at_most(1.3)},
        {Gpu, "one_launch.full", "clmulti", "raw_1_queue", at_most(1.03)},
        {Gpu, "mixed", "clmulti", "raw_*", faster(8)},
        {Gpu, "mixed", "clmulti", "cuda_graph", faster(1)},
        {Gpu, "mixed", "clmulti_recorded", "cuda_graph", faster(4)},
        {Gpu, "tiny", "clmulti_without_svm", "raw_*", faster(10)},
        {Gpu, "mixed", "clmulti_without_svm", "raw_*", faster(8)},
        {Gpu, own_chains, "clmulti_without_svm", "raw_*", faster(5)},
        {Gpu, "cholesky.*", "clmulti", "raw_*|starpu", faster(3)},
        {Gpu, "round_trips", "clmulti", "raw_*", faster(6)},
        {Gpu, "transfer.up_vector", "clmulti", "raw", faster(3)},
        {Gpu, "transfer.down_vector", "clmulti", "raw", faster(2)},
        {Gpu, "transfer.up_pinned|transfer.down_pinned", "clmulti", "raw", faster(0.95)},
        {Cpu, "axpy_sin.*|tiny*|chain.*|one_launch.*|mixed|cholesky.*|round_trips|transfer.*",
         "clmulti", "raw*", at_most(1.1)},

        {Any, "scale.launches", "clmulti_1000000", "clmulti_100000", at_most(1.2)},
        {Any, "scale.launches", "clmulti_1000000", "clmulti_100000", at_most(1.2), Best,
         "resident_bytes"},
        // log(100,000) / log(100)
        {Any, "scale.buffers|scale.slices", "clmulti_100000", "clmulti_100", at_most(2.5)},

        {Cpu, "sub_devices*", "clmulti", "raw_by_hand", faster(0.9)},
        {Gpu, "gpu_and_cpu.*", "clmulti", "clmulti_gpu_alone", faster(0.97)},
        {Cpu, "unequal_devices", "clmulti", "summed_rates", faster(0.9)},
        {Any, "simulated_8_devices.*", "clmulti", "lower_bound", at_most(1.25)},
        {Any, "stencil", "clmulti", "clmulti", at_most(1), Best, "moved_bytes", "halo_bytes"},
        {Gpu, "streaming", "clmulti", "copies_alone|compute_alone", at_most(1.25), Slowest},

        {Gpu, "gemm", "clmulti", "raw_*", at_most(1.25)},
        {Any, "call.*|set_up.*|collective_*", "clmulti", "raw*", at_most(1.1, 5e-6)},

        {Gpu, "app.small.*", "clmulti", "cuda_graph", goal(2), Mean},
        {Gpu, "app.large.*", "clmulti", "raw_*", goal(1), Mean},
        {Gpu, "app.*", "clmulti_unbatched", "raw_1_queue", goal(1), Mean},
        {Gpu, wide_chains, "clmulti", "cuda_graph", goal(1)},
        {Gpu, "chain.neighbours_256", "clmulti", "cuda_graph", goal(2)},
        {Gpu, own_chains, "clmulti", "cuda_graph", goal(4)},
        {Gpu, "chain.own_huge", "clmulti", "raw_*|cuda_graph", goal(3)},
        {Gpu, "chain.five_and_read", "clmulti", "raw_*", goal(2)},
        {Gpu, "tiny", "clmulti", "cuda_graph", goal(2)},
        {Gpu, "tiny", "clmulti_recorded", "cuda_graph", goal(25)},
        {Gpu, "tiny.threads", "clmulti", one_thread, goal(1)},
        {Gpu, "mixed", "clmulti", "cuda_graph", goal(2)},
        {Gpu, "mixed", "clmulti_recorded", "cuda_graph", goal(8)},
        {Gpu, "cholesky.*", "clmulti_recorded", "cuda_graph", goal(2)},
        {Gpu, "cholesky.*", "clmulti", "cuda_graph", goal(2)},
        {Gpu, "round_trips", "clmulti", "raw_*", goal(10)},
        {Gpu, "eviction.*|transfer.up_vector|transfer.down_vector", "clmulti", "raw*", goal(1)},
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
