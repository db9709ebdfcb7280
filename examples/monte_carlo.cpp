// Estimates pi on every device at once: a split launch whose counts are combined.
#include "example.hpp"
#include "monte_carlo.cl.hpp"

#include <cmath>
#include <numbers>

namespace {

using namespace clmulti;

constexpr std::size_t items = 1 << 14;
constexpr std::size_t darts_per_item = 256;
constexpr std::size_t rounds = 8;
constexpr std::size_t darts = rounds * items * darts_per_item;

void estimate_pi() {
    const Runtime rt;
    const Kernel throw_darts = rt.build(kernels::monte_carlo).kernel("throw_darts");

    const Buffer<unsigned> hits = rt.buffer<unsigned>(1);
    for (std::size_t round = 0; round < rounds; ++round) {
        rt.split(throw_darts, items, round * items * darts_per_item, darts_per_item,
                 combine(hits, Reduction::Sum));
    }
    const double pi = 4.0 * hits.get(0) / darts;
    std::cout << "pi is about " << pi << ", from " << darts << " darts\n";
    const Stats stats = rt.stats();
    for (std::size_t d = 0; d < rt.device_count(); ++d) {
        std::cout << stats.launches_by_device[d] << " launches on " << rt.device(d).name() << '\n';
    }

    const Buffer<unsigned> hits_alone = rt.buffer<unsigned>(1);
    rt.device(0).launch(throw_darts, rounds * items, 0, darts_per_item, hits_alone);
    example::require(hits.get(0) == hits_alone.get(0), "one device counts the same hits");
    const double standard_error = std::sqrt(std::numbers::pi * (4 - std::numbers::pi) / darts);
    example::require(std::abs(pi - std::numbers::pi) < 4 * standard_error,
                     "the estimate lies within four standard errors of pi");
}

} // namespace

int main() { return example::exit_status_of(estimate_pi); }
