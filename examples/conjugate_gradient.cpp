// A conjugate-gradient solver that reads its residual at each step, in raw OpenCL and ported.
// Every launch needs the one before, so nothing can overlap: this shows what the library costs.
#include "conjugate_gradient.cl.hpp"
#include "twins.hpp"

#include <cmath>
#include <numeric>

namespace {

using namespace clmulti;
using Vector = std::vector<float>;

constexpr std::size_t side = 128;
constexpr std::size_t n = side * side;
/// GROUP in the kernels.
constexpr std::size_t group = 64;
constexpr std::size_t groups = n / group;

float squared_norm(const Vector& v) {
    return std::inner_product(v.begin(), v.end(), v.begin(), 0.0F);
}

/// Calls `step`, which gives the squared residual, until the residual has fallen 100,000-fold.
void iterate(float first_rr, const std::function<float()>& step) {
    for (std::size_t steps = 1; step() > 1e-10F * first_rr; ++steps) {
        example::require(steps < n, "the solver converges");
    }
}

class RawSolver {
public:
    RawSolver(const raw::Session& session, const cl::Program& program)
        : queue_(session.context, session.device), multiply_(program, "multiply"),
          total_pq_(program, "total"), advance_(program, "advance"), total_rr_(program, "total"),
          turn_(program, "turn"), partial_(example::raw_buffer<float>(session, groups)),
          rr_(example::raw_buffer<float>(session, 2)), pq_(example::raw_buffer<float>(session, 2)) {
        for (cl::Buffer* vector : {&x_, &r_, &p_, &q_}) {
            *vector = example::raw_buffer<float>(session, n);
        }
        raw::set_arguments(multiply_, cl_int{side}, p_, q_, partial_);
        raw::set_arguments(total_pq_, cl_int{groups}, partial_, pq_);
        raw::set_arguments(advance_, rr_, pq_, p_, q_, x_, r_, partial_);
        raw::set_arguments(total_rr_, cl_int{groups}, partial_, rr_);
        raw::set_arguments(turn_, rr_, r_, p_);
    }

    void solve(const Vector& b, Vector& x) const {
        const std::size_t bytes = example::bytes_in(b);
        const float first_rr = squared_norm(b);
        queue_.enqueueFillBuffer(x_, 0.0F, 0, bytes);
        queue_.enqueueFillBuffer(rr_, first_rr, 0, 2 * sizeof(float));
        queue_.enqueueWriteBuffer(r_, CL_FALSE, 0, bytes, b.data());
        queue_.enqueueCopyBuffer(r_, p_, 0, 0, bytes);
        iterate(first_rr, [&] {
            enqueue(multiply_, n);
            enqueue(total_pq_, group);
            enqueue(advance_, n);
            enqueue(total_rr_, group);
            enqueue(turn_, n);
            float rr = 0;
            queue_.enqueueReadBuffer(rr_, CL_TRUE, 0, sizeof rr, &rr);
            return rr;
        });
        queue_.enqueueReadBuffer(x_, CL_TRUE, 0, bytes, x.data());
    }

private:
    void enqueue(const cl::Kernel& kernel, std::size_t items) const {
        queue_.enqueueNDRangeKernel(kernel, cl::NullRange, items, group);
    }

    cl::CommandQueue queue_;
    cl::Kernel multiply_, total_pq_, advance_, total_rr_, turn_;
    cl::Buffer partial_, rr_, pq_, x_, r_, p_, q_;
};

class PortedSolver {
public:
    PortedSolver(const Runtime& rt, const Program& program)
        : rt_(rt), multiply_(program.kernel("multiply")), total_(program.kernel("total")),
          advance_(program.kernel("advance")), turn_(program.kernel("turn")),
          partial_(rt.buffer<float>(groups)), rr_(rt.buffer<float>(2)), pq_(rt.buffer<float>(2)) {
        for (Buffer<float>* vector : {&x_, &r_, &p_, &q_}) {
            *vector = rt.buffer<float>(n);
        }
    }

    void solve(const Vector& b, Vector& x) const {
        const float first_rr = squared_norm(b);
        x_.fill(0);
        rr_.fill(first_rr);
        r_.write(b);
        rt_.copy(r_, p_);
        iterate(first_rr, [&] {
            rt_.launch(multiply_, n, side, p_, q_, partial_);
            rt_.launch(total_, group, groups, partial_, pq_);
            rt_.launch(advance_, n, rr_, pq_, p_, q_, x_, r_, partial_);
            rt_.launch(total_, group, groups, partial_, rr_);
            rt_.launch(turn_, n, rr_, r_, p_);
            return rr_.get(0);
        });
        x_.read_into(x);
    }

private:
    Runtime rt_;
    Kernel multiply_, total_, advance_, turn_;
    Buffer<float> partial_, rr_, pq_, x_, r_, p_, q_;
};

Vector laplacian_of(const Vector& x) {
    Vector b(n);
    for (std::size_t i = 0; i < n; ++i) {
        b[i] = 4 * x[i] - (i % side > 0 ? x[i - 1] : 0) - (i % side + 1 < side ? x[i + 1] : 0) -
               (i >= side ? x[i - side] : 0) - (i + side < n ? x[i + side] : 0);
    }
    return b;
}

bool is_near(const Vector& a, const Vector& b) {
    return std::ranges::equal(a, b, [](float u, float v) { return std::abs(u - v) < 0.01F; });
}

void compare_solvers() {
    Vector truth(n);
    for (std::size_t i = 0; i < n; ++i) {
        truth[i] = static_cast<float>(i * i % 101) / 100;
    }
    const Vector b = laplacian_of(truth);

    const Runtime rt;
    const raw::Session session = raw::open(rt.device(0).info());
    const RawSolver plain(session, raw::build(session, kernels::conjugate_gradient));
    const Program program = rt.build(kernels::conjugate_gradient);
    const PortedSolver ported(rt, program);
    Vector plain_x(n);
    Vector ported_x(n);
    example::print_times(rt, program.kernel("turn"),
                         {{"raw OpenCL", [&] { plain.solve(b, plain_x); }},
                          {"clmulti", [&] { ported.solve(b, ported_x); }}});
    example::require(is_near(ported_x, truth), "the solver finds the known solution");
    example::require(is_near(ported_x, plain_x), "both versions agree");
}

} // namespace

int main() { return example::exit_status_of(compare_solvers); }
