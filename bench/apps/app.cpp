#include "apps/app.hpp"

#include "harness/data.hpp"
#include "launch/contest.hpp"

#include <fmt/format.h>

namespace clmulti::bench {
namespace {

struct ListedApp {
    std::string_view name;
    Description (*describe)(AppSize);
    App::Sizes sizes;
    std::vector<std::size_t> queues;
};

std::vector<ListedApp>& listed_apps() {
    static std::vector<ListedApp> apps;
    return apps;
}

void add_app(Suite& suite, const ListedApp& app, std::string_view scale, AppSize size) {
    Contest(suite, fmt::format("app.{}.{}", scale, app.name),
            [&app, size](Trial& trial) { return solve(trial, app.describe(size)); })
        .raw_queues({1})
        .raw_queues(app.queues)
        .add("raw_finish_each", run_finishing_each)
        .cuda({})
        .clmulti()
        .clmulti_recorded()
        .clmulti_hinted()
        .clmulti_unbatched();
}

const Workloads whole_programs([](Suite& suite) {
    const Target& target = suite.target();
    for (const ListedApp& app : listed_apps()) {
        add_app(suite, app, "small", target.quick ? app.sizes.quick : app.sizes.small);
    }
    for (const ListedApp& app : listed_apps()) {
        if (!target.quick) {
            add_app(suite, app, "large",
                    target.is_gpu() ? app.sizes.large : app.sizes.large_on_cpu);
        }
    }
});

} // namespace

App::App(std::string_view name, Description (*describe)(AppSize), const Sizes& sizes,
         std::vector<std::size_t> queues) {
    listed_apps().push_back({name, describe, sizes, std::move(queues)});
}

std::vector<float> centred_floats(int count, std::uint64_t seed, float reach) {
    std::vector<float> values = random_floats(to_size(count), seed);
    for (float& value : values) {
        value = 2 * reach * (value - 0.51F);
    }
    return values;
}

} // namespace clmulti::bench
