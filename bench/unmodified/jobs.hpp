// Programs in plain OpenCL that know nothing of clmulti. Each is a row of the table.
#pragma once

#include "harness/trial.hpp"

namespace clmulti::bench {

struct Job {
    /// One round, which returns when its work is done. Only this is timed.
    std::function<void()> run;
    /// Gives the inputs their first values again.
    std::function<void()> restore;
    /// What has been computed, as bits in floats.
    std::function<std::vector<float>()> results;
    bool restores_each_round = false;
};

struct JobKind {
    std::string name;
    std::function<Job(Trial&)> open;
};

std::vector<JobKind> plain_jobs(const Target& target);
/// This exists only where CLBlast was found.
std::vector<JobKind> clblast_jobs();

} // namespace clmulti::bench
