// Each public call on data, with its wait, beside the plain OpenCL that does the same.
#include "exact.cl.hpp"
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "harness/suite.hpp"

namespace clmulti::bench {
namespace {

using Word = std::uint32_t;

/// The work-items of a launch that is there only to use something.
constexpr std::size_t few_items = 64;
constexpr Word fill_value = 7;

/// Two device arrays and one host array, as the host sees them.
struct CallModel {
    explicit CallModel(std::size_t count)
        : x(random_words(count, 1)), y(random_words(count, 2)), host(random_words(count, 3)) {}

    void add(std::size_t items, std::size_t first = 0, std::size_t times = 1) {
        for (std::size_t i = 0; i < items; ++i) {
            y[first + i] += static_cast<Word>(times) * x[i];
        }
    }

    std::vector<Word> x;
    std::vector<Word> y;
    std::vector<Word> host;
};

struct RawCaller {
    RawCaller(Trial& trial, const CallModel& model)
        : session(trial.session()), queue(session.context, session.device),
          add_into(trial.program(kernels::exact), "add_into"), count(model.x.size()),
          x(raw_buffer<Word>(session, count)), y(raw_buffer<Word>(session, count)) {
        upload(queue, x, model.x);
    }

    void add(std::size_t items, const cl::Buffer& to) {
        raw::set_arguments(add_into, x, to);
        queue.enqueueNDRangeKernel(add_into, cl::NullRange, items);
    }

    std::size_t bytes() const { return count * sizeof(Word); }
    void wait() const { queue.finish(); }
    void set_y(const std::vector<Word>& values) const { upload(queue, y, values); }
    void get_y(std::vector<Word>& values) const { download(queue, y, values); }

    raw::Session session;
    cl::CommandQueue queue;
    cl::Kernel add_into;
    std::size_t count;
    cl::Buffer x;
    cl::Buffer y;
    /// A sub-buffer is held here over the wait, since a kernel does not keep its buffers alive.
    cl::Buffer part;
    std::vector<Word> host;
};

struct LibraryCaller {
    LibraryCaller(Trial& trial, const CallModel& model)
        : runtime(trial.runtime()), add_into(runtime.build(kernels::exact).kernel("add_into")),
          count(model.x.size()), x(runtime.buffer(model.x)), y(runtime.buffer<Word>(count)) {
        add_into.prepare();
    }

    void add(std::size_t items, const Buffer<Word>& to) const {
        runtime.launch(add_into, items, x, to);
    }

    void wait() const { runtime.wait(); }
    void set_y(const std::vector<Word>& values) const { y.write(values); }
    void get_y(std::vector<Word>& values) const { y.read_into(values); }

