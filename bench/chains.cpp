// Chains: each launch needs the one before it, and differs from it in kernel and arguments.
#include "apps/app.hpp"
#include "chains.cl.hpp"
#include "harness/data.hpp"
#include "launch/contest.hpp"

#include <array>

namespace clmulti::bench {
namespace {

using LinkKernels = std::array<std::string_view, 3>;

constexpr LinkKernels own_links{"own_multiply", "own_shift", "own_rotate"};
constexpr LinkKernels neighbour_links{"near_left", "near_right", "near_both"};

struct ChainShape {
    LinkKernels kernels;
    int links = 0;
    int items = 0;
    /// If not zero, the host reads one value after every so many links.
    int links_between_reads = 0;
};

/// Two buffers take turns as the source and the target.
Description describe_chain(const ChainShape& shape) {
    Description chain{kernels::chains};
    auto from = chain.add_buffer(random_words(to_size(shape.items), 1), Holds::Uints);
    auto to = chain.add_zeros(to_size(shape.items), Holds::Uints);
    for (int link = 1; link <= shape.links; ++link) {
        chain.launch(shape.kernels[to_size(link) % shape.kernels.size()], line_of(shape.items),
                     {shape.items, link, reads(from), writes(to)});
        if (shape.links_between_reads > 0 && link % shape.links_between_reads == 0) {
            chain.read_back({to});
        }
        std::swap(from, to);
    }
    return chain;
}

void add_chain(Suite& suite, const std::string& name, const ChainShape& shape) {
    Contest(suite, "chain." + name,
            [shape](Trial& trial) { return solve(trial, describe_chain(shape)); })
        .raw_queues({1})
        .cuda({1})
        .clmulti()
        .clmulti_recorded()
        .clmulti_without_svm();
}

const Workloads launch_chains([](Suite& suite) {
    const Target& target = suite.target();
    const int links = target.quick ? 50 : 1000;
    for (const int items : {256, 1000, 16'384, 65'536}) {
        add_chain(suite, "neighbours_" + std::to_string(items), {neighbour_links, links, items});
    }
    for (const int items : {1000, 65'536}) {
        add_chain(suite, "own_" + std::to_string(items), {own_links, links, items});
    }
    add_chain(suite, "own_huge",
              {own_links, 8, static_cast<int>(target.size(64 << 20, 8 << 20, 1 << 16))});
    add_chain(suite, "five_and_read", {neighbour_links, links / 2, 1000, 5});
});

} // namespace
} // namespace clmulti::bench
