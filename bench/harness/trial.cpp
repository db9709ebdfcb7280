#include "harness/trial.hpp"

#include "tiny.cl.hpp"

#include <algorithm>
#include <cmath>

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

void settle(const Rounds& rounds, Seconds quiet_time) {
    constexpr std::size_t least_quiet_rounds = 3;
    constexpr Seconds longest{10};
    const auto start = Clock::now();
    auto last_change = start;
    std::size_t quiet_rounds = 0;
    double fewest_launches = HUGE_VAL;
    Progress before = rounds.progress();
    while ((quiet_rounds < least_quiet_rounds || since(last_change) < quiet_time) &&
           since(start) < longest) {
        run_round(rounds);
        const Progress now = rounds.progress();
        const auto launches = static_cast<double>(now.driver_launches - before.driver_launches);
        ++quiet_rounds;
        // Live calls are merged a little differently in each round, which is no progress.
        if (now.programs != before.programs || launches < 0.8 * fewest_launches) {
            fewest_launches = std::min(fewest_launches, launches);
            last_change = Clock::now();
            quiet_rounds = 0;
        }
        before = now;
    }
}

void warm_up(const Rounds& rounds, const Target& target) {
    const auto start = Clock::now();
    for (std::size_t done = 0; done < rounds.warm_up_rounds; ++done) {
        run_round(rounds);
    }
    if (rounds.progress) {
        settle(rounds, Seconds(target.settle_seconds));
    }
    while (since(start) < rounds.warm_up_time) {
        run_round(rounds);
    }
}

/// Quick rounds fill the budget. Slow ones may overrun it threefold to reach a fair number.
std::vector<double> sample(const Rounds& rounds, const Target& target) {
    const std::size_t fair_number = 8 / target.turns;
    // A CPU device shares its cores with the host, so its times scatter more.
    const Seconds budget(target.effort * (target.is_gpu() ? 0.06 : 0.15) /
                         static_cast<double>(target.turns));
    std::vector<double> times;
    const auto start = Clock::now();
    do {
        times.push_back(run_round(rounds).count());
    } while (since(start) < (times.size() < fair_number ? 3 * budget : budget));
    return times;
}

/// The library compiles its kernel for packed transfers in the background, and preparing any kernel
/// waits for that. Later runtimes find it in the cache.
bool compile_transfer_kernel(const Runtime& runtime) {
    return runtime.build(kernels::tiny).kernel("tiny").prepare();
}

} // namespace

Progress progress_of(const Runtime& runtime, std::span<const Kernel> kernels) {
    for (const Kernel& kernel : kernels) {
        kernel.prepare();
    }
    const Stats stats = runtime.stats();
    return {stats.programs_compiled + stats.programs_from_cache, stats.driver_launches};
}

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
    if (target_.quick || rounds.is_warm) {
        run_round(rounds);
    } else {
        warm_up(rounds, target_);
    }
    rounds.after_warm_up();
    std::vector<double> times = target_.quick ? std::vector<double>() : sample(rounds, target_);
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
