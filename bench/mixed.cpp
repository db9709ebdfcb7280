// The mixed workload: short pipelines of unlike kernels and sizes, submitted one after another.
#include "harness/data.hpp"
#include "launch/contest.hpp"
#include "mixed.cl.hpp"

#include <random>

namespace clmulti::bench {
namespace {

/// Sizes are whole rows of this width, for the sake of the 2-D kernel.
constexpr std::int32_t row_width = 50;

Launch stage_launch(const Description& description, std::size_t kernel, std::int32_t rows,
                    std::size_t from, std::size_t to) {
    const std::string& name = description.kernels[kernel];
    const std::int32_t size = rows * row_width;
    Launch launch{kernel, Range(static_cast<std::size_t>(size)).local(128).round_up(), {size}};
    if (name == "transpose") {
        launch.range = Range(row_width, static_cast<std::size_t>(rows)).local(16, 8).round_up();
        launch.operands = {row_width, rows};
    } else if (name == "scale") {
        launch.operands.emplace_back(0.75F);
    }
    launch.operands.insert(launch.operands.end(), {reads(from), writes(to)});
    return launch;
}

Description describe_mixed(std::size_t pipelines) {
    constexpr std::size_t depth = 6;
    constexpr std::size_t least_rows = 100 / row_width;
    constexpr std::size_t most_rows = 20'000 / row_width;
    Description description{
        kernels::mixed,
        {"scale", "soft_clip", "sine", "smooth", "difference", "reverse", "centre", "transpose"}};
    description.rounds = true;
    // No distribution object: those differ between standard libraries, and the workload must not.
    std::mt19937 random(1);
    for (std::size_t pipeline = 0; pipeline < pipelines; ++pipeline) {
        const std::size_t rows = least_rows + random() % (most_rows - least_rows + 1);
        const std::size_t size = rows * row_width;
        std::size_t from = description.add_buffer(random_floats(size, pipeline));
        const std::array scratch{description.add_zeros(size), description.add_zeros(size)};
        for (std::size_t stage = 0; stage < depth; ++stage) {
            const std::size_t to = scratch[stage % 2];
            description.launches.push_back(stage_launch(description,
                                                        random() % description.kernels.size(),
                                                        static_cast<std::int32_t>(rows), from, to));
            description.launches.back().lane = pipeline;
            from = to;
        }
    }
    return description;
}

const Workloads mixed_pipelines([](Suite& suite) {
    const std::size_t pipelines = suite.target().size(512, 128, 8);
    Contest(suite, "mixed", [=](Trial& trial) { return solve(trial, describe_mixed(pipelines)); })
        .all_rivals({1, 2, 4, 16, 64}, {4, 16})
        .clmulti()
        .clmulti_recorded()
        .clmulti_without_svm();
});

} // namespace
} // namespace clmulti::bench
