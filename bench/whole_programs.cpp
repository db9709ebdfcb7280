// The contenders of the whole programs in apps/.
#include "apps/app.hpp"
#include "launch/contest.hpp"

#include <fmt/format.h>

namespace clmulti::bench {
namespace {

void add_app(Suite& suite, const App& app, std::string_view scale, AppSize size) {
    Contest(suite, fmt::format("app.{}.{}", scale, app.name),
            [&app, size](Trial& trial) { return solve(trial, app.describe(size)); })
        .raw_queues({1})
        .raw_queues(app.queues)
        .add("raw_finish_each",
             [](Trial& trial, const Description& description) {
                 return run_on_one_queue(trial, description, AfterEachLaunch::Finish);
             })
        .cuda({})
        .clmulti()
        .clmulti_recorded()
        .clmulti_hinted()
        .clmulti_unbatched();
}

const Workloads whole_programs([](Suite& suite) {
    const Target& target = suite.target();
    for (const App& app : App::all()) {
        add_app(suite, app, "small", target.quick ? app.sizes.quick : app.sizes.small);
    }
    for (const App& app : App::all()) {
        if (!target.quick) {
            add_app(suite, app, "large",
                    target.is_gpu() ? app.sizes.large : app.sizes.large_on_cpu);
        }
    }
});

} // namespace
} // namespace clmulti::bench
