// Whole programs that compute with integers.
#include "alignment.cl.hpp"
#include "apps/app.hpp"
#include "harness/data.hpp"
#include "search.cl.hpp"
#include "sort.cl.hpp"

#include <bit>

namespace clmulti::bench {
namespace {

Description describe_alignment(AppSize size) {
    constexpr int span = 16;
    constexpr int gap = 2;
    const auto [length, pairs] = size;
    const int tiles = length / span;
    std::vector<std::uint32_t> sequences = random_words(to_size(2 * pairs * length), 1);
    for (std::uint32_t& letter : sequences) {
        letter %= 4;
    }
    Description app{kernels::alignment};
    const auto letters = app.add_buffer(sequences, Holds::Ints);
    const auto scores = app.add_zeros(to_size(pairs * (length + 1) * (length + 1)), Holds::Ints);
    app.launch("score_edges", grid_of(length + 1, pairs, 64, 1), {writes(scores), length, gap});
    for (int diagonal = 0; diagonal < 2 * tiles - 1; ++diagonal) {
        const int first_tile = std::max(0, diagonal - tiles + 1);
        const int count = std::min(diagonal, tiles - 1) - first_tile + 1;
        app.launch("score_diagonal", grid_of(count * span, pairs, span, 1),
                   {reads(letters), writes(scores), length, gap, diagonal, first_tile});
    }
    return app;
}

const App alignment_app("alignment", describe_alignment,
                        {{768, 1}, {256, 448}, {256, 48}, {64, 2}});

/// The nodes lie on a ring, and each has edges to a few random nodes nearby.
Description describe_search(AppSize size) {
    constexpr std::uint32_t degree = 5;
    constexpr int most_levels = 96;
    const int nodes = size.extent;
    const auto ring = static_cast<std::uint32_t>(nodes);
    const std::uint32_t reach = ring / 64;
    std::vector<std::uint32_t> ends = random_words(std::size_t{degree} * ring, 1);
    for (std::uint32_t edge = 0; edge < ends.size(); ++edge) {
        ends[edge] = (edge / degree + ring - reach + ends[edge] % (2 * reach + 1)) % ring;
    }
    std::vector<std::uint32_t> starts(ring + 1);
    for (std::uint32_t node = 0; node <= ring; ++node) {
        starts[node] = node * degree;
    }
    Description app{kernels::search};
    const auto first_edge = app.add_buffer(starts, Holds::Ints);
    const auto targets = app.add_buffer(ends, Holds::Ints);
    const auto distance = app.add_zeros(ring, Holds::Ints);
    const auto reached = app.add_zeros(ring, Holds::Ints);
    const auto more = app.add_zeros(1, Holds::Ints);
    const auto is_lowered = [](float flag) { return std::bit_cast<std::int32_t>(flag) == 0; };
    app.launch("begin_search", line_of(nodes), {writes(distance), writes(reached), nodes, 0});
    for (int level = 0; level < most_levels; ++level) {
        app.launch(
            "visit_neighbours", line_of(nodes),
            {reads(first_edge), reads(targets), reads(distance), writes(reached), nodes, level});
        app.launch("close_level", line_of(nodes),
                   {writes(distance), writes(reached), writes(more), nodes, level});
        app.read_back({more}, is_lowered, Cell{more});
    }
    return app;
}

const App search_app("search", describe_search, {{4096}, {4 << 20}, {1 << 19}, {512}});

Description describe_sort(AppSize size) {
    constexpr int chunk = 256;
    const int count = size.extent;
    const Range each_pair = line_of(count / 2, chunk / 2);
    Description app{kernels::sort};
    const auto unsorted = app.add_buffer(random_words(to_size(count), 1), Holds::Ints);
    const auto keys = app.add_zeros(to_size(count), Holds::Ints);
    app.launch("sort_chunks", each_pair, {reads(unsorted), writes(keys)});
    for (int run = 2 * chunk; run <= count; run *= 2) {
        for (int stride = run / 2; stride >= chunk; stride /= 2) {
            app.launch("merge_far", each_pair, {writes(keys), run, stride});
        }
        app.launch("merge_near", each_pair, {writes(keys), run});
    }
    return app;
}

const App sort_app("sort", describe_sort, {{1 << 16}, {1 << 23}, {1 << 19}, {1 << 11}});

} // namespace
} // namespace clmulti::bench
