#include "unmodified/jobs.hpp"

#include "apps/app.hpp"
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "launch/independent.hpp"

#include <fmt/format.h>

namespace clmulti::bench {
namespace {

Job job_of(Trial& trial, const Description& description, AfterEachLaunch habit) {
    const std::shared_ptr<Runner> runner = run_on_one_queue(trial, description, habit);
    const auto results = [runner] {
        std::vector<float> values = runner->read();
        std::ranges::copy(runner->answers(), std::back_inserter(values));
        return values;
    };
    return {[runner] { runner->run(); }, [runner] { runner->load(); }, results,
            description.in_place};
}

void add_app_jobs(std::vector<JobKind>& jobs, const App& app, std::string_view scale,
                  AppSize size) {
    const std::string name = fmt::format("app.{}.{}", scale, app.name);
    for (const auto& [suffix, habit] :
         {std::pair{"", AfterEachLaunch::Nothing}, std::pair{"/event", AfterEachLaunch::Event},
          std::pair{"/finish", AfterEachLaunch::Finish}}) {
        jobs.push_back(
            {name + suffix, [&app, size, its_habit = habit](Trial& trial) {
                 return job_of(trial, trial.kept("description", [&] { return app.describe(size); }),
                               its_habit);
             }});
    }
}

Job large_kernels(Trial& trial) {
    const Target& target = trial.target();
    const Independent shape{churn_kernel(), 4, target.device.compute_units * std::size_t{16'384},
                            target.size(5000, 200, 2)};
    return job_of(trial, trial.kept("description", [&] { return describe(shape); }),
                  AfterEachLaunch::Nothing);
}

/// One blocking transfer between a std::vector and a buffer.
Job transfer_job(Trial& trial, bool is_upload) {
    const std::size_t count = trial.target().size(256 << 20, 32 << 20, 1 << 20);
    const cl::CommandQueue queue(trial.session().context, trial.session().device);
    const cl::Buffer buffer = raw_buffer<float>(trial.session(), count);
    const auto host = std::make_shared<std::vector<float>>(random_floats(count, 1));
    if (is_upload) {
        return {[=] {
                    upload(queue, buffer, *host);
                    queue.finish();
                },
                [=] {
                    queue.enqueueFillBuffer(buffer, 0.0F, 0, count * sizeof(float));
                    queue.finish();
                },
                [=] {
                    std::vector<float> values(count);
                    download(queue, buffer, values);
                    return values;
                }};
    }
    upload(queue, buffer, *host);
    return {[=] { download(queue, buffer, *host); }, [=] { std::ranges::fill(*host, 0.0F); },
            [=] { return *host; }};
}

} // namespace

std::vector<JobKind> plain_jobs(const Target& target) {
    std::vector<JobKind> jobs{
        {"large_kernels", large_kernels},
        {"upload", [](Trial& trial) { return transfer_job(trial, true); }},
        {"download", [](Trial& trial) { return transfer_job(trial, false); }}};
    for (const App& app : App::all()) {
        add_app_jobs(jobs, app, "small", target.quick ? app.sizes.quick : app.sizes.small);
    }
    for (const App& app : App::all()) {
        if (!target.quick) {
            add_app_jobs(jobs, app, "large",
                         target.is_gpu() ? app.sizes.large : app.sizes.large_on_cpu);
        }
    }
    return jobs;
}

} // namespace clmulti::bench