    Runtime runtime;
    Kernel add_into;
    std::size_t count;
    Buffer<Word> x;
    Buffer<Word> y;
    std::vector<Word> host;
};

/// One call three times over. The harness adds the wait.
struct Call {
    const char* name;
    void (*model)(CallModel&);
    void (*raw)(RawCaller&);
    void (*library)(LibraryCaller&);
};

/// A recording is small or large by its number of launches.
std::size_t launches_to_record(std::size_t count) { return count > 1024 ? 1000 : 10; }

template <class Caller> void launch_many(Caller& caller) {
    for (std::size_t i = launches_to_record(caller.count); i > 0; --i) {
        caller.add(few_items, caller.y);
    }
}

void invert(std::span<Word> words) { std::ranges::transform(words, words.begin(), std::bit_not()); }

void raw_host_step(RawCaller& c) {
    c.add(few_items, c.y);
    void* mapped = c.queue.enqueueMapBuffer(c.y, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, c.bytes());
    invert({static_cast<Word*>(mapped), c.count});
    c.queue.enqueueUnmapMemObject(c.y, mapped);
    c.add(few_items, c.y);
}

void native_copy(cl_command_queue queue, NativeBuffer from, NativeBuffer to) {
    if (const cl_int status = clEnqueueCopyBuffer(
            queue, from.memory, to.memory, from.offset * sizeof(Word), to.offset * sizeof(Word),
            from.size * sizeof(Word), 0, nullptr, nullptr)) {
        throw cl::Error(status, "clEnqueueCopyBuffer");
    }
}

void model_copy(CallModel& m) { m.y = m.x; }
void raw_copy(RawCaller& c) { c.queue.enqueueCopyBuffer(c.x, c.y, 0, 0, c.bytes()); }
void model_read(CallModel& m) { m.host = m.y; }

// Drivers and the library allocate lazily, so a new buffer or slice is also used by a kernel.
const std::array calls{
    Call{"allocate",
         [](CallModel& m) {
             std::ranges::fill(m.y, 0);
             m.add(few_items);
         },
         [](RawCaller& c) {
             c.y = raw_buffer<Word>(c.session, c.count);
             c.queue.enqueueFillBuffer(c.y, Word{0}, 0, c.bytes());
             c.add(few_items, c.y);
         },
         [](LibraryCaller& c) {
             c.y = c.runtime.buffer<Word>(c.count);
             c.add(few_items, c.y);
         }},
    Call{"slice", [](CallModel& m) { m.add(few_items, m.y.size() / 2); },
         [](RawCaller& c) {
             const cl_buffer_region half{c.bytes() / 2, c.bytes() / 2};
             c.part = c.y.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &half);
             c.add(few_items, c.part);
         },
         [](LibraryCaller& c) { c.add(few_items, c.y.slice(c.count / 2, c.count / 2)); }},
    Call{"write", [](CallModel& m) { m.y = m.host; },
         [](RawCaller& c) { upload(c.queue, c.y, c.host, CL_FALSE); },
         [](LibraryCaller& c) { c.y.write(c.host); }},
    Call{"read", model_read, [](RawCaller& c) { download(c.queue, c.y, c.host, CL_FALSE); },
         [](LibraryCaller& c) { c.y.read_into(c.host); }},
    Call{"read_async", model_read,
         [](RawCaller& c) {
             c.host = std::vector<Word>(c.count);
             download(c.queue, c.y, c.host, CL_FALSE);
         },
         [](LibraryCaller& c) { c.host = c.y.read_async().get(); }},
    Call{"get", [](CallModel& m) { m.host[0] = m.y[m.y.size() / 2]; },
         [](RawCaller& c) {
             c.queue.enqueueReadBuffer(c.y, CL_FALSE, c.bytes() / 2, sizeof(Word), c.host.data());
         },
         [](LibraryCaller& c) { c.host[0] = c.y.get(c.count / 2); }},
    Call{"copy", model_copy, raw_copy, [](LibraryCaller& c) { c.runtime.copy(c.x, c.y); }},
    Call{"fill", [](CallModel& m) { std::ranges::fill(m.y, fill_value); },
         [](RawCaller& c) { c.queue.enqueueFillBuffer(c.y, fill_value, 0, c.bytes()); },
         [](LibraryCaller& c) { c.y.fill(fill_value); }},
    Call{"record", [](CallModel& m) { m.add(few_items, 0, launches_to_record(m.y.size())); },
         launch_many<RawCaller>,
         [](LibraryCaller& c) { c.runtime.record([&] { launch_many(c); }).run(); }},
    Call{"split", [](CallModel& m) { m.add(m.y.size()); },
         [](RawCaller& c) { c.add(c.count, c.y); },
         [](LibraryCaller& c) { c.runtime.split(c.add_into, c.count, cut(c.x), cut(c.y)); }},
    Call{"native", model_copy, raw_copy,
         [](LibraryCaller& c) { c.runtime.native(native_copy, in(c.x), c.y); }},
    Call{"host",
         [](CallModel& m) {
             m.add(few_items);
             invert(m.y);
             m.add(few_items);
         },
         raw_host_step,
         [](LibraryCaller& c) {
             c.add(few_items, c.y);
             c.runtime.host(invert, c.y);
             c.add(few_items, c.y);
         }},
};

template <class Caller>
void time_call(Trial& trial, std::size_t count, const Call& call, void (*make_call)(Caller&)) {
    CallModel model = trial.shared(std::to_string(count), [&] { return CallModel(count); });
    Caller caller(trial, model);
    const auto reset = [&] {
        caller.host = model.host;
        caller.set_y(model.y);
        // After a kernel the data is on the device and nowhere else, as in a real program.
        caller.add(count, caller.y);
        caller.wait();
    };
    const auto run = [&] {
        make_call(caller);
        caller.wait();
    };
    reset();
    trial.time({.run = run, .clear = reset, .warm_up_rounds = 3});
    model.add(count);
    call.model(model);
    expect_same(caller.host, model.host);
    caller.get_y(caller.host);
    expect_same(caller.host, model.y);
}

const Workloads public_calls([](Suite& suite) {
    for (const Call& call : calls) {
        for (const bool large : {false, true}) {
            const std::size_t count = large ? suite.target().size(4 << 20, 4 << 20, 1 << 16) : 1024;
            const std::string workload =
                std::string("call.") + call.name + (large ? "_large" : "_small");
            suite.add(workload, "raw",
                      [&call, count](Trial& trial) { time_call(trial, count, call, call.raw); });
            suite.add(workload, "clmulti", [&call, count](Trial& trial) {
                time_call(trial, count, call, call.library);
            });
        }
    }
});

} // namespace
} // namespace clmulti::bench
