// What the layer knows of its process, and how that reaches clmulti-run and Python.
#pragma once

#include "core/findings.hpp"
#include "report/report.hpp"

#include <string>
#include <vector>

namespace clmulti::report {

/// Why the layer gave a launch straight to the driver.
enum class PassReason : std::uint8_t {
    NoSource,
    OwnSvm,
    Images,
    Profiling,
    UnsetUserEvent,
    WaitedForAtOnce,
    /// clmulti's own build of the kernel was not ready.
    Compiling,
    /// The driver alone was timed and was as fast, or the launches are large.
    FasterDirect,
    Other,
};

struct PassedLaunches {
    std::string kernel;
    PassReason reason = PassReason::Other;
    std::uint64_t count = 0;
};

struct BlockingCalls {
    /// Such as "clFinish".
    std::string function;
    /// The kernel launched last before them, or empty if there was none.
    std::string kernel;
    std::uint64_t count = 0;
    double seconds = 0;
};

/// What one process has done so far. That of a forked child leaves out what its parent did.
/// The lists are in any order, and entries that are alike are added up.
struct ProcessFacts {
    /// One for each runtime that the layer has started, ended or not.
    std::vector<detail::Findings> runtimes;
    std::vector<PassedLaunches> passed;
    std::vector<BlockingCalls> blocking;
};

Report report_of(const ProcessFacts& facts);

/// Tells clmulti-run, if it started the program, that the layer is loaded in this process.
/// It may be called again, as when a second loader starts the layer. A forked child need not.
void announce_process() noexcept;

/// Leaves this process's report for clmulti-run, if it started the program. A later call replaces
/// it. This uses no static object that has a destructor, so it may be called at any point of exit.
void leave_report(const ProcessFacts& facts) noexcept;

/// The report as JSON, as docs/running.md describes it.
std::string report_json(const ProcessFacts& facts);

} // namespace clmulti::report
