// Everything that a run finds. The JSON has these names, and every other format is made from it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clmulti::probe {

/// Stands for a number that a saved file lacks. Reports show a dash for it.
template <class Number>
inline constexpr Number absent = std::numeric_limits<Number>::has_quiet_NaN
                                     ? std::numeric_limits<Number>::quiet_NaN()
                                     : std::numeric_limits<Number>::max();

template <class Number> bool is_absent(Number number) {
    return std::isnan(number) || number == absent<Number>;
}

/// Absent, here and in Effect, is for a saved file that lacks the field.
enum class Verdict : std::uint8_t { Inconclusive, No, Yes, Absent };

/// The quartiles of repeated measurements.
struct Spread {
    double low = 0;
    double median = 0;
    double high = 0;
};

/// Whether pieces of work ran at once, by how much sooner they ended than one after another.
struct Overlap {
    Verdict verdict = Verdict::Inconclusive;
    Spread speedup;
};

struct SweepPoint {
    std::size_t queues = 0;
    std::size_t launches = 0;
    std::vector<double> wall_ms;
    Spread at_once{};
};

/// One kernel on the timeline, which begins when the first of them starts.
struct Span {
    std::size_t queue = 0;
    double start_ms = 0;
    double end_ms = 0;
};

/// What the device itself saw.
struct Witness {
    /// The most kernels that were inside the handshake at one time.
    std::size_t handshake_peak = 0;
    /// The mean number running while any was. Absent when the timestamps make no sense.
    std::optional<double> timestamps_at_once;
    /// What is wrong with the device's clock, if anything.
    std::string clock_note;
    std::vector<Span> timeline;
};

struct Concurrency {
    Verdict verdict = Verdict::Inconclusive;
    std::string reason;
    /// The median of the sweep at the fewest queues that come close to its best.
    double at_once = 0;
    std::size_t queues = 0;
    /// An empty launch with its wait, and one kernel alone with its wait.
    double idle_ms = 0;
    std::vector<double> alone_ms;
    std::vector<SweepPoint> sweep;
    Witness witness;
};

enum class Variant : std::uint8_t {
    Flushed,
    NoFlush,
    Events,
    Profiling,
    OutOfOrder,
    SharedInput,
    SubBuffers,
};

/// Against Variant::Flushed.
enum class Effect : std::uint8_t { Unclear, None, Serial, Lower, Higher, Unsupported, Absent };

/// The same kernels submitted in another way.
struct Factor {
    Variant variant = Variant::Flushed;
    std::size_t launches = 0;
    Spread at_once{};
    Effect effect = Effect::Unclear;
};

/// How long the host takes to see a short kernel end, while a long one runs on another queue.
struct EventWaits {
    /// Yes when no way of waiting is held up by the long kernel. No when events are, though
    /// clFinish is not: the driver then completes events in order across the context.
    Verdict independent = Verdict::Inconclusive;
    std::string reason;
    /// The long kernel alone, at its fastest.
    double long_kernel_ms = 0;
    /// By clFinish on its queue, by its event, by a marker behind it, and by clFinish on a third
    /// queue whose kernel waits for its event.
    Spread finish_ms;
    Spread event_ms;
    Spread marker_ms;
    Spread dependent_ms;
};

struct LaunchCost {
    double per_launch_us = 0;
    double launch_and_wait_us = 0;
};

/// Rates are in 10^9 bytes a second.
struct Transfers {
    std::size_t bytes = 0;
    double pageable_upload_gbps = 0;
    double pageable_download_gbps = 0;
    double pinned_upload_gbps = 0;
    double pinned_download_gbps = 0;
    Overlap copy_with_kernel;
    Overlap upload_with_download;
};

/// A time is present only once that way's results have been checked.
struct AxpySin {
    std::size_t kernels = 0;
    std::size_t size = 0;
    int iterations = 0;
    std::size_t queues = 0;
    /// The share of the host loop that ran. Below 1, host_ms is scaled up from it.
    double host_share = 1;
    std::optional<double> host_ms;
    std::optional<double> combined_ms;
    std::optional<double> serial_ms;
    std::optional<double> parallel_ms;
    std::optional<double> clmulti_ms;
};

struct UserKernel {
    std::string name;
    std::size_t launches = 0;
    /// What each parameter was given.
    std::vector<std::string> arguments;
    double alone_ms = 0;
    double serial_ms = 0;
    double parallel_ms = 0;
    /// Absent when no batch formed.
    std::optional<double> batched_ms;
    Overlap overlap;
    std::optional<bool> batches;
    /// Whether every way left the same bytes in the buffers as a lone launch.
    std::optional<bool> results_match;
    std::string explanation;
};

/// The device's concurrency with one environment variable changed.
struct Trial {
    std::string variable;
    /// Absent when the variable was removed.
    std::optional<std::string> value;
    Verdict verdict = Verdict::Inconclusive;
    double at_once = 0;
    std::vector<Factor> factors;
};

struct Failure {
    enum class Kind : std::uint8_t { Error, Crash, Timeout, Usage };

    Kind kind = Kind::Error;
    /// Completes "while ...".
    std::string stage;
    std::string message;
    /// The end of what the driver printed.
    std::string output{};
};

inline constexpr const char* user_kernel_stage = "running your kernel";

struct DeviceReport {
    std::size_t index = 0;
    std::string name;
    std::string vendor;
    std::string platform;
    std::string version;
    std::string driver_version;
    std::string kind;
    std::size_t compute_units = 0;
    std::size_t memory_bytes = 0;

    std::optional<Concurrency> concurrency;
    std::vector<Factor> factors;
    std::optional<EventWaits> event_waits;
    std::optional<LaunchCost> launch;
    std::optional<Transfers> transfers;
    std::optional<AxpySin> axpy_sin;
    std::optional<UserKernel> user_kernel;
    std::optional<Trial> trial;
    std::vector<std::string> findings;
    std::vector<std::string> advice;
    std::vector<Failure> failures;
};

/// One kernel on each of several devices.
struct DeviceGroup {
    std::vector<std::size_t> devices;
    bool one_context = false;
    Overlap overlap;
};

/// Copies from one device to another: by the driver in one context, else through the host.
struct Link {
    std::size_t from = 0;
    std::size_t to = 0;
    bool one_context = false;
    double gbps = 0;
};

/// The bytes that a kernel reads and writes in a second, on one device of a platform with several.
struct Bandwidth {
    std::size_t device = 0;
    bool one_context = false;
    /// Of a cl_mem, and of shared virtual memory where the device has it.
    double buffer_gbps = 0;
    std::optional<double> svm_gbps;
};

struct Together {
    std::vector<DeviceGroup> groups;
    std::vector<Link> links;
    std::vector<Bandwidth> bandwidths;
    std::vector<std::string> advice;
};

struct Report {
    std::string clmulti_version;
    std::map<std::string, std::string> environment;
    std::vector<DeviceReport> devices;
    std::optional<Together> together;
    /// Those that belong to no single device.
    std::vector<Failure> failures;
};

/// What a child process has found so far, and what it does next.
struct Progress {
    std::string stage;
    bool finished = false;
    Report report;
};

/// Times from one file of clmulti-bench, for one device.
struct BenchmarkResults {
    struct Entry {
        std::string name;
        /// Absent when the benchmark failed or was skipped.
        std::optional<double> ms;
    };

    std::string device;
    std::string platform;
    std::string driver_version;
    std::vector<Entry> entries;
};

} // namespace clmulti::probe
