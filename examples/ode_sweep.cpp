// A parameter sweep of ODEs, in raw OpenCL and ported. Each case has its own damping, step count
// and number of oscillators, and is too small to fill a device.
#include "ode_sweep.cl.hpp"
#include "twins.hpp"

#include <cmath>

namespace {

using namespace clmulti;

struct State {
    float position = 0;
    float velocity = 0;

    friend bool operator==(const State&, const State&) = default;
};

/// The states of every case at the end.
using Results = std::vector<std::vector<State>>;

constexpr float end_time = 5;

struct Case {
    float damping = 0;
    cl_int steps = 0;
    std::vector<State> start;

    float dt() const { return end_time / static_cast<float>(steps); }
};

std::vector<Case> make_cases() {
    std::vector<Case> cases(96);
    for (std::size_t c = 0; c < cases.size(); ++c) {
        cases[c].damping = 0.02F * static_cast<float>(c);
        cases[c].steps = static_cast<cl_int>(100 + 2 * c);
        for (std::size_t i = 0; i < 64 * (1 + c % 2); ++i) {
            cases[c].start.push_back({1 + static_cast<float>(i) / 64, 0});
        }
    }
    return cases;
}

class RawSweep {
public:
    RawSweep(const raw::Session& session, const std::vector<Case>& cases)
        : integrate_(raw::build(session, kernels::ode_sweep), "integrate") {
        for (const Case& one : cases) {
            states_.push_back(example::raw_buffer<State>(session, one.start.size()));
        }
    }

    void run(const raw::Queues& queues, const std::vector<Case>& cases, Results& results) {
        results.resize(cases.size());
        for (std::size_t c = 0; c < cases.size(); ++c) {
            const Case& one = cases[c];
            queues[c].enqueueWriteBuffer(states_[c], CL_FALSE, 0, example::bytes_in(one.start),
                                         one.start.data());
            raw::set_arguments(integrate_, one.damping, one.dt(), one.steps, states_[c]);
            queues[c].enqueueNDRangeKernel(integrate_, cl::NullRange, one.start.size());
        }
        queues.flush();
        // Some drivers block in a read to pageable memory, so every launch goes first.
        for (std::size_t c = 0; c < cases.size(); ++c) {
            results[c].resize(cases[c].start.size());
            queues[c].enqueueReadBuffer(states_[c], CL_FALSE, 0, example::bytes_in(results[c]),
                                        results[c].data());
        }
        queues.flush();
        queues.finish();
    }

private:
    cl::Kernel integrate_;
    std::vector<cl::Buffer> states_;
};

Results ported_sweep(const Runtime& rt, const Kernel& integrate, const std::vector<Case>& cases) {
    std::vector<Readback<State>> pending;
    for (const Case& one : cases) {
        const Buffer<State> states = rt.buffer(one.start);
        rt.launch(integrate, states.size(), one.damping, one.dt(), one.steps, states);
        pending.push_back(states.read_async());
    }
    Results results;
    for (const Readback<State>& states : pending) {
        results.push_back(states.get());
    }
    return results;
}

/// For an oscillator that starts at rest and has a damping below 2.
double exact_position(double start, double damping) {
    const double decay = damping / 2;
    const double frequency = std::sqrt(1 - decay * decay);
    return start * std::exp(-decay * end_time) *
           (std::cos(frequency * end_time) + decay / frequency * std::sin(frequency * end_time));
}

void compare_sweeps() {
    const std::vector<Case> cases = make_cases();
    const Runtime rt;
    const raw::Session session = raw::open(rt.device(0).info());
    RawSweep plain(session, cases);
    const raw::Queues one_queue(session, 1);
    const raw::Queues many_queues(session, 16);
    const Kernel integrate = rt.build(kernels::ode_sweep).kernel("integrate");

    std::array<Results, 3> results;
    example::print_times(
        rt, integrate,
        {{"raw OpenCL, 1 queue", [&] { plain.run(one_queue, cases, results[0]); }},
         {"raw OpenCL, 16 queues", [&] { plain.run(many_queues, cases, results[1]); }},
         {"clmulti", [&] { results[2] = ported_sweep(rt, integrate, cases); }}});
    example::require(results[0] == results[2] && results[1] == results[2],
                     "every version gives the same bits");
    for (std::size_t c = 0; c < cases.size(); ++c) {
        for (std::size_t i = 0; i < cases[c].start.size(); ++i) {
            const double exact = exact_position(cases[c].start[i].position, cases[c].damping);
            example::require(std::abs(results[2][c][i].position - exact) < 1e-4,
                             "each oscillator follows the exact solution");
        }
    }
}

} // namespace

int main() { return example::exit_status_of(compare_sweeps); }
