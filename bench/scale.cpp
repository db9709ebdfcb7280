// How the cost of a launch grows with the number of launches, of buffers and of slices.
#include "exact.cl.hpp"
#include "harness/data.hpp"
#include "harness/suite.hpp"

#include <fstream>
#include <limits>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace clmulti::bench {
namespace {

/// Launches that all read one buffer, and add it to each of their targets in turn.
struct Scale {
    std::size_t launches = 0;
    std::size_t targets = 0;
    bool slices = false;
};

/// Small, so that the host's work is what shows.
constexpr std::size_t target_size = 32;

/// Of the whole process; zero where the system does not tell it this way.
double resident_bytes() {
    std::ifstream status("/proc/self/status");
    for (std::string key; status >> key && key != "VmRSS:";) {
        status.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024;
}

/// What earlier workloads freed would otherwise stay resident, and hide growth.
void return_free_memory() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

std::vector<Buffer<std::uint32_t>> make_targets(const Runtime& runtime, const Scale& scale,
                                                std::span<const std::uint32_t> values) {
    const Buffer<std::uint32_t> whole =
        scale.slices ? runtime.buffer(values) : Buffer<std::uint32_t>();
    std::vector<Buffer<std::uint32_t>> targets;
    for (std::size_t first = 0; first < values.size(); first += target_size) {
        targets.push_back(scale.slices ? whole.slice(first, target_size)
                                       : runtime.buffer(values.subspan(first, target_size)));
    }
    return targets;
}

std::vector<std::uint32_t> read_all(const std::vector<Buffer<std::uint32_t>>& targets) {
    std::vector<Readback<std::uint32_t>> pending(targets.size());
    std::ranges::transform(targets, pending.begin(), &Buffer<std::uint32_t>::read_async);
    std::vector<std::uint32_t> all;
    for (const Readback<std::uint32_t>& readback : pending) {
        const std::vector<std::uint32_t> values = readback.get();
        all.insert(all.end(), values.begin(), values.end());
    }
    return all;
}

void time_scale(Trial& trial, const Scale& scale) {
    const Runtime& runtime = trial.runtime();
    const Kernel add_into = runtime.build(kernels::exact).kernel("add_into");
    add_into.prepare();
    const std::vector<std::uint32_t> addends = random_words(target_size, 1);
    std::vector<std::uint32_t> expected = random_words(scale.targets * target_size, 2);
    const Buffer<std::uint32_t> x = runtime.buffer(addends);
    const std::vector<Buffer<std::uint32_t>> targets = make_targets(runtime, scale, expected);
    runtime.wait();
    return_free_memory();

    std::uint32_t cycles = 0;
    double resident = 0;
    const auto run = [&] {
        for (std::size_t done = 0; done < scale.launches; done += targets.size(), ++cycles) {
            for (const Buffer<std::uint32_t>& y : targets) {
                runtime.launch(add_into, target_size, x, y);
            }
        }
        // Before the wait, while the most work is pending.
        resident = std::max(resident, resident_bytes());
        runtime.wait();
    };
    trial.time({.run = run, .warm_up_rounds = 2});
    trial.result().time /= static_cast<double>(scale.launches);
    trial.result().counters["resident_bytes"] = resident;

    // Sums wrap around exactly, so every launch of every round is accounted for.
    for (std::size_t i = 0; i < expected.size(); ++i) {
        expected[i] += cycles * addends[i % target_size];
    }
    expect_same(read_all(targets), expected);
}

const Workloads growth([](Suite& suite) {
    const auto add = [&](const char* workload, std::size_t count, Scale scale) {
        suite.add(workload, "clmulti_" + std::to_string(count),
                  [scale](Trial& trial) { time_scale(trial, scale); });
    };
    const std::size_t many = suite.target().size(100'000, 100'000, 100);
    for (const std::size_t launches : {many, 10 * many}) {
        add("scale.launches", launches, {launches, many / 100});
    }
    for (const bool slices : {false, true}) {
        for (std::size_t targets = 100; targets <= many; targets *= 10) {
            add(slices ? "scale.slices" : "scale.buffers", targets, {many, targets, slices});
        }
    }
});

} // namespace
} // namespace clmulti::bench
