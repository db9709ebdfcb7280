// The engine's life and its lock.
#include "engine/engine.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace clmulti::detail {
namespace {

constexpr double longest_wait_at_exit = 2;

Devices traits_of(const Topology& topology, const EngineSettings& settings) {
    Devices devices;
    for (const OpenDevice& open : topology) {
        const std::size_t units = std::max<std::size_t>(open.info.compute_units, 1);
        devices.push_back({
            .name = open.info.name,
            .context = to_size(device_in(topology, open.context(), {})),
            .has_svm = open.info.has_svm,
            .prefers_pinned = open.quirks.prefers_pinned,
            .svm_is_host_memory = open.info.has_svm && open.quirks.svm_is_host_memory,
            .has_inline_rows = open.quirks.inline_row_bytes > 0,
            .kernel_lanes = settings.queues_per_device.value_or(open.quirks.queues),
            .filling_items = units * open.quirks.items_per_unit,
            .capacity_bytes = capacity_of(open, settings.memory_limit),
            .max_allocation_bytes = open.max_allocation_bytes,
            .nominal_speed = static_cast<double>(units * open.quirks.lanes_per_unit *
                                                 (open.clock_mhz > 0 ? open.clock_mhz : 2000)),
        });
    }
    return devices;
}

bool all_have(const Topology& topology, bool Quirks::*quirk) {
    return std::ranges::all_of(topology, [&](const auto& each) { return each.quirks.*quirk; });
}

std::mutex& single_threaded_driver_mutex() {
    static auto* const mutex = new std::mutex;
    return *mutex;
}

std::string message_of(const Failure& failure) {
    try {
        std::rethrow_exception(failure.error);
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "a task threw something that is no std::exception";
    }
}

} // namespace

std::shared_ptr<Engine> Engine::start(Topology topology, const EngineSettings& settings) {
    std::shared_ptr<Engine> engine(new Engine(std::move(topology), settings), destroy);
    listen_for_exit(engine);
    return engine;
}

Engine::Engine(Topology topology, const EngineSettings& settings)
    : topology_(std::move(topology)), settings_(settings),
      spin_seconds_(all_have(topology_, &Quirks::waits_sleep) ? 0 : 4e-3),
      waits_in_driver_(topology_.size() == 1 && all_have(topology_, &Quirks::waits_sleep) &&
                       !any_single_threaded(topology_)),
      sets_alarms_(all_have(topology_, &Quirks::calls_back_promptly)),
      builder_(topology_, settings.cache_dir), memory_(topology_, settings.memory_limit),
      move_kernels_(builder_, !any_single_threaded(topology_)),
      scheduler_(traits_of(topology_, settings), memory_, settings.scheduling),
      timeline_(settings.profiling || !settings.trace_file.empty()
                    ? std::make_unique<Timeline>(settings.trace_file, scheduler_.devices(),
                                                 scheduler_.ledger().lanes())
                    : nullptr),
      executor_({topology_, memory_, move_kernels_, scheduler_, timeline_.get(), alarm_,
                 [this](std::function<void()> job) { run_on_host_thread(std::move(job)); }}),
      mutex_(any_single_threaded(topology_) ? single_threaded_driver_mutex() : own_mutex_) {
    if (timeline_) {
        scheduler_.on_retire = [this](const Step& step) { timeline_->note_retired(step); };
        scheduler_.on_ticket = [this](Ticket ticket, StepId step) {
            timeline_->note_ticket(ticket, step);
        };
    }
    dispatcher_ = std::thread([this] { dispatch(); });
}

void Engine::destroy(Engine* engine) {
    if (in_forked_child() || engine->is_abandoned()) {
        return;
    }
    if (of_this_thread != nullptr) {
        // A task held the last handle, and a thread cannot join itself.
        std::thread([engine] { delete engine; }).detach();
    } else {
        delete engine;
    }
}

Engine::~Engine() {
    wait_for_all();
    stopping_ = true;
    work_arrived_.notify();
    dispatcher_.join();
    host_threads_.join();
    move_kernels_.settle();
    builder_.stop_background();
    report_unseen_failures();
}

void Engine::wind_down() {
    if (in_forked_child() || of_this_thread == this || is_abandoned()) {
        return;
    }
    wait_for_all();
    if (timeline_) {
        const Lock lock(*this);
        timeline_->flush();
    }
}

void Engine::before_exit() {
    if (is_abandoned()) {
        return;
    }
    // Oclgrind cannot release a context once its own static objects have begun to go.
    if (of_this_thread == this || !await({}, longest_wait_at_exit) ||
        any_single_threaded(topology_)) {
        abandoned_at_ = pending_.tail();
    }
    move_kernels_.settle();
    builder_.stop_background();
    if (of_this_thread != this) {
        const Lock lock(*this);
        report_unseen_failures();
        if (timeline_) {
            timeline_->flush();
        }
    }
}

void Engine::report_unseen_failures() {
    while (const FailurePtr failure = scheduler_.ledger().take_unseen_failure()) {
        std::fputs(
            fmt::format("clmulti: nobody waited for work that failed: {}\n", message_of(*failure))
                .c_str(),
            stderr);
    }
}

Engine::Lock::Lock(Engine& engine) : engine_(engine), outer_(of_this_thread) {
    if (!engine.mutex_.try_lock()) {
        // The lock is mostly held for microseconds, and being woken takes fifty.
        ++engine.contenders_;
        const double start = now();
        while (!engine.mutex_.try_lock()) {
            const double waited = now() - start;
            if (waited > std::max(engine.spin_seconds_, 20e-6)) {
                engine.mutex_.lock();
                break;
            }
            relax_after(waited);
        }
        --engine.contenders_;
    }
    of_this_thread = &engine;
}

Engine::Lock::~Lock() {
    of_this_thread = outer_;
    engine_.mutex_.unlock();
}

void Engine::refuse_call_from_task() {
    throw Error("a host or native task must not call the Runtime that runs it");
}

void Engine::run_on_host_thread(std::function<void()> job) {
    host_threads_.post([this, job = std::move(job)] {
        of_this_thread = this;
        job();
        if (!is_abandoned()) {
            const Lock lock(*this);
            move_along();
        }
    });
}

void Engine::release(std::unique_ptr<BufferState> buffer, std::shared_ptr<void> other) {
    if (in_forked_child()) {
        // Freeing them would call the driver.
        static auto* const leaked = new std::deque<Release>;
        leaked->push_back({{}, std::move(buffer), std::move(other)});
        return;
    }
    releases_.add({pending_.tail(), std::move(buffer), std::move(other)});
    work_arrived_.notify();
}

} // namespace clmulti::detail
