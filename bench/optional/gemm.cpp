// Independent matrix products from CLBlast, on plain queues and inside native tasks.
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "harness/suite.hpp"

#include <clblast.h>

namespace clmulti::bench {
namespace {

/// Each of eight left factors times each of eight right ones: 64 different products.
constexpr std::size_t factors = 8;
constexpr std::size_t products = factors * factors;

/// c (side x side) = a (side x depth) times b (depth x side).
struct GemmShape {
    std::size_t side = 0;
    std::size_t depth = 0;

    std::size_t result_size() const { return side * side; }
    std::vector<float> factor(std::size_t index) const {
        return random_floats(side * depth, index);
    }

    void operator()(cl_command_queue queue, NativeBuffer a, NativeBuffer b, NativeBuffer c) const {
        const clblast::StatusCode status =
            clblast::Gemm(clblast::Layout::kRowMajor, clblast::Transpose::kNo,
                          clblast::Transpose::kNo, side, side, depth, 1.0F, a.memory, a.offset,
                          depth, b.memory, b.offset, side, 0.0F, c.memory, c.offset, side, &queue);
        if (status != clblast::StatusCode::kSuccess) {
            throw cl::Error(static_cast<cl_int>(status), "clblast::Gemm");
        }
    }
};

std::size_t left_of(std::size_t product) { return product / factors; }
std::size_t right_of(std::size_t product) { return factors + product % factors; }

/// The matrices in plain OpenCL, and their products computed one at a time.
class RawProducts {
public:
    RawProducts(const raw::Session& session, GemmShape shape) : shape_(shape), queue_(session, 1) {
        for (std::size_t i = 0; i < 2 * factors; ++i) {
            const std::vector<float> values = shape.factor(i);
            inputs_.push_back(raw_buffer<float>(session, values.size()));
            upload(queue_[0], inputs_.back(), values);
        }
        while (outputs_.size() < products) {
            outputs_.push_back(raw_buffer<float>(session, shape.result_size()));
        }
        clear();
        run(queue_);
        expected_ = read();
    }

    RawProducts(const RawProducts&) = delete;
    RawProducts& operator=(const RawProducts&) = delete;
    /// CLBlast's programs would keep their contexts alive.
    ~RawProducts() { clblast::ClearCache(); }

    const std::vector<float>& expected() const { return expected_; }

    void clear() const {
        for (const cl::Buffer& output : outputs_) {
            queue_[0].enqueueFillBuffer(output, 0.0F, 0, shape_.result_size() * sizeof(float));
        }
        queue_.finish();
    }

    void run(const raw::Queues& queues) const {
        for (std::size_t i = 0; i < products; ++i) {
            shape_(queues[i](), {inputs_[left_of(i)]()}, {inputs_[right_of(i)]()}, {outputs_[i]()});
        }
        queues.flush();
        queues.finish();
    }

    std::vector<float> read() const {
        const std::size_t size = shape_.result_size();
        std::vector<float> values(products * size);
        for (std::size_t i = 0; i < products; ++i) {
            download(queue_[0], outputs_[i], std::span(values).subspan(i * size, size));
        }
        return values;
    }

private:
    GemmShape shape_;
    raw::Queues queue_;
    std::vector<cl::Buffer> inputs_;
    std::vector<cl::Buffer> outputs_;
    std::vector<float> expected_;
};

const RawProducts& raw_products(Trial& trial, GemmShape shape) {
    return trial.shared("products", [&] { return RawProducts(trial.session(), shape); });
}

void raw_gemm(Trial& trial, GemmShape shape, std::size_t queue_count) {
    const RawProducts& plain = raw_products(trial, shape);
    const raw::Queues queues(trial.session(), queue_count);
    trial.time({[&] { plain.run(queues); }, [&] { plain.clear(); }});
    expect_same(plain.read(), plain.expected());
}

void library_gemm(Trial& trial, GemmShape shape) {
    const std::span<const float> expected = raw_products(trial, shape).expected();
    const Runtime& runtime = trial.runtime();
    const std::size_t size = shape.result_size();
    std::vector<Buffer<float>> inputs;
    while (inputs.size() < 2 * factors) {
        inputs.push_back(runtime.buffer(shape.factor(inputs.size())));
    }
    std::vector<Buffer<float>> outputs(products);
    std::ranges::generate(outputs, [&] { return runtime.buffer<float>(size); });

    const auto run = [&] {
        for (std::size_t i = 0; i < products; ++i) {
            runtime.native(shape, in(inputs[left_of(i)]), in(inputs[right_of(i)]), outputs[i]);
        }
        runtime.wait();
    };
    const auto clear = [&] {
        for (const Buffer<float>& output : outputs) {
            output.fill(0);
        }
        runtime.wait();
    };
    trial.time({.run = run, .clear = clear, .warm_up_rounds = 3});
    for (std::size_t i = 0; i < products; ++i) {
        expect_same(outputs[i].read(), expected.subspan(i * size, size));
    }
}

const Workloads matrix_products([](Suite& suite) {
    const GemmShape shape{suite.target().size(128, 64, 16), suite.target().size(8192, 512, 32)};
    for (const std::size_t queues : {1U, 4U, 16U, 32U, 64U}) {
        suite.add("gemm", counted("raw", queues, "queue"),
                  [=](Trial& trial) { raw_gemm(trial, shape, queues); });
    }
    suite.add("gemm", "clmulti", [=](Trial& trial) { library_gemm(trial, shape); });
});

} // namespace
} // namespace clmulti::bench
