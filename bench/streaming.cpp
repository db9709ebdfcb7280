// Pinned data many times the memory limit, streamed through the device by one split launch.
#include "harness/data.hpp"
#include "harness/device_sets.hpp"
#include "harness/raw_memory.hpp"
#include "launch/independent.hpp"

namespace clmulti::bench {
namespace {

/// The input repeats, so that one small launch gives the results for all of it. The period is no
/// power of two, so a piece that lands in the wrong place still shows.
constexpr std::size_t periods_in_all = 512;
/// Plain OpenCL moves this much at a time.
constexpr std::size_t periods_in_chunk = 16;
constexpr std::size_t chunks_in_all = periods_in_all / periods_in_chunk;

void repeat(std::span<const float> period, std::span<float> all) {
    for (std::size_t first = 0; first < all.size(); first += period.size()) {
        std::ranges::copy(period, all.subspan(first).begin());
    }
}

void expect_repeats(std::span<const float> all, std::span<const float> period) {
    for (std::size_t first = 0; first < all.size(); first += period.size()) {
        expect_same(all.subspan(first, period.size()), period);
    }
}

/// Pinning gigabytes is slow, so plain OpenCL borrows the runtime's context and its pinned memory.
class Stream {
public:
    explicit Stream(Trial& trial)
        : period_(trial.target().size(4097, 257, 17) * 256), chunk_(periods_in_chunk * period_),
          runtime_(limited_options(trial.target())), session_(session_of(runtime_.device(0))),
          kernel_(raw::build(session_, churn_kernel().source), "churn"),
          input_(runtime_.pinned<float>(periods_in_all * period_)),
          output_(runtime_.pinned<float>(input_.size())) {
        if (!trial.target().quick) {
            iterations_ = iterations_for(trial, {churn_kernel(), 1, chunk_}, chunk_copy_time());
        }
        reference_ = solve(trial, describe({churn_kernel(), 1, period_, iterations_}));
        repeat(input_period(), input_);
    }

    /// Uploads and downloads at once, with no kernel between them.
    void copies_alone(Trial& trial) const {
        const Lanes lanes(*this, 2);
        upload(lanes.queues[1], lanes.y[1], chunk_of(input_, 0));
        trial.time({[&] { copy_both_ways(lanes, chunks_in_all); }, [&] { clear_output(); }});
        expect_repeats(output_, input_period());
        download(lanes.queues[0], lanes.x[0], chunk_of(output_, 0));
        expect_repeats(chunk_of(output_, 0), input_period());
    }

    /// As many kernels, on data that is already there.
    void compute_alone(Trial& trial) {
        const Lanes lanes(*this, 1);
        upload(lanes.queues[0], lanes.x[0], chunk_of(input_, 0));
        const auto run = [&] {
            for (std::size_t chunk = 0; chunk < chunks_in_all; ++chunk) {
                compute(lanes, 0);
            }
            lanes.queues.finish();
        };
        trial.time({run, [&] { upload(lanes.queues[0], lanes.y[0], chunk_of(input_, 0)); }});
        download(lanes.queues[0], lanes.y[0], chunk_of(output_, 0));
        expect_repeats(chunk_of(output_, 0), output_period());
    }

    /// Four queues take chunks in turn, which together fills the memory limit.
    void raw_pipeline(Trial& trial) {
        const Lanes lanes(*this, 4);
        const auto run = [&] {
            for (std::size_t chunk = 0; chunk < chunks_in_all; ++chunk) {
                const std::size_t lane = chunk % lanes.queues.size();
                upload(lanes.queues[lane], lanes.x[lane], chunk_of(input_, chunk), CL_FALSE);
                compute(lanes, lane);
                download(lanes.queues[lane], lanes.y[lane], chunk_of(output_, chunk), CL_FALSE);
                lanes.queues[lane].flush();
            }
            lanes.queues.finish();
        };
        trial.time({run, [&] { clear_output(); }});
        expect_repeats(output_, output_period());
    }

