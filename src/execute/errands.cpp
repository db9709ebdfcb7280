#include "execute/errands.hpp"

#include "execute/clock.hpp"

namespace clmulti::detail {
namespace {

/// Tasks may block, on MPI say, so they may far outnumber the cores.
std::size_t most_host_threads() { return std::max(16U, 2 * std::thread::hardware_concurrency()); }

/// Tasks come in runs, and waking a thread takes longer than most of them do.
constexpr double spin_between_tasks = 300e-6;
/// A task that takes longer may be blocked, and must not hold up those before it.
constexpr double longest_quick_task = 100e-6;

} // namespace

Errands::Errands(Wrapper wrap, bool may_spin)
    : wrap_(std::move(wrap)), keeps_back_(may_spin),
      host_tasks_(most_host_threads(), may_spin ? spin_between_tasks : 0),
      native_tasks_(1, may_spin ? spin_between_tasks : 0), own_jobs_(most_host_threads()) {}

HostThreads& Errands::threads_for(Kind kind) {
    if (kind == Kind::HostTask) {
        return host_tasks_;
    }
    return kind == Kind::NativeTask ? native_tasks_ : own_jobs_;
}

void Errands::start(Step& step, Kind kind, std::function<void()> job, bool at_once) {
    // The result's node is made here, so that reporting it cannot fail for lack of memory.
    const auto own = std::make_shared<std::list<Result>>(1, Result{&step, kind});
    Job run = [job = std::move(job), own]() mutable {
        Result& result = own->front();
        result.span.begin = now();
        try {
            std::exchange(job, nullptr)();
        } catch (...) {
            result.error = std::current_exception();
        }
        result.span.end = now();
    };
    const std::size_t native = kind == Kind::NativeTask ? 1 : 0;
    Report report = [this, own, native] {
        const std::scoped_lock lock(mutex_);
        results_.splice(results_.end(), *own);
        const bool is_kept_back = (running_native_ -= native) > 0 && native > 0 && keeps_back_;
        if (is_kept_back) {
            kept_back_at_ = now();
        } else {
            has_results_ = true;
        }
        --running_;
        return !is_kept_back;
    };
    ++running_;
    running_native_ += native;
    try {
        if (at_once) {
            run();
            report();
        } else {
            threads_for(kind).post([this, kind, run = std::move(run),
                                    report = std::move(report)] { wrap_(kind, run, report); },
                                   kind == Kind::HostTask ? number(step.id) : 0);
        }
    } catch (...) {
        --running_;
        running_native_ -= native;
        has_results_ = true; // Some may have been kept back for this one.
        throw;
    }
}

std::list<Errands::Result> Errands::take_results(double time) {
    if (const double kept_at = kept_back_at_;
        !has_results_ && (kept_at == 0 || time - kept_at < longest_quick_task)) {
        return {};
    }
    const std::scoped_lock lock(mutex_);
    has_results_ = false;
    kept_back_at_ = 0;
    return std::exchange(results_, {});
}

void Errands::join() {
    for (HostThreads* threads : {&host_tasks_, &native_tasks_, &own_jobs_}) {
        threads->join();
    }
}

} // namespace clmulti::detail
