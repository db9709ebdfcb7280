// Times one program in its plain OpenCL form and in its clmulti form.
#pragma once

#include "example.hpp"
#include "raw/queues.hpp"

#include <iomanip>

namespace example {

struct Version {
    std::string name;
    std::function<void()> run;
    std::vector<double> milliseconds{};
};

/// Prints each version's median time. They take turns, so that a busy moment hits all alike.
/// `kernel` is any that they use.
inline void print_times(const clmulti::Runtime& rt, const clmulti::Kernel& kernel,
                        std::vector<Version> versions) {
    using Clock = std::chrono::steady_clock;
    constexpr int warm_ups = 3;
    constexpr int rounds = 7;
    for (int round = -warm_ups; round < rounds; ++round) {
        for (Version& version : versions) {
            const Clock::time_point start = Clock::now();
            version.run();
            const std::chrono::duration<double, std::milli> taken = Clock::now() - start;
            if (round >= 0) {
                version.milliseconds.push_back(taken.count());
            } else {
                kernel.prepare(); // Lets the compiles that the run has started finish.
            }
        }
    }
    std::cout << "Median of " << rounds << " warm runs. Raw OpenCL uses " << rt.device(0).name()
              << "; clmulti has " << rt.device_count() << " device(s).\n";
    for (Version& version : versions) {
        std::ranges::sort(version.milliseconds);
        std::cout << std::fixed << std::setprecision(2) << std::setw(10)
                  << version.milliseconds[rounds / 2] << " ms  " << version.name << '\n';
    }
    std::cout << rt.explain();
}

template <class T> cl::Buffer raw_buffer(const clmulti::raw::Session& session, std::size_t count) {
    return {session.context, CL_MEM_READ_WRITE, count * sizeof(T)};
}

template <class T> std::size_t bytes_in(const std::vector<T>& values) {
    return values.size() * sizeof(T);
}

} // namespace example
