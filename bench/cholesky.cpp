// The tiled Cholesky factorisation: small launches in a wide and deep graph of dependencies.
#include "cholesky.cl.hpp"
#include "harness/data.hpp"
#include "launch/contest.hpp"

namespace clmulti::bench {
namespace {

/// The lower triangle of a symmetric matrix, tile after tile.
struct Tiling {
    std::size_t order = 0;
    std::size_t tile = 0;

    std::size_t tiles_across() const { return order / tile; }

    static std::size_t tile_at(std::size_t row, std::size_t column) {
        return row * (row + 1) / 2 + column;
    }

    std::size_t element_at(std::size_t row, std::size_t column) const {
        return (tile_at(row / tile, column / tile) * tile + row % tile) * tile + column % tile;
    }
};

/// A row of tiles is a lane, so that only the tiles of the pivot column need events.
std::vector<Launch> factorisation(const Tiling& tiling) {
    enum Step : std::size_t { Factor, Solve, Update };
    const Range by_rows = Range(tiling.tile).local(tiling.tile);
    const Range by_blocks = Range(16, 16).local(16, 16);
    const auto at = Tiling::tile_at;
    const std::size_t across = tiling.tiles_across();
    std::vector<Launch> launches;
    for (std::size_t k = 0; k < across; ++k) {
        launches.push_back({Factor, by_rows, {writes(at(k, k))}, k});
        for (std::size_t i = k + 1; i < across; ++i) {
            launches.push_back({Solve, by_rows, {reads(at(k, k)), writes(at(i, k))}, i});
        }
        for (std::size_t i = k + 1; i < across; ++i) {
            for (std::size_t j = k + 1; j <= i; ++j) {
                launches.push_back(
                    {Update, by_blocks, {reads(at(i, k)), reads(at(j, k)), writes(at(i, j))}, i});
            }
        }
    }
    return launches;
}

Description describe_cholesky(const Tiling& tiling) {
    Description description{kernels::cholesky,
                            {"factor_tile", "solve_tile", "update_tile"},
                            "-DTILE=" + std::to_string(tiling.tile)};
    for (std::size_t tile = 0; tile < Tiling::tile_at(tiling.tiles_across(), 0); ++tile) {
        description.add_buffer(random_floats(tiling.tile * tiling.tile, tile));
    }
    // A dominant diagonal makes the matrix positive definite.
    for (std::size_t i = 0; i < tiling.order; ++i) {
        description.initial[tiling.element_at(i, i)] += static_cast<float>(tiling.order);
    }
    description.launches = factorisation(tiling);
    description.sliced = true;
    description.in_place = true;
    description.rounds = true;
    return description;
}

/// The last row of the product of the factor and its transpose depends on every element.
void expect_factor(const Tiling& tiling, const Problem& problem) {
    const std::size_t last = tiling.order - 1;
    std::vector<float> product;
    std::vector<float> matrix;
    for (std::size_t column = 0; column <= last; ++column) {
        double sum = 0;
        for (std::size_t k = 0; k <= column; ++k) {
            sum += problem.expected[tiling.element_at(last, k)] *
                   problem.expected[tiling.element_at(column, k)];
        }
        product.push_back(static_cast<float>(sum));
        matrix.push_back(problem.description.initial[tiling.element_at(last, column)]);
    }
    expect_close(product, matrix);
}

const Workloads tiled_cholesky([](Suite& suite) {
    for (const std::size_t tile : {32U, 64U}) {
        const Tiling tiling{suite.target().size(2048, 512, 256), tile};
        const auto make_problem = [tiling](Trial& trial) {
            Problem problem = solve(trial, describe_cholesky(tiling));
            expect_factor(tiling, problem);
            return problem;
        };
        Contest(suite, "cholesky." + std::to_string(tile), make_problem)
            .all_rivals({1, 4, 16}, {4, 16})
            .clmulti()
            .clmulti_recorded();
    }
});

} // namespace
} // namespace clmulti::bench
