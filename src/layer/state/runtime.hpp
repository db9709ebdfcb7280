// The scheduler that serves one of the program's contexts.
#pragma once

#include "core/core.hpp"
#include "layer/policy.hpp"
#include "layer/state/headroom.hpp"
#include "program/compile/background.hpp"
#include "program/compile/cache.hpp"
#include "report/process.hpp"

namespace clmulti::detail::layer {

/// Its core starts only when something is worth deferring, which in many programs is never.
/// Every member may be called from any thread.
class Runtime {
public:
    explicit Runtime(const cl::Context& context);
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    ~Runtime();

    /// False for a driver that the core's threads must not enter.
    bool is_possible() const { return is_possible_; }
    /// Whether the core moves ordinary host memory faster than the driver does.
    bool stages_transfers() const { return stages_transfers_; }
    bool shares_host_cores() const { return shares_host_cores_; }
    bool sub_buffers_race() const { return sub_buffers_race_; }
    /// Null until start() has succeeded.
    const std::shared_ptr<Core>* core() const { return started_.load(std::memory_order_acquire); }
    /// Null if the core cannot be started.
    const std::shared_ptr<Core>* start();
    Headroom& headroom() { return headroom_; }

    /// Before start(): the core is likely to need this much device memory.
    void expect_bytes(std::size_t bytes) { expected_bytes_ = bytes; }
    /// Has the started core make the queue and memory that its first commands will need.
    /// Only for the jobs of prepare().
    void warm_up();
    bool is_warm() const { return is_warm_; }

    /// Runs a job that compiles on another thread, after those posted earlier.
    void prepare(std::function<void()> job);
    void await_preparations() {
        preparer_.wait_until(std::chrono::steady_clock::time_point::max());
    }

    /// The same, and for the kernels that those jobs have asked for. All calls together take a
    /// few milliseconds at most.
    void await_preparations_briefly();

    /// Lets all runtimes' compiles go on for a moment, so that the next run finds them in the
    /// cache, and starts no more.
    static void finish_all_compiles();
    /// Of the runtimes that have ended too.
    static std::vector<Findings> findings_of_all();

private:
    void await_compiles(std::chrono::steady_clock::time_point deadline);
    void finish_compiles(std::chrono::steady_clock::time_point deadline);

    cl_context context_;
    Headroom headroom_{context_};
    bool is_possible_ = true;
    bool stages_transfers_ = false;
    bool shares_host_cores_ = false;
    bool sub_buffers_race_ = false;
    std::once_flag starting_;
    std::atomic<bool> is_warm_ = false;
    std::atomic<std::size_t> expected_bytes_ = 0;
    std::atomic<double> seconds_awaited_ = 0;
    std::shared_ptr<Core> core_;
    std::atomic<const std::shared_ptr<Core>*> started_ = nullptr;
    Background preparer_;
};

/// With CLMULTI_REPEATABLE, what is deferred must not depend on how long anything takes. With
/// CLMULTI_DEFER_ALL=1 all is, and so with CLMULTI_TRACE, since a trace shows nothing else.
Policy::Basis basis_of_policy();

/// The library's cache, in which the layer keeps what it has learnt of programs too.
const Cache& disk_cache();

} // namespace clmulti::detail::layer
