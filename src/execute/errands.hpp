// Runs what is slow or a user's own on other threads, so that it holds nothing else up.
#pragma once

#include "execute/host_threads.hpp"
#include "execute/trace/trace_file.hpp"

#include <list>

namespace clmulti::detail {

/// An errand is a job done for one step, outside the engine's lock.
class Errands {
public:
    enum class Kind : std::uint8_t {
        /// May block until an earlier call is done.
        HostTask,
        /// One at a time, since tasks often share kernel objects or a library's state.
        NativeTask,
        Copy,
        Compile,
    };

    struct Result {
        Step* step = nullptr;
        Kind kind = Kind::HostTask;
        std::exception_ptr error{};
        Span span{};
    };

    /// `wrap` runs on an errand's thread. It must call `run` and `report`, which cannot fail. If
    /// `report` returns true, it must then see to it that take_results() is called.
    using Job = std::function<void()>;
    using Report = std::function<bool()>;
    using Wrapper = std::function<void(Kind kind, const Job& run, const Report& report)>;
    Errands(Wrapper wrap, bool may_spin);

    /// What the job throws ends up in its result. With `at_once` it runs on this thread after all.
    void start(Step& step, Kind kind, std::function<void()> job, bool at_once);
    /// While native tasks end in quick succession, their results are kept back for the last one's
    /// thread. A turn between each two would add half to their time.
    std::list<Result> take_results(double time);
    bool any_running() const { return running_ > 0; }
    /// None is running, and all results have been taken.
    bool is_settled() const { return !any_running() && !has_results_; }
    void join();

private:
    HostThreads& threads_for(Kind kind);

    Wrapper wrap_;
    const bool keeps_back_;
    std::mutex mutex_;
    std::list<Result> results_;
    std::atomic<bool> has_results_ = false;
    /// When a result was last kept back; 0 if none is.
    std::atomic<double> kept_back_at_ = 0;
    std::atomic<std::size_t> running_ = 0;
    std::atomic<std::size_t> running_native_ = 0;
    HostThreads host_tasks_;
    HostThreads native_tasks_;
    HostThreads own_jobs_;
};

} // namespace clmulti::detail
