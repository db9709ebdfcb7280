// The scheduler alone, placing launches on eight simulated devices of unequal speed.
#include "harness/suite.hpp"
#include "simulation/scenes.hpp"

#include <numeric>

namespace clmulti::bench {
namespace {

using detail::simulation::Chains;
using detail::simulation::Scene;

double least_seconds(const std::vector<Scene>& scenes) {
    return std::transform_reduce(scenes.begin(), scenes.end(), 0.0, std::plus(),
                                 std::mem_fn(&Scene::least_seconds));
}

/// Reports the sum, over the scenes, of the median of the rounds that follow the warming up.
void simulate_all(Trial& trial, const std::vector<Scene>& scenes) {
    constexpr std::size_t warm_up_rounds = 3;
    const std::size_t warm_rounds = trial.target().quick ? 1 : 7;
    double total = 0;
    double first_total = 0;
    double worst = 0;
    for (const Scene& scene : scenes) {
        const std::vector<double> times = scene.simulate(warm_up_rounds + warm_rounds);
        const double warm = median({times.begin() + warm_up_rounds, times.end()});
        total += warm;
        first_total += times.front();
        worst = std::max(worst, warm / scene.least_seconds());
    }
    trial.result() = {Seconds(total),
                      {{"rounds", static_cast<double>(warm_rounds)},
                       {"first_round_over_bound", first_total / least_seconds(scenes)},
                       {"worst_scene_over_bound", worst}}};
}

const Workloads simulated_devices([](Suite& suite) {
    std::mt19937 random(1);
    for (const auto& [name, shape] : {std::pair("independent", Chains{512, 1}),
                                      {"chains", {128, 8}},
                                      {"stages", {128, 8, true}},
                                      {"few_chains", {32, 32}}}) {
        const std::string workload = std::string("simulated_8_devices.") + name;
        std::vector<Scene> scenes;
        while (scenes.size() < (suite.target().quick ? 1 : 16)) {
            scenes.emplace_back(shape, random);
        }
        suite.add(workload, "lower_bound", [least = least_seconds(scenes)](Trial& trial) {
            trial.result().time = Seconds(least);
        });
        suite.add(workload, "clmulti", [scenes](Trial& trial) { simulate_all(trial, scenes); });
    }
});

} // namespace
} // namespace clmulti::bench
