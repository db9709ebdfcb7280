// An image pipeline over many small tiles, each with its own exposure, in raw OpenCL and ported.
// The kernels index whole images, and clmulti reads from them which rectangle a launch touches.
#include "image_tiles.cl.hpp"
#include "twins.hpp"

namespace {

using namespace clmulti;
using Pixels = std::vector<cl_uchar>;

constexpr std::size_t side = 1024;
constexpr std::size_t tile_side = 64;
constexpr std::size_t pixels = side * side;

struct Tile {
    std::size_t x = 0;
    std::size_t y = 0;
    cl_int gain = 0;
};

struct Job {
    Pixels photo;
    std::vector<Tile> tiles;
};

Job make_job() {
    Job job{Pixels(pixels), {}};
    for (std::size_t i = 0; i < pixels; ++i) {
        job.photo[i] = static_cast<cl_uchar>(i * i % 199);
    }
    for (std::size_t y = 0; y < side; y += tile_side) {
        for (std::size_t x = 0; x < side; x += tile_side) {
            job.tiles.push_back({x, y, static_cast<cl_int>(48 + job.tiles.size() % 37)});
        }
    }
    return job;
}

/// One in-order queue: OpenCL does not define what happens when several queues write one cl_mem.
class RawPipeline {
public:
    RawPipeline(const raw::Session& session, const cl::Program& program)
        : queue_(session.context, session.device), expose_(program, "expose"),
          blur_(program, "blur"), sharpen_(program, "sharpen") {
        for (cl::Buffer* image : {&photo_, &exposed_, &blurred_, &result_}) {
            *image = example::raw_buffer<cl_uchar>(session, pixels);
        }
        raw::set_arguments(expose_, cl_int{side}, cl_int{0}, photo_, exposed_);
        raw::set_arguments(blur_, cl_int{side}, exposed_, blurred_);
        raw::set_arguments(sharpen_, cl_int{side}, exposed_, blurred_, result_);
    }

    void run(const Job& job, Pixels& result) {
        queue_.enqueueWriteBuffer(photo_, CL_FALSE, 0, pixels, job.photo.data());
        for (const Tile& tile : job.tiles) {
            expose_.setArg(1, tile.gain);
            enqueue(expose_, tile);
        }
        for (const cl::Kernel& stage : {blur_, sharpen_}) {
            for (const Tile& tile : job.tiles) {
                enqueue(stage, tile);
            }
        }
        queue_.enqueueReadBuffer(result_, CL_TRUE, 0, pixels, result.data());
    }

private:
    void enqueue(const cl::Kernel& stage, const Tile& tile) const {
        queue_.enqueueNDRangeKernel(stage, {tile.x, tile.y}, {tile_side, tile_side});
    }

    cl::CommandQueue queue_;
    cl::Kernel expose_, blur_, sharpen_;
    cl::Buffer photo_, exposed_, blurred_, result_;
};

class PortedPipeline {
public:
    PortedPipeline(const Runtime& rt, const Program& program)
        : rt_(rt), expose_(program.kernel("expose")), blur_(program.kernel("blur")),
          sharpen_(program.kernel("sharpen")) {
        for (Buffer<cl_uchar>* image : {&photo_, &exposed_, &blurred_, &result_}) {
            *image = rt.buffer<cl_uchar>(pixels);
        }
    }

    void launch_stages(const std::vector<Tile>& tiles) const {
        for (const Tile& tile : tiles) {
            rt_.launch(expose_, range(tile), side, tile.gain, photo_, exposed_);
        }
        for (const Tile& tile : tiles) {
            rt_.launch(blur_, range(tile), side, exposed_, blurred_);
        }
        for (const Tile& tile : tiles) {
            rt_.launch(sharpen_, range(tile), side, exposed_, blurred_, result_);
        }
    }

    void run(const Job& job, Pixels& result) const {
        photo_.write(job.photo);
        launch_stages(job.tiles);
        result_.read_into(result);
    }

    void replay(const Graph& stages, const Job& job, Pixels& result) const {
        photo_.write(job.photo);
        stages.run();
        result_.read_into(result);
    }

private:
    static Range range(const Tile& tile) {
        return Range(tile_side, tile_side).offset(tile.x, tile.y);
    }

    Runtime rt_;
    Kernel expose_, blur_, sharpen_;
    Buffer<cl_uchar> photo_, exposed_, blurred_, result_;
};

void compare_pipelines() {
    const Job job = make_job();
    const Runtime rt;
    const raw::Session session = raw::open(rt.device(0).info());
    RawPipeline plain(session, raw::build(session, kernels::image_tiles));
    const Program program = rt.build(kernels::image_tiles);
    const PortedPipeline live(rt, program);
    const PortedPipeline recorded(rt, program);
    const Graph stages = rt.record([&] { recorded.launch_stages(job.tiles); });

    std::vector<Pixels> results(3, Pixels(pixels));
    example::print_times(
        rt, program.kernel("blur"),
        {{"raw OpenCL", [&] { plain.run(job, results[0]); }},
         {"clmulti", [&] { live.run(job, results[1]); }},
         {"clmulti, recorded", [&] { recorded.replay(stages, job, results[2]); }}});
    example::require(results[0] != Pixels(pixels), "the result is not black");
    for (const Pixels& result : results) {
        example::require(result == results[0], "every version gives the same image");
    }
}

} // namespace

int main() { return example::exit_status_of(compare_pipelines); }