    void library(Trial& trial) const {
        const Kernel churn = load_kernels(runtime_, reference_.description).kernels[0];
        Buffer<float> x;
        Buffer<float> y;
        const auto run = [&] {
            runtime_.split(churn, x.size(), x.size(), iterations_, cut(x), cut(discard(y)));
            y.read_into(output_);
        };
        // Wrapped anew for each round, so that none begins with data on the device.
        const auto wrap = [&] {
            x = runtime_.wrap(input_);
            y = runtime_.wrap(output_);
        };
        const auto unwrap = [&] {
            x = y = {};
            runtime_.wait();
        };
        trial.time({run, [&] { clear_output(); }, wrap, unwrap, 2});
        expect_repeats(output_, output_period());
        trial.result().counters["iterations_per_item"] = static_cast<double>(iterations_);
        trial.result().counters["peak_bytes"] =
            static_cast<double>(runtime_.stats().peak_bytes_by_device.at(0));
    }

private:
    /// Queues, each with an input and an output of one chunk.
    struct Lanes {
        Lanes(const Stream& stream, std::size_t count) : queues(stream.session_, count) {
            while (x.size() < count) {
                x.push_back(raw_buffer<float>(stream.session_, stream.chunk_));
                y.push_back(raw_buffer<float>(stream.session_, stream.chunk_));
            }
        }

        raw::Queues queues;
        std::vector<cl::Buffer> x;
        std::vector<cl::Buffer> y;
    };

    static Options limited_options(const Target& target) {
        Options options = target.options();
        options.memory_limit = target.size(512, 32, 8) << 20U;
        return options;
    }

    std::span<const float> input_period() const { return reference_.description.initial_of(0); }
    std::span<const float> output_period() const {
        return std::span(reference_.expected).last(period_);
    }

    std::span<float> chunk_of(std::span<float> all, std::size_t index) const {
        return all.subspan(index * chunk_, chunk_);
    }

    void clear_output() const { std::ranges::fill(output_, 0.0F); }

    void compute(const Lanes& lanes, std::size_t lane) {
        raw::set_arguments(kernel_, static_cast<cl_long>(chunk_), static_cast<cl_int>(iterations_),
                           lanes.x[lane], lanes.y[lane]);
        lanes.queues[lane].enqueueNDRangeKernel(kernel_, cl::NullRange, chunk_);
    }

    void copy_both_ways(const Lanes& lanes, std::size_t chunks) const {
        for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
            upload(lanes.queues[0], lanes.x[0], chunk_of(input_, chunk), CL_FALSE);
            download(lanes.queues[1], lanes.y[1], chunk_of(output_, chunk), CL_FALSE);
            lanes.queues.flush();
        }
        lanes.queues.finish();
    }

    Seconds chunk_copy_time() const {
        constexpr std::size_t chunks = 8;
        const Lanes lanes(*this, 2);
        upload(lanes.queues[1], lanes.y[1], chunk_of(input_, 0));
        const auto copy = [&] { copy_both_ways(lanes, chunks); };
        return std::min({time_once(copy), time_once(copy), time_once(copy)}) / chunks;
    }

    std::size_t period_;
    std::size_t chunk_;
    Runtime runtime_;
    raw::Session session_;
    cl::Kernel kernel_;
    Pinned<float> input_;
    Pinned<float> output_;
    std::size_t iterations_ = 1;
    Problem reference_;
};

const Workloads streaming([](Suite& suite) {
    const auto add = [&](const char* name, auto contender) {
        suite.add("streaming", name, [contender](Trial& trial) {
            (trial.shared("stream", [&] { return Stream(trial); }).*contender)(trial);
        });
    };
    add("copies_alone", &Stream::copies_alone);
    add("compute_alone", &Stream::compute_alone);
    add("raw_4_queues", &Stream::raw_pipeline);
    add("clmulti", &Stream::library);
});

} // namespace
} // namespace clmulti::bench
