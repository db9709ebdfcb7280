// CLBlast inside the schedule: independent products in native tasks, between ordinary kernels.
#include "example.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

namespace {

using namespace clmulti;

constexpr std::size_t n = 48;
constexpr std::size_t products = 8;

/// c = a b. A slice arrives as its buffer's cl_mem and an offset.
void multiply(cl_command_queue queue, NativeBuffer a, NativeBuffer b, NativeBuffer c) {
    const clblast::StatusCode status = clblast::Gemm(
        clblast::Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo, n, n, n, 1.0F,
        a.memory, a.offset, n, b.memory, b.offset, n, 0.0F, c.memory, c.offset, n, &queue);
    if (status != clblast::StatusCode::kSuccess) {
        throw Error("clblast::Gemm failed", static_cast<int>(status));
    }
}

/// Small whole numbers, whose products and sums are exact in any order.
std::vector<float> matrices(std::size_t count) {
    std::vector<float> values(count * n * n);
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<float>((i * i + count) % 13) - 6;
    }
    return values;
}

std::vector<float> layer_on_host(const float* a, const float* b) {
    std::vector<float> c(n * n);
    for (std::size_t i = 0; i < c.size(); ++i) {
        for (std::size_t k = 0; k < n; ++k) {
            c[i] += a[i / n * n + k] * b[k * n + i % n];
        }
        c[i] = std::max(c[i], 0.0F);
    }
    return c;
}

void run_layers() {
    const Runtime rt;
    const Kernel rectify = rt.build(R"(kernel void rectify(global float* c) {
        c[get_global_id(0)] = fmax(c[get_global_id(0)], 0.0f);
    })")
                               .kernel("rectify");
    const std::vector<float> host_inputs = matrices(products);
    const std::vector<float> host_weights = matrices(1);
    const Buffer<float> inputs = rt.buffer(host_inputs);
    const Buffer<float> weights = rt.buffer(host_weights);

    // A cl_mem has one writer at a time, so each product gets a buffer of its own.
    std::vector<Buffer<float>> outputs;
    for (std::size_t i = 0; i < products; ++i) {
        const Buffer<float>& output = outputs.emplace_back(rt.buffer<float>(n * n));
        rt.native(multiply, in(inputs.slice(i * n * n, n * n)), in(weights), output);
        rt.launch(rectify, n * n, output);
    }
    for (std::size_t i = 0; i < products; ++i) {
        example::require(outputs[i].read() ==
                             layer_on_host(&host_inputs[i * n * n], host_weights.data()),
                         "the host gets the same product");
    }
    std::cout << products << " products ran on " << rt.stats().queues_used << " queue(s)\n";
    // CLBlast's programs would keep the context alive.
    clblast::ClearCache();
}

} // namespace

int main() { return example::exit_status_of(run_layers); }
