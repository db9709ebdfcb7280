// Whole programs that step through time.
#include "apps/app.hpp"
#include "harness/data.hpp"
#include "particles.cl.hpp"
#include "table.cl.hpp"
#include "waves.cl.hpp"

#include <array>

namespace clmulti::bench {
namespace {

Description describe_waves(AppSize size) {
    const auto [side, steps] = size;
    const Range grid = grid_of(side, side);
    Description app = float_program(kernels::waves);
    const auto source = app.add_buffer(centred_floats(steps, 1));
    const auto ex = app.add_buffer(centred_floats(side * side, 2));
    const auto ey = app.add_buffer(centred_floats(side * side, 3));
    const auto hz = app.add_buffer(centred_floats(side * side, 4));
    for (int step = 0; step < steps; ++step) {
        app.launch("advance_ey", grid, {reads(source), writes(ey), reads(hz), step, side}, 1);
        app.launch("advance_ex", grid, {writes(ex), reads(hz), side});
        app.launch("advance_hz", grid, {reads(ex), reads(ey), writes(hz), side});
    }
    return app;
}

const App waves_app("waves", describe_waves, {{128, 200}, {3072, 16}, {1024, 10}, {32, 8}}, {2});

Description describe_table(AppSize size) {
    // In the order of the rows that they fill.
    constexpr std::array rate_names{"ignition",      "cracking",   "quenching",     "branching",
                                    "wall_loss",     "soot",       "radiation",     "evaporation",
                                    "mixing",        "catalysis",  "pulsing",       "photolysis",
                                    "abstraction",   "conduction", "heat_capacity", "ionisation",
                                    "recombination", "swirl",      "falloff",       "dilution"};
    const auto [cells, steps] = size;
    const std::size_t row_size = to_size(cells);
    Description app = float_program(kernels::table);
    const auto state = app.add_buffer(random_floats(4 * row_size, 1));
    const auto rates = app.add_zeros(rate_names.size() * row_size);
    for (int step = 0; step < steps; ++step) {
        for (std::size_t row = 0; row < rate_names.size(); ++row) {
            app.launch(std::string("rate_of_") + rate_names[row], line_of(cells, 128),
                       {reads(state), writes(rates, {row * row_size, row_size}), cells}, row);
        }
        app.launch("advance_cells", line_of(cells, 128),
                   {writes(state), reads(rates), cells, 0.05F});
    }
    return app;
}

const App table_app("table", describe_table, {{4096, 24}, {2 << 20, 6}, {1 << 17, 3}, {200, 2}},
                    {2, 4});

Description describe_particles(AppSize size) {
    constexpr int crowd = 64;
    constexpr float dt = 0.004F;
    const auto [bodies, steps] = size;
    const Range each_body = line_of(bodies, crowd);
    std::vector<float> first_positions = centred_floats(4 * bodies, 1);
    for (int body = 0; body < bodies; ++body) {
        first_positions[to_size(4 * body + 3)] = 1 / static_cast<float>(bodies);
    }
    Description app = float_program(kernels::particles);
    const auto positions = app.add_buffer(first_positions);
    const auto velocities = app.add_buffer(centred_floats(4 * bodies, 2, 0.3F));
    const auto forces = app.add_zeros(to_size(4 * bodies));
    for (int step = 0; step < steps; ++step) {
        app.launch("drift", each_body, {writes(positions), reads(velocities), dt / 2});
        app.launch("find_forces", each_body, {reads(positions), writes(forces), bodies});
        app.launch("kick", each_body, {writes(velocities), reads(forces), dt});
        app.launch("drift", each_body, {writes(positions), reads(velocities), dt / 2});
    }
    return app;
}

const App particles_app("particles", describe_particles,
                        {{128, 150}, {16'384, 6}, {2048, 3}, {128, 4}});

} // namespace
} // namespace clmulti::bench
