#include "harness/suite.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <cstdlib>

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

std::string_view family_of(std::string_view workload) {
    return workload.substr(0, workload.find('.'));
}

} // namespace

Workloads::Workloads(void (*add)(Suite&)) { all_workloads().push_back(add); }

Suite::Suite(Target target) : target_(std::move(target)) {
    const DeviceInfo& device = target_.device;
    benchmark::AddCustomContext(
        fmt::format("device:{}", device.index),
        fmt::format("{} | {} | {}", device.name, device.platform, device.driver_version));
    benchmark::AddCustomContext(fmt::format("kind:{}", device.index),
                                target_.is_gpu() ? "gpu" : "cpu");
    for (const auto add_workloads : all_workloads()) {
        add_workloads(*this);
    }
    register_turns();
}

Suite::~Suite() {
    if (active_suite == this) {
        active_suite = nullptr;
    }
}

void Suite::add(const std::string& workload, const std::string& name, Contender contender) {
    // The setting changes the driver for the whole process. A name of their own keeps such times
    // apart from those under default settings.
    const char* connections = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    entries_.push_back(
        {workload,
         connections == nullptr ? name : fmt::format("{}_{}_connections", name, connections),
         std::move(contender)});
}

void Suite::register_turns() {
    for (auto first = entries_.begin(); first != entries_.end();) {
        const auto end = std::find_if(first, entries_.end(), [&](const Entry& entry) {
            return entry.workload != first->workload;
        });
        for (std::size_t turn = 0; turn < (target_.quick ? 1 : target_.turns); ++turn) {
            for (const Entry& entry : std::span(first, end)) {
                const auto body = [this, &entry](benchmark::State& state) {
                    take_turn(entry, state);
                };
                benchmark::RegisterBenchmark(title_of(entry).c_str(), body)
                    ->Iterations(1)
                    ->UseManualTime()
                    ->Unit(benchmark::kMicrosecond);
            }
        }
        first = end;
    }
}

std::string Suite::title_of(const Entry& entry) const {
    return fmt::format("{}/{}/device:{}", entry.workload, entry.name, target_.device.index);
}

void Suite::take_turn(const Entry& entry, benchmark::State& state) {
    if (std::ranges::count(failures_, title_of(entry)) > 0) {
        state.SkipWithError("it failed in an earlier turn");
        return;
    }
    try {
        outcomes_.push_back({entry.workload, entry.name, run(entry)});
        report(state, outcomes_.back().result);
    } catch (const Unavailable& reason) {
        state.SkipWithError(fmt::format("skipped: {}", reason.what()).c_str());
    } catch (const std::exception& error) {
        failures_.push_back(title_of(entry));
        fmt::print(stderr, "{}: {}\n", failures_.back(), raw::describe(error));
        state.SkipWithError(raw::describe(error).c_str());
        // The next contender must not inherit a runtime that holds failed work.
        drop_family();
    }
}

void Suite::drop_family() {
    of_workload_.clear();
    of_family_.clear();
}

Result Suite::run(const Entry& entry) {
    if (Suite* last = std::exchange(active_suite, this); last != nullptr && last != this) {
        last->drop_family();
        last->of_device_.clear();
    }
    const std::string previous = std::exchange(workload_, entry.workload);
    if (family_of(previous) != family_of(workload_)) {
        drop_family();
    } else if (previous != workload_) {
        of_workload_.clear();
    }
    Trial trial(target_, of_device_, of_family_, of_workload_);
    entry.contender(trial);
    return trial.result();
}

std::string counted(std::string_view prefix, std::size_t count, std::string_view noun) {
    return fmt::format("{}_{}_{}{}", prefix, count, noun, count == 1 ? "" : "s");
}

} // namespace clmulti::bench
