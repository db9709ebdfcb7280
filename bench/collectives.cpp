// Broadcast, scatter, gather and all-reduce on two devices, beside plain OpenCL in their contexts.
#include "exact.cl.hpp"
#include "harness/data.hpp"
#include "harness/device_sets.hpp"
#include "harness/raw_memory.hpp"
#include "harness/suite.hpp"

namespace clmulti::bench {
namespace {

using WordArray = std::vector<std::uint32_t>;

/// A part for each device, and on the first device a whole as long as both.
enum Array : std::size_t { FirstPart, SecondPart, Whole, ArrayCount };
using Arrays = std::array<WordArray, ArrayCount>;

constexpr std::size_t device_of(std::size_t array) { return array == SecondPart ? 1 : 0; }

class RawPair {
public:
    RawPair(const Runtime& runtime, std::size_t count)
        : count_(count), sides_{side_on(runtime.device(0)), side_on(runtime.device(1))},
          pinned_(sides_[0].session, 2 * count) {
        for (std::size_t array = 0; array < ArrayCount; ++array) {
            arrays[array] = raw_buffer<std::uint32_t>(sides_[device_of(array)].session,
                                                      array == Whole ? 2 * count : count);
        }
    }

    /// A part's worth, from and to the place of that part in a buffer.
    struct Copy {
        std::size_t source_device;
        const cl::Buffer& from;
        const cl::Buffer& to;
        std::size_t from_part = 0;
        std::size_t to_part = 0;
    };

    /// Copies to the other device: by the driver within a context, else through pinned memory.
    void send(std::initializer_list<Copy> copies) const {
        const bool share_context = sides_[0].session.context == sides_[1].session.context;
        for (const Copy& copy : share_context ? std::initializer_list<Copy>() : copies) {
            queue(copy.source_device)
                .enqueueReadBuffer(copy.from, CL_FALSE, copy.from_part * bytes(), bytes(),
                                   staging(copy));
            queue(copy.source_device).flush();
        }
        for (const Copy& copy : copies) {
            const cl::CommandQueue& target = queue(1 - copy.source_device);
            if (share_context) {
                target.enqueueCopyBuffer(copy.from, copy.to, copy.from_part * bytes(),
                                         copy.to_part * bytes(), bytes());
            } else {
                queue(copy.source_device).finish();
                target.enqueueWriteBuffer(copy.to, CL_FALSE, copy.to_part * bytes(), bytes(),
                                          staging(copy));
            }
            target.flush();
        }
    }

    void add(std::size_t device, const cl::Buffer& from, const cl::Buffer& to, std::size_t count) {
        raw::set_arguments(sides_[device].add_into, from, to);
        queue(device).enqueueNDRangeKernel(sides_[device].add_into, cl::NullRange, count);
        queue(device).flush();
    }
    void add_spare(std::size_t device) { add(device, spare(device), arrays[device], count_); }
    void double_up(std::size_t array, std::size_t count) {
        add(device_of(array), arrays[array], arrays[array], count);
    }
    void copy_on_first(Array from, Array to) const {
        queue(0).enqueueCopyBuffer(arrays[from], arrays[to], 0, 0, bytes());
    }

    void write(std::size_t array, const WordArray& values) const {
        upload(queue(device_of(array)), arrays[array], values);
    }
    void read(std::size_t array, WordArray& values) const {
        download(queue(device_of(array)), arrays[array], values);
    }
    void wait() const {
        queue(0).finish();
        queue(1).finish();
    }
    const cl::Buffer& spare(std::size_t device) const { return sides_[device].spare; }

    std::array<cl::Buffer, ArrayCount> arrays;

private:
    struct Side {
        raw::Session session;
        cl::CommandQueue queue;
        cl::Kernel add_into;
        cl::Buffer spare;
    };

    Side side_on(const Device& device) const {
        const raw::Session session = session_of(device);
        return {session, cl::CommandQueue(session.context, session.device),
                cl::Kernel(raw::build(session, kernels::exact), "add_into"),
                raw_buffer<std::uint32_t>(session, count_)};
    }
    std::size_t bytes() const { return count_ * sizeof(std::uint32_t); }
    const cl::CommandQueue& queue(std::size_t device) const { return sides_[device].queue; }
    std::uint32_t* staging(const Copy& copy) const {
        return &pinned_.values()[copy.source_device * count_];
    }

    std::size_t count_;
    std::array<Side, 2> sides_;
    RawPinned<std::uint32_t> pinned_;
};

struct LibraryPair {
    LibraryPair(const Runtime& shared, std::size_t count)
        : runtime(shared), add_into(runtime.build(kernels::exact).kernel("add_into")),
          arrays{runtime.buffer<std::uint32_t>(count), runtime.buffer<std::uint32_t>(count),
                 runtime.buffer<std::uint32_t>(2 * count)} {}

    void add(std::size_t device, std::size_t from, std::size_t to) const {
        runtime.device(device).launch(add_into, arrays[to].size(), arrays[from], arrays[to]);
    }
    void double_up(std::size_t array, std::size_t /*count*/) const {
        add(device_of(array), array, array);
    }
    void write(std::size_t array, const WordArray& values) const { arrays[array].write(values); }
    void read(std::size_t array, WordArray& values) const { arrays[array].read_into(values); }
    void wait() const { runtime.wait(); }
    std::vector<Buffer<std::uint32_t>> parts() const {
        return {arrays[FirstPart], arrays[SecondPart]};
    }

