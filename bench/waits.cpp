// How long a wait for short work takes while an unrelated kernel runs for 50 ms, and how much of
// the host's time a wait for that long kernel burns.
#include "exact.cl.hpp"
#include "harness/raw_memory.hpp"
#include "launch/independent.hpp"

#include <array>
#include <ctime>
#include <future>
#include <thread>

namespace clmulti::bench {
namespace {

constexpr std::size_t busy_items = 32;
constexpr std::size_t short_items = 1024;

/// The arrays of the short launches, which all start as ones.
enum ShortArray : std::size_t { Ones, Stem, Left, Right, ShortArrays };

/// One contender's calls.
struct Waiter {
    std::function<void()> start_long;
    /// Launches `to += from`.
    std::function<void(ShortArray from, ShortArray to)> add;
    /// Waits for the last short launch.
    std::function<void()> wait_short;
    std::function<std::uint32_t(ShortArray)> read_first;
    std::function<void()> wait_for_all;
};

std::int32_t busy_iterations(Trial& trial) {
    return trial.shared("iterations", [&] {
        // Calibrating for a tenth of the time is quicker, and close enough.
        return static_cast<std::int32_t>(
            trial.target().quick
                ? 100
                : 10 * iterations_for(trial, {churn_kernel(), 1, busy_items}, Seconds(0.005)));
    });
}

using WaitScene = std::function<void(Trial&, const Waiter&)>;

/// The short launches share one queue, and the waits use no event.
void wait_raw(Trial& trial, const WaitScene& scene) {
    const raw::Session& session = trial.session();
    const raw::Queues queues(session, 2);
    cl::Kernel churn(trial.program(kernels::exact), "churn");
    cl::Kernel add_into(trial.program(kernels::exact), "add_into");
    const cl::Buffer busy = raw_buffer<float>(session, busy_items);
    raw::set_arguments(churn, cl_long{busy_items}, busy_iterations(trial), busy, busy);
    std::array<cl::Buffer, ShortArrays> arrays;
    for (cl::Buffer& array : arrays) {
        array = raw_buffer<std::uint32_t>(session, short_items);
        upload(queues[0], array, std::vector<std::uint32_t>(short_items, 1));
    }
    scene(trial, {[&] {
                      queues[1].enqueueNDRangeKernel(churn, cl::NullRange, busy_items, busy_items);
                      queues[1].flush();
                  },
                  [&](ShortArray from, ShortArray to) {
                      raw::set_arguments(add_into, arrays[from], arrays[to]);
                      queues[0].enqueueNDRangeKernel(add_into, cl::NullRange, short_items);
                  },
                  [&] { queues[0].finish(); },
                  [&](ShortArray array) {
                      std::array<std::uint32_t, 1> first{};
                      download(queues[0], arrays[array], first);
                      return first[0];
                  },
                  [&] { queues.finish(); }});
}

void wait_with_library(Trial& trial, const WaitScene& scene) {
    const Runtime& runtime = trial.runtime();
    const Program& program = trial.shared("program", [&] { return runtime.build(kernels::exact); });
    const Kernel churn = program.kernel("churn");
    const Kernel add_into = program.kernel("add_into");
    add_into.prepare();
    const std::int32_t iterations = busy_iterations(trial);
    const Buffer<float> busy = runtime.buffer<float>(busy_items);
    std::array<Buffer<std::uint32_t>, ShortArrays> arrays;
    std::ranges::generate(
        arrays, [&] { return runtime.buffer(std::vector<std::uint32_t>(short_items, 1)); });
    runtime.wait();
    Event last;
    scene(trial, {[&] {
                      runtime.launch(churn, Range(busy_items).local(busy_items), busy_items,
                                     iterations, busy, busy);
                  },
                  [&](ShortArray from, ShortArray to) {
                      last = runtime.launch(add_into, short_items, arrays[from], arrays[to]);
                  },
                  [&] { last.wait(); }, [&](ShortArray array) { return arrays[array].get(0); },
                  [&] { runtime.wait(); }});
}

using Additions = std::vector<std::pair<ShortArray, ShortArray>>;

/// Times the additions and a read of the last one's result, once the long kernel is under way.
WaitScene beside_long_kernel(const Additions& additions, bool from_second_thread) {
    return [=](Trial& trial, const Waiter& waiter) {
        std::array<std::uint32_t, ShortArrays> expected{1, 1, 1, 1};
        const ShortArray result = additions.back().second;
        const auto wait_and_read = [&] {
            waiter.wait_short();
            return waiter.read_first(result);
        };
        Rounds rounds{[&] {
            for (const auto& [from, to] : additions) {
                waiter.add(from, to);
                expected[to] += expected[from];
            }
            const std::uint32_t seen = from_second_thread
                                           ? std::async(std::launch::async, wait_and_read).get()
                                           : waiter.read_first(result);
            if (seen != expected[result]) {
                throw std::runtime_error("wrong result: the read did not see the launches");
            }
        }};
        rounds.before_each = [&] {
            waiter.start_long();
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        };
        rounds.after_each = waiter.wait_for_all;
        trial.time(rounds);
    };
}

/// Its figure is the processor time of all the process's threads, instead of wall time.
void processor_time_of_long_wait(Trial& trial, const Waiter& waiter) {
    std::vector<double> burnt;
    const Seconds wall_time = trial.time({[&] {
        const std::clock_t start = std::clock();
        waiter.start_long();
        waiter.wait_for_all();
        burnt.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }});
    trial.result().counters["wall_seconds"] = wall_time.count();
    trial.result().time = Seconds(median(burnt));
}

const Workloads waits_beside_long_work([](Suite& suite) {
    const auto add = [&](const std::string& workload, const WaitScene& scene) {
        suite.add(workload, "raw", [scene](Trial& trial) { wait_raw(trial, scene); });
        suite.add(workload, "clmulti", [scene](Trial& trial) { wait_with_library(trial, scene); });
    };
    add("wait.read", beside_long_kernel({{Ones, Stem}}, false));
    add("wait.fork_and_join",
        beside_long_kernel({{Ones, Stem}, {Stem, Left}, {Stem, Right}, {Left, Right}}, false));
    add("wait.second_thread", beside_long_kernel({{Ones, Stem}}, true));
    // A CPU device's own work would count too.
    if (suite.target().is_gpu() || suite.target().quick) {
        add("wait.processor_time", processor_time_of_long_wait);
    }
});

} // namespace
} // namespace clmulti::bench
