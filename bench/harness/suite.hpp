// The contenders of every workload, as Google Benchmark runs them.
#pragma once

#include "harness/trial.hpp"

namespace benchmark {
class State;
}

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

    /// Adds `<workload>/<name>/device:<index>`. A workload is named `family` or
    /// `family.variant`, and what a family shares is dropped when another's turn comes.
    void add(const std::string& workload, const std::string& name, Contender contender);

    /// One for each turn that has run with right results, and the names of contenders that failed.
    const std::vector<Outcome>& outcomes() const { return outcomes_; }
    const std::vector<std::string>& failures() const { return failures_; }

private:
    struct Entry {
        std::string workload;
        std::string name;
        Contender contender;
    };

    void register_turns();
    void take_turn(const Entry& entry, benchmark::State& state);
    std::string title_of(const Entry& entry) const;
    Result run(const Entry& entry);
    void drop_family();

    Target target_;
    Cache of_device_;
    Cache of_family_;
    Cache of_workload_;
    std::string workload_;
    std::vector<Entry> entries_;
    std::vector<Outcome> outcomes_;
    std::vector<std::string> failures_;
};

/// `raw_1_queue` or `raw_16_queues`, from `raw`, the count and `queue`.
std::string counted(std::string_view prefix, std::size_t count, std::string_view noun);

} // namespace clmulti::bench
