// Steps that no queue runs: host tasks, and copies that pass through the host's hands.
#include <clmulti/error.hpp>

#include "execute/clock.hpp"
#include "execute/copy/copies.hpp"
#include "execute/executor.hpp"

namespace clmulti::detail {

void Executor::run_host_work(const Work& work) {
    if (const auto* task = std::get_if<HostWork>(&work.what)) {
        // Two runs of a graph may be here at once.
        HostCall& call = *task->call;
        call.is_recorded ? HostCall(call).task(task->arguments) : call.task(task->arguments);
        return;
    }
    for (const Move& move : std::get<Moves>(work.what).moves) {
        if (move.from.is_host() && move.to.is_host()) {
            move_on_host(move);
            continue;
        }
        try {
            bulk_.copy(move);
        } catch (const Error& error) {
            const DeviceIndex device = move.to.is_host() ? move.from.device : move.to.device;
            std::rethrow_exception(failure_of(describe(work), device, error)->error);
        }
    }
}

void Executor::start_on_host(Step& step) {
    const auto job = [this, &step, &work = *step.work] {
        HostResult result{&step, nullptr, {now(), 0}};
        try {
            run_host_work(work);
        } catch (...) {
            result.error = std::current_exception();
        }
        result.span.end = now();
        const std::scoped_lock lock(host_mutex_);
        host_results_.push_back(std::move(result));
    };
    const auto* moves = std::get_if<Moves>(&step.work->what);
    // Waking a thread would take longer than a small copy does.
    const bool is_quick = moves != nullptr && step.device == the_host && moves->bytes <= 256 * kib;
    if (is_quick || (moves != nullptr && driver_is_single_threaded_)) {
        job();
        poll_host(now());
    } else {
        parts_.run_on_host_thread(job);
    }
}

bool Executor::poll_host(double time) {
    std::vector<HostResult> results;
    {
        const std::scoped_lock lock(host_mutex_);
        results.swap(host_results_);
    }
    for (HostResult& result : results) {
        if (parts_.timeline != nullptr) {
            parts_.timeline->note_span(result.step->id, result.span);
        }
        if (result.error) {
            ledger_.fail(*result.step, make_failure(std::move(result.error)));
        }
        parts_.scheduler.end(*result.step, {time, std::min(result.span.end, time)});
        retry_held_ = true;
    }
    return !results.empty();
}

} // namespace clmulti::detail
