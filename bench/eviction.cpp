// Launches that go round twice as many buffers as the memory limit holds.
#include "exact.cl.hpp"
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "harness/suite.hpp"

namespace clmulti::bench {
namespace {

using Word = std::uint32_t;

/// Each launch doubles one buffer.
struct Cycle {
    std::size_t buffers = 0;
    std::size_t size = 0;

    std::span<Word> part(std::span<Word> all, std::size_t index) const {
        return all.subspan(index * size, size);
    }

    const std::vector<Word>& first_values(Trial& trial) const {
        return trial.shared("values", [&] { return random_words(buffers * size, 1); });
    }

    void expect_doubled(Trial& trial, std::span<const Word> actual) const {
        if (!std::ranges::equal(actual, first_values(trial),
                                [](Word now, Word first) { return now == 2 * first; })) {
            throw std::runtime_error("wrong result: not every word was doubled once");
        }
    }
};

/// The data lives on the host, and four queues take turns to upload, launch and download.
void cycle_by_hand(Trial& trial, const Cycle& cycle, std::span<Word> host) {
    const raw::Queues queues(trial.session(), 4);
    cl::Kernel add_into(trial.program(kernels::exact), "add_into");
    std::vector<cl::Buffer> slots(queues.size());
    std::ranges::generate(slots, [&] { return raw_buffer<Word>(trial.session(), cycle.size); });
    const auto run = [&] {
        for (std::size_t i = 0; i < cycle.buffers; ++i) {
            const std::size_t lane = i % queues.size();
            upload(queues[lane], slots[lane], cycle.part(host, i), CL_FALSE);
            raw::set_arguments(add_into, slots[lane], slots[lane]);
            queues[lane].enqueueNDRangeKernel(add_into, cl::NullRange, cycle.size);
            download(queues[lane], slots[lane], cycle.part(host, i), CL_FALSE);
            queues[lane].flush();
        }
        queues.finish();
    };
    trial.time({run, [&] { std::ranges::copy(cycle.first_values(trial), host.begin()); }});
    cycle.expect_doubled(trial, host);
}

void cycle_under_limit(Trial& trial, const Cycle& cycle) {
    Options options = trial.target().options();
    options.memory_limit = cycle.buffers * cycle.size * sizeof(Word) / 2;
    const Runtime runtime(options);
    const Kernel add_into = runtime.build(kernels::exact).kernel("add_into");
    add_into.prepare();
    std::vector<Buffer<Word>> buffers(cycle.buffers);
    std::ranges::generate(buffers, [&] { return runtime.buffer<Word>(cycle.size); });
    std::vector<Word> host = cycle.first_values(trial);
    const auto run = [&] {
        for (const Buffer<Word>& buffer : buffers) {
            runtime.launch(add_into, cycle.size, buffer, buffer);
        }
        runtime.wait();
    };
    const auto load = [&] {
        for (std::size_t i = 0; i < cycle.buffers; ++i) {
            buffers[i].write(cycle.part(host, i));
        }
        runtime.wait();
    };
    trial.time({.run = run, .clear = load, .warm_up_rounds = 2});
    for (std::size_t i = 0; i < cycle.buffers; ++i) {
        buffers[i].read_into(cycle.part(host, i));
    }
    cycle.expect_doubled(trial, host);
}

const Workloads eviction([](Suite& suite) {
    const std::size_t words = suite.target().size(256 << 20, 32 << 20, 1 << 18);
    for (const std::size_t buffers : {64U, 4096U}) {
        const Cycle cycle{buffers, words / buffers};
        const std::string workload = "eviction." + std::to_string(buffers);
        suite.add(workload, "raw", [=](Trial& trial) {
            std::vector<Word> host(words);
            cycle_by_hand(trial, cycle, host);
        });
        suite.add(workload, "raw_pinned", [=](Trial& trial) {
            cycle_by_hand(trial, cycle, RawPinned<Word>(trial.session(), words).values());
        });
        suite.add(workload, "clmulti", [=](Trial& trial) { cycle_under_limit(trial, cycle); });
    }
});

} // namespace
} // namespace clmulti::bench
