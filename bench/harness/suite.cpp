#include "harness/suite.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

namespace clmulti::bench {
namespace {

std::vector<void (*)(Suite&)>& all_workloads() {
    static std::vector<void (*)(Suite&)> all;
    return all;
}

/// The suite whose set-up is alive. Devices take turns, so that none holds memory in vain.
Suite* active_suite = nullptr;

/// The trial has done its own rounds; Google Benchmark gets their median as one iteration.
void report(benchmark::State& state, const Result& result) {
    while (state.KeepRunning()) {
        state.SetIterationTime(result.time.count());
    }
    for (const auto& [name, value] : result.counters) {
        state.counters[name] = value;
    }
}

} // namespace

Workloads::Workloads(void (*add)(Suite&)) { all_workloads().push_back(add); }

Suite::Suite(Target target) : target_(std::move(target)) {
    const DeviceInfo& device = target_.device;
    benchmark::AddCustomContext(
        fmt::format("device:{}", device.index),
        fmt::format("{} | {} | {}", device.name, device.platform, device.driver_version));
    for (const auto add_workloads : all_workloads()) {
        add_workloads(*this);
    }
}

Suite::~Suite() {
    if (active_suite == this) {
        active_suite = nullptr;
    }
}

void Suite::add(const std::string& workload, const std::string& name, Contender contender) {
    const std::string title = fmt::format("{}/{}/device:{}", workload, name, target_.device.index);
    const auto body = [this, workload, name, title,
                       contender = std::move(contender)](benchmark::State& state) {
        try {
            outcomes_.push_back({workload, name, run(workload, contender)});
            report(state, outcomes_.back().result);
        } catch (const Unavailable& reason) {
            state.SkipWithError(fmt::format("skipped: {}", reason.what()).c_str());
        } catch (const std::exception& error) {
            failures_.push_back(title);
            state.SkipWithError(raw::describe(error).c_str());
            // The next contender must not inherit a runtime that holds failed work.
            of_family_.clear();
        }
    };
    benchmark::RegisterBenchmark(title.c_str(), body)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
}

Result Suite::run(const std::string& workload, const Contender& contender) {
    if (Suite* last = std::exchange(active_suite, this); last != nullptr && last != this) {
        last->of_family_.clear();
        last->of_device_.clear();
    }
    const std::string family = workload.substr(0, workload.find('.'));
    if (std::exchange(family_, family) != family) {
        of_family_.clear();
    }
    Trial trial(target_, of_device_, of_family_);
    contender(trial);
    return trial.result();
}

std::string counted(std::string_view prefix, std::size_t count, std::string_view noun) {
    return fmt::format("{}_{}_{}{}", prefix, count, noun, count == 1 ? "" : "s");
}

} // namespace clmulti::bench
