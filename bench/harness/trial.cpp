#include "harness/trial.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

namespace clmulti::bench {
namespace {

using Clock = std::chrono::steady_clock;

Seconds since(Clock::time_point start) { return Clock::now() - start; }

Seconds run_round(const Rounds& rounds) {
    rounds.before_each();
    const Seconds time = time_once(rounds.run);
    rounds.after_each();
    return time;
}

void warm_up(const Rounds& rounds) {
    const auto start = Clock::now();
    for (std::size_t done = 0; done < rounds.warm_up_rounds || since(start) < rounds.warm_up_time;
         ++done) {
        run_round(rounds);
    }
}

/// Quick rounds fill the budget. Slow ones may overrun it threefold to reach a fair number.
std::vector<double> sample(const Rounds& rounds, Seconds budget) {
    constexpr std::size_t fair_number = 8;
    std::vector<double> times;
    const auto start = Clock::now();
    do {
        times.push_back(run_round(rounds).count());
    } while (since(start) < (times.size() < fair_number ? 3 * budget : budget));
    return times;
}

/// The library compiles its kernel for packed transfers in the background when it first sees some.
/// Later runtimes find it in the cache.
bool compile_transfer_kernel(const Runtime& runtime) {
    const std::vector<float> values(256, 1.0F);
    std::vector<Buffer<float>> buffers(256);
    std::ranges::generate(buffers, [&] { return runtime.buffer(values); });
    for (const Buffer<float>& buffer : buffers) {
        buffer.read_async();
    }
    runtime.wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(600));
    return true;
}

} // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values.at((values.size() - 1) / 2);
}

Seconds time_once(const std::function<void()>& work) {
    const auto start = Clock::now();
    work();
    return since(start);
}

const raw::Session& Trial::session() {
    return of_device_.get("session", [&] { return raw::open(target_.device); });
}

const cl::Program& Trial::program(std::string_view source, const std::string& flags) {
    return of_device_.get(flags + std::string(source),
                          [&] { return raw::build(session(), source, flags); });
}

const Runtime& Trial::runtime() {
    const Runtime& runtime = shared("runtime", [&] { return Runtime(target_.options()); });
    if (!target_.quick) {
        of_device_.get("transfer kernel", [&] { return compile_transfer_kernel(runtime); });
    }
    return runtime;
}

Seconds Trial::time(const Rounds& rounds) {
    std::vector<double> times;
    if (target_.quick) {
        run_round(rounds);
    } else {
        warm_up(rounds);
        // A CPU device shares its cores with the host, so its times scatter more.
        times = sample(rounds, target_.effort * Seconds(target_.is_gpu() ? 0.06 : 0.15));
    }
    rounds.clear();
    times.push_back(run_round(rounds).count());

    const double middle = median(times);
    std::vector<double> deviations(times.size());
    std::ranges::transform(times, deviations.begin(),
                           [&](double time) { return std::abs(time / middle - 1); });
    result_.counters["rounds"] = static_cast<double>(times.size());
    result_.counters["spread"] = median(deviations);
    return result_.time = Seconds(middle);
}

} // namespace clmulti::bench