    Runtime runtime;
    Kernel add_into;
    std::array<Buffer<std::uint32_t>, ArrayCount> arrays;
};

/// One call three times over. The harness adds the wait.
struct Collective {
    const char* name;
    void (*model)(Arrays&);
    void (*raw)(RawPair&);
    void (*library)(LibraryPair&);
};

void add_first_to_second(Arrays& a) {
    std::ranges::transform(a[FirstPart], a[SecondPart], a[SecondPart].begin(), std::plus());
}

const std::array collectives{
    // A kernel shows that the copy has arrived.
    Collective{"broadcast", add_first_to_second,
               [](RawPair& p) {
                   p.send({{0, p.arrays[FirstPart], p.spare(1)}});
                   p.add_spare(1);
               },
               [](LibraryPair& p) {
                   p.runtime.broadcast(p.arrays[FirstPart]);
                   p.add(1, FirstPart, SecondPart);
               }},
    Collective{"scatter",
               [](Arrays& a) {
                   const auto middle = a[Whole].begin() + std::ssize(a[FirstPart]);
                   a[FirstPart].assign(a[Whole].begin(), middle);
                   a[SecondPart].assign(middle, a[Whole].end());
               },
               [](RawPair& p) {
                   p.send({{0, p.arrays[Whole], p.arrays[SecondPart], 1, 0}});
                   p.copy_on_first(Whole, FirstPart);
               },
               [](LibraryPair& p) { p.runtime.scatter(p.arrays[Whole], p.parts()); }},
    Collective{"gather",
               [](Arrays& a) {
                   std::ranges::copy(a[SecondPart],
                                     std::ranges::copy(a[FirstPart], a[Whole].begin()).out);
               },
               [](RawPair& p) {
                   p.copy_on_first(FirstPart, Whole);
                   p.send({{1, p.arrays[SecondPart], p.arrays[Whole], 0, 1}});
               },
               [](LibraryPair& p) { p.runtime.gather(p.parts(), p.arrays[Whole]); }},
    Collective{
        "all_reduce",
        [](Arrays& a) {
            add_first_to_second(a);
            a[FirstPart] = a[SecondPart];
        },
        [](RawPair& p) {
            p.send({{0, p.arrays[FirstPart], p.spare(1)}, {1, p.arrays[SecondPart], p.spare(0)}});
            p.wait();
            p.add_spare(0);
            p.add_spare(1);
        },
        [](LibraryPair& p) { p.runtime.all_reduce(p.parts(), Reduction::Sum); }},
};

template <class Pair>
void time_collective(Trial& trial, const Options& options, std::size_t count,
                     const Collective& collective, void (*call)(Pair&)) {
    Arrays model = trial.shared(std::to_string(count), [&] {
        return Arrays{random_words(count, 1), random_words(count, 2), random_words(2 * count, 3)};
    });
    Pair pair(runtime_with(trial, options), count);
    const auto load = [&] {
        for (std::size_t array = 0; array < ArrayCount; ++array) {
            pair.write(array, model[array]);
        }
    };
    // After a kernel, each array is on its device and nowhere else.
    const auto double_all = [&] {
        for (std::size_t array = 0; array < ArrayCount; ++array) {
            pair.double_up(array, model[array].size());
        }
        pair.wait();
    };
    const auto run = [&] {
        call(pair);
        pair.wait();
    };
    load();
    trial.time({.run = run, .clear = load, .before_each = double_all, .warm_up_rounds = 3});
    for (WordArray& values : model) {
        std::ranges::transform(values, values, values.begin(), std::plus());
    }
    collective.model(model);
    for (std::size_t array = 0; array < ArrayCount; ++array) {
        WordArray actual(model[array].size());
        pair.read(array, actual);
        expect_same(actual, model[array]);
    }
}

const Workloads transfers_between_devices([](Suite& suite) {
    std::map<std::string, Options> pairs = pairs_of_devices(suite.target());
    // Two contexts on one GPU take turns, which would hide the transfers.
    if (!suite.target().is_gpu()) {
        pairs["two_contexts"] = pairs.at("twice");
        pairs["two_contexts"].context_per_device = true;
    }
    for (const auto& [pair, options] : pairs) {
        for (const Collective& each : collectives) {
            for (const bool large : {false, true}) {
                const std::size_t count =
                    large ? suite.target().size(8 << 20, 2 << 20, 1 << 16) : 1024;
                const std::string workload =
                    "collective_" + pair + "." + each.name + (large ? "_large" : "_small");
                suite.add(workload, "raw", [&each, count, devices = options](Trial& trial) {
                    time_collective(trial, devices, count, each, each.raw);
                });
                suite.add(workload, "clmulti", [&each, count, devices = options](Trial& trial) {
                    time_collective(trial, devices, count, each, each.library);
                });
            }
        }
    }
});

} // namespace
} // namespace clmulti::bench
