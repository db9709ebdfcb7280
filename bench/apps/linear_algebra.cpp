// Whole programs that solve equations.
#include "apps/app.hpp"
#include "elimination.cl.hpp"
#include "harness/data.hpp"
#include "lu.cl.hpp"
#include "multigrid.cl.hpp"
#include "solver.cl.hpp"

namespace clmulti::bench {
namespace {

/// A matrix that needs no pivoting.
std::vector<float> dominant_diagonal(int rows, int width) {
    std::vector<float> matrix = random_floats(to_size(rows * width), 1);
    for (int row = 0; row < rows; ++row) {
        matrix[to_size(row * width + row)] += static_cast<float>(rows);
    }
    return matrix;
}

Description describe_elimination(AppSize size) {
    const auto [rows, right_sides] = size;
    const int width = rows + right_sides;
    Description app = float_program(kernels::elimination);
    const auto given = app.add_buffer(dominant_diagonal(rows, width));
    const auto system = app.add_zeros(to_size(rows * width));
    const auto multipliers = app.add_zeros(to_size(rows));
    app.launch("load_system", line_of(rows * width), {reads(given), writes(system), rows * width});
    for (int pivot = 0; pivot < rows; ++pivot) {
        app.launch("find_multipliers", line_of(rows),
                   {reads(system), writes(multipliers), rows, width, pivot});
        app.launch("eliminate", grid_of(width - pivot, rows),
                   {writes(system), reads(multipliers), rows, width, pivot});
    }
    app.launch("divide_by_diagonal", grid_of(right_sides, rows), {writes(system), rows, width});
    return app;
}

const App elimination_app("elimination", describe_elimination,
                          {{256, 1}, {128, 98'304}, {64, 8192}, {24, 2}});

Description describe_lu(AppSize size) {
    constexpr int block = 16;
    const int order = size.extent;
    Description app = float_program(kernels::lu);
    const auto given = app.add_buffer(dominant_diagonal(order, order));
    const auto matrix = app.add_zeros(to_size(order * order));
    app.launch("load_matrix", grid_of(order, order, block, block),
               {reads(given), writes(matrix), order});
    for (int corner = 0; corner < order; corner += block) {
        const std::vector<Operand> arguments{writes(matrix), order, corner};
        app.launch("factor_corner", line_of(block, block), arguments);
        if (const int rest = order - corner - block; rest > 0) {
            app.launch("solve_border", line_of(2 * rest, 2 * block), arguments);
            app.launch("update_rest", grid_of(rest, rest, block, block), arguments);
        }
    }
    return app;
}

const App lu_app("lu", describe_lu, {{256}, {3072}, {768}, {64}});

Description describe_solver(AppSize size) {
    constexpr int most_steps = 48;
    constexpr int team = 256;
    // The first two slots of `scalars` take turns to hold the residual's square.
    constexpr int curvature_slot = 2;
    const int side = size.extent;
    const int n = side * side;
    const int teams = std::min(n / team, 1024);
    Description app = float_program(kernels::solver);
    const auto b = app.add_buffer(random_floats(to_size(n), 1));
    const auto x = app.add_zeros(to_size(n));
    const auto r = app.add_zeros(to_size(n));
    const auto p = app.add_zeros(to_size(n));
    const auto q = app.add_zeros(to_size(n));
    const auto partials = app.add_zeros(to_size(teams));
    const auto scalars = app.add_zeros(3);
    const auto dot = [&](std::size_t left, std::size_t right, int slot) {
        app.launch("partial_dots", line_of(teams * team),
                   {reads(left), reads(right), writes(partials), n});
        app.launch("finish_dot", line_of(team), {reads(partials), writes(scalars), teams, slot});
    };
    app.launch("begin_solving", line_of(n), {reads(b), writes(x), writes(r), writes(p), n});
    dot(r, r, 0);
    for (int step = 0; step < most_steps; ++step) {
        const int old_slot = step % 2;
        const int new_slot = 1 - old_slot;
        app.launch("apply_operator", grid_of(side, side), {reads(p), writes(q), side});
        dot(p, q, curvature_slot);
        app.launch("take_step", line_of(n),
                   {reads(scalars), reads(p), reads(q), writes(x), writes(r), n, old_slot,
                    curvature_slot});
        dot(r, r, new_slot);
        app.launch("turn_direction", line_of(n),
                   {reads(scalars), reads(r), writes(p), n, new_slot, old_slot});
        app.read_back({scalars, to_size(new_slot)},
                      [n](float square) { return square < 1e-8F * static_cast<float>(n); });
    }
    return app;
}

const App solver_app("solver", describe_solver, {{128}, {2560}, {768}, {32}});

struct GridLevel {
    int side = 0;
    float diagonal = 0;
    std::size_t u = 0;
    std::size_t f = 0;
};

void add_v_cycle(Description& app, std::span<const GridLevel> levels) {
    const GridLevel& fine = levels.front();
    const auto relax_twice = [&] {
        for (const int colour : {0, 1, 0, 1}) {
            app.launch("relax", grid_of(fine.side / 2, fine.side),
                       {writes(fine.u), reads(fine.f), fine.side, fine.diagonal, colour});
        }
    };
    relax_twice();
    if (levels.size() > 1) {
        const GridLevel& coarse = levels[1];
        app.launch("coarsen", grid_of(coarse.side, coarse.side),
                   {reads(fine.u), reads(fine.f), writes(coarse.u), writes(coarse.f), fine.side,
                    fine.diagonal});
        add_v_cycle(app, levels.subspan(1));
        app.launch("refine", grid_of(fine.side, fine.side),
                   {writes(fine.u), reads(coarse.u), fine.side});
    }
    relax_twice();
}

Description describe_multigrid(AppSize size) {
    constexpr std::size_t depth = 5;
    auto [side, cycles] = size;
    Description app = float_program(kernels::multigrid);
    std::vector<GridLevel> levels;
    for (float screening = 0.01F; levels.size() < depth; side /= 2) {
        levels.push_back({side, 4 + screening, app.add_zeros(to_size(side * side)),
                          app.add_buffer(centred_floats(side * side, 1))});
        screening *= 4;
    }
    for (int cycle = 0; cycle < cycles; ++cycle) {
        add_v_cycle(app, levels);
    }
    return app;
}

const App multigrid_app("multigrid", describe_multigrid,
                        {{128, 10}, {4096, 2}, {1024, 2}, {32, 2}});

} // namespace
} // namespace clmulti::bench
