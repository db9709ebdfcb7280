// The contenders of every workload, as Google Benchmark runs them.
#pragma once

#include "harness/trial.hpp"

namespace clmulti::bench {

struct Outcome {
    std::string workload;
    std::string contender;
    Result result;

    std::string title() const { return workload + "/" + contender; }
};

/// Sets up, calls Trial::time(), and throws if the results are wrong.
using Contender = std::function<void(Trial&)>;

class Suite;

/// A constant of this type, in any source file, adds that file's workloads to every suite.
struct Workloads {
    explicit Workloads(void (*add)(Suite&));
};

/// The benchmarks of one device.
class Suite {
public:
    explicit Suite(Target target);
    Suite(const Suite&) = delete;
    Suite& operator=(const Suite&) = delete;
    ~Suite();

    const Target& target() const { return target_; }

    /// Registers `<workload>/<name>/device:<index>`. A workload is named `family` or
    /// `family.variant`, and what a family shares is dropped when another's turn comes.
    void add(const std::string& workload, const std::string& name, Contender contender);

    /// Of the contenders that have run: those with right results, and the names of the others.
    const std::vector<Outcome>& outcomes() const { return outcomes_; }
    const std::vector<std::string>& failures() const { return failures_; }

private:
    Result run(const std::string& workload, const Contender& contender);

    Target target_;
    Cache of_device_;
    Cache of_family_;
    std::string family_;
    std::vector<Outcome> outcomes_;
    std::vector<std::string> failures_;
};

/// `raw_1_queue` or `raw_16_queues`, from `raw`, the count and `queue`.
std::string counted(std::string_view prefix, std::size_t count, std::string_view noun);

} // namespace clmulti::bench
