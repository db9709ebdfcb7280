#include "engine/pipeline.hpp"

#include "common/immortal.hpp"
#include "platform/process.hpp"

namespace clmulti::detail {
namespace {

// A window closes at these sizes, or once planning it has taken much longer than issuing it will.
constexpr std::size_t most_window_tickets = 16384;
constexpr std::size_t most_window_commands = 256;
constexpr double youngest_ripe_window = 500e-6;
constexpr double ripening_per_command = 50e-6;
/// Idle devices get a window this soon if it would keep one busy while the next is planned. Calls
/// that were made together are planned by then, and so can still be fused. Each later window may
/// take as long to plan as all before it did, so the devices stay fed at the cost of few cuts.
constexpr double oldest_window_before_idle_devices = 8e-6;
constexpr double work_for_idle_devices = 20e-6;
/// A pause in the calls of a repeat is mostly the caller's cache misses, and giving up on the
/// repeat costs far more than this.
constexpr double linger_within_repeat = 15e-6;
/// Looking more often would slow the caller down.
constexpr double between_looks = 1.5e-6;
/// No step is seen to end while a window is open, so a waiting thread cuts it short.
constexpr double oldest_window_beside_a_wait = 250e-6;

// Past these, planning waits for steps to retire, and then calls wait for room.
constexpr std::size_t most_live_tickets = 65536;
constexpr std::size_t most_live_steps = 16384;
constexpr std::size_t most_live_copies = 262144;

/// The defaults are a GPU's.
Pace pace_of(const OpenDevice& open, double nominal_speed, std::size_t units) {
    constexpr double hertz = 1e6;
    if (!open.quirks.shares_host_cores) {
        // Most kernels are bound by memory, which keeps up with a quarter of the arithmetic.
        return {.busy_operation = 4 / (nominal_speed * hertz),
                .items_at_once = units * open.quirks.items_per_unit / 2};
    }
    const double busy_operation = 1 / (nominal_speed * hertz);
    return {.driver_launch = 8e-6,
            .operation = busy_operation * static_cast<double>(units),
            .item = 0,
            .busy_operation = busy_operation,
            .barrier = 50e-9,
            .items_at_once = units};
}

Devices traits_of(const Topology& topology, const EngineSettings& settings) {
    Devices devices;
    for (const OpenDevice& open : topology) {
        const std::size_t units = std::max<std::size_t>(open.info.compute_units, 1);
        const auto speed = static_cast<double>(units * open.quirks.lanes_per_unit *
                                               (open.clock_mhz > 0 ? open.clock_mhz : 2000));
        devices.push_back({
            .name = open.info.name,
            .context = to_size(device_in(topology, open.context(), {})),
            .has_svm = open.info.has_svm,
            .has_slabs = !open.info.has_svm && settings.scheduling.batching,
            .prefers_pinned = open.quirks.prefers_pinned,
            .svm_is_host_memory = open.info.has_svm && open.quirks.svm_is_host_memory,
            .has_inline_rows = open.quirks.inline_row_bytes > 0,
            .kernel_lanes = settings.queues_per_device.value_or(open.quirks.queues),
            .filling_items = units * open.quirks.items_per_unit,
            // A GPU runs them in waves, and a CPU's threads share them out evenly.
            .saturating_items =
                units * open.quirks.items_per_unit * (open.quirks.shares_host_cores ? 1 : 4),
            .capacity_bytes = capacity_of(open, settings.memory_limit),
            .max_allocation_bytes = open.max_allocation_bytes,
            .nominal_speed = speed,
            .pace = pace_of(open, speed, units),
            .fusing = open.quirks.fusing,
        });
    }
    return devices;
}

/// Fetches into the cache the replicas of a command that is about to be planned.
void prefetch_replicas(const Command& command) {
    for (const Access& access : command.access_span()) {
        if (const Replica* replica = access.buffer->home) {
            prefetch_to_write(replica);
            prefetch_to_write(&replica->hazards);
        }
    }
}

bool is_compound(const Command& command) {
    return std::holds_alternative<GraphRun>(command.action) ||
           std::holds_alternative<Group>(command.action);
}

bool all_have(const Topology& topology, bool Quirks::*quirk) {
    return std::ranges::all_of(topology, [&](const auto& each) { return each.quirks.*quirk; });
}

std::mutex& single_threaded_driver_mutex() {
    return immortal([] { return std::mutex(); });
}

} // namespace

Pipeline::Pipeline(Engine* engine, Topology devices, const EngineSettings& chosen)
    : topology(std::move(devices)), settings(chosen),
      policy(all_have(topology, &Quirks::shares_host_cores)), builder(topology, settings.cache_dir),
      memory(topology, settings.memory_limit, settings.first_slab_bytes),
      move_kernels(builder, !any_single_threaded(topology)), forms(topology, move_kernels),
      scheduler({traits_of(topology, settings), memory, forms, settings.scheduling}),
      timeline(settings.times_commands()
                   ? std::make_unique<Timeline>(settings.trace_file, scheduler.devices(),
                                                scheduler.ledger().lanes())
                   : nullptr),
      executor({topology, memory, move_kernels, scheduler, timeline.get(), alarm, errands_}),
      event_owners(engine), alarm(
                                [this] {
                                    announce_progress();
                                    if (!goals.any_looking()) {
                                        work_arrived.ring();
                                    }
                                },
                                all_have(topology, &Quirks::works_in_waits)),
      sets_alarms_(all_have(topology, &Quirks::calls_back_promptly)),
      mutex_(any_single_threaded(topology) ? single_threaded_driver_mutex() : own_mutex_),
      errands_(std::bind_front(&Pipeline::run_errand, this), policy.may_spin()),
      disposal_(1, 0, [this] { entered = this; }) {
    if (timeline) {
        scheduler.on_retire = [this](const Step& step) { timeline->note_retired(step); };
        scheduler.on_ticket = [this](Ticket ticket, StepId step) {
            timeline->note_ticket(ticket, step);
        };
    }
}

Pipeline::~Pipeline() {
    errands_.join();
    disposal_.join();
    move_kernels.settle();
    builder.background().stop();
}

void Pipeline::take_turn(Planning planning, bool marks_all) noexcept {
    try {
        if (!breakdown_) {
            if (is_stalled_ && planning != Planning::None) {
                executor.poll();
            }
            plan(planning);
            advance(marks_all);
        }
    } catch (...) {
        breakdown_ = std::current_exception();
        executor.finish_queues();
    }
    if (breakdown_) {
        try {
            drain_after_breakdown();
        } catch (const std::bad_alloc&) {
            // The next turn goes on from here.
        }
    }
}

bool Pipeline::would_devices_starve(double opened_at) const {
    const Window& window = scheduler.window();
    // Reading the clock takes a fifth as long as planning a launch.
    constexpr std::size_t tickets_between_clock_reads = 8;
    if (window.seconds() < work_for_idle_devices || scheduler.held_launches() > 0 ||
        (busy_since_ > 0 && window.tickets() % tickets_between_clock_reads != 0)) {
        return false;
    }
    const double busy_for = busy_since_ > 0 ? opened_at - busy_since_ : 0;
    return now() - opened_at > std::max(oldest_window_before_idle_devices, busy_for);
}

bool Pipeline::is_window_ripe(double opened_at) const {
    const Window& window = scheduler.window();
    if (window.tickets() >= most_window_tickets || window.commands() >= most_window_commands ||
        scheduler.has_steps()) {
        return true;
    }
    if (would_devices_starve(opened_at)) {
        return true;
    }
    constexpr std::size_t tickets_between_clock_reads = 128;
    if ((window.tickets() + scheduler.held_launches()) % tickets_between_clock_reads != 0) {
        return false;
    }
    if (scheduler.held_launches() > 0) {
        return now() - opened_at > longest_brief_step;
    }
    const double worth = ripening_per_command * static_cast<double>(window.commands());
    const bool is_awaited = goals.any() && goals.cut_off() == Goals::no_cut_off;
    return now() - opened_at >
           (is_awaited ? oldest_window_beside_a_wait : std::max(youngest_ripe_window, worth));
}

/// Null if the window should close for lack of calls.
inline const Command* Pipeline::next_command(Planning planning) {
    const auto is_cut_off = [&] { return pending.head() >= goals.cut_off(); };
    const auto look = [&] { return pending.look_for_calls() ? pending.peek(0) : nullptr; };
    if (is_cut_off()) {
        return nullptr;
    }
    if (const Command* command = pending.peek(0)) {
        return command;
    }
    // Waiting for more calls pays only if they can be merged, or need no planning.
    const bool is_holding = scheduler.held_launches() > 0;
    if (planning != Planning::WholeBurst || (!settings.scheduling.batching && !is_holding)) {
        return look();
    }
    // A thread that has posted a goal has made its last call for now.
    const auto is_awaited = [&] { return goals.cut_off() != Goals::no_cut_off; };
    const Command* command = nullptr;
    const double deadline =
        now() + std::max(settings.linger, is_holding ? linger_within_repeat : 0);
    while (command == nullptr && !is_cut_off() && now() < deadline) {
        spin_until(between_looks, is_awaited);
        command = look();
    }
    return is_cut_off() ? nullptr : command;
}

void Pipeline::plan(Planning planning) {
    if (planning == Planning::None) {
        return;
    }
    const Ledger& ledger = scheduler.ledger();
    const double opened_at = now();
    pending.look_for_calls();
    is_stalled_ = false;
    for (bool is_ripe = false;; is_ripe = is_window_ripe(opened_at)) {
        const Command* command = is_ripe ? nullptr : next_command(planning);
        if (planning == Planning::QuickCalls && command != nullptr &&
            (scheduler.window().has_obstacles() || is_compound(*command))) {
            break;
        }
        releases.release_buffers(pending.head(), scheduler);
        if (command == nullptr) {
            break;
        }
        if (const Command* later = pending.peek(2)) {
            prefetch_replicas(*later);
        }
        is_stalled_ = ledger.live_tickets() >= most_live_tickets ||
                      ledger.live_steps() >= most_live_steps ||
                      ledger.live_copies() >= most_live_copies || !scheduler.plan(*command);
        if (is_stalled_) {
            break;
        }
        pending.pop();
    }
    pending.announce();
}

void Pipeline::advance(bool marks_all) {
    Ledger& ledger = scheduler.ledger();
    const std::uint64_t retired = ledger.retired_steps();
    // Lanes are chosen better when it is known which have become idle.
    executor.poll();
    if (ledger.live_steps() == 0 && busy_since_ > 0) {
        busy_since_ = 0;
        head_start.note_idle();
    }
    scheduler.close();
    if (busy_since_ == 0 && scheduler.has_steps()) {
        busy_since_ = now();
    }
    executor.take_steps();
    if (goals.watch(pending.head(), is_stalled_, ledger, executor)) {
        scheduler.note_wait();
    }
    if (marks_all || is_stalled_) {
        executor.want_all();
    }
    executor.issue();
    executor.flush();
    if (executor.active_lanes() > 1) {
        head_start.end();
    }

    const Ticket ended = ledger.oldest_ticket().value_or(pending.head());
    releases.release_others(ended);
    if (scheduler.should_forget_failures()) {
        scheduler.forget_failures(event_owners.tickets_in_use(pending));
    }
    may_have_failed_.store(ledger.remembers_failures(), std::memory_order_release);
    if (!ledger.remembers_failures()) {
        good_before_.store(ended, std::memory_order_release);
    }
    const bool has_retired = retired != ledger.retired_steps();
    if (has_retired) {
        renew_exit_handler(After::OwnWork);
    }
    const bool has_reached_goal = goals.settle(ledger);
    const bool has_sent_waiter =
        sets_alarms_ && goals.send_into_driver(pending.head(), ledger, executor);
    publish_outlook(has_reached_goal || has_retired || has_sent_waiter);
}

void Pipeline::publish_outlook(bool has_progress) {
    Outlook next{scheduler.ledger().live_steps() > 0, executor.needs_polling(), is_stalled_};
    next.has_alarm = sets_alarms_ && (next.has_held_steps || is_stalled_ || goals.any()) &&
                     executor.set_alarms(next.has_held_steps || is_stalled_ || goals.any_looking());
    const Outlook last = outlook();
    if (next != last) {
        outlook_ = next;
    }
    // A thread that sleeps for the alarm must hear that it can no longer rely on it.
    const bool has_lost_alarm = last.has_alarm && !next.has_alarm;
    if (has_progress || has_lost_alarm) {
        announce_progress();
    }
    if (is_stalled_ ? has_progress || next != last : next != last && !has_waiters(next)) {
        work_arrived.ring();
    }
}

void Pipeline::announce_progress() {
    ++progress_;
    progress_made.ring();
}

/// The scheduler may have been left half way through a change, so it is not used again.
void Pipeline::drain_after_breakdown() {
    for (pending.look_for_calls(); pending.peek(0) != nullptr; pending.pop()) {
    }
    pending.announce();
    outlook_ = Outlook{};
    may_have_failed_ = true;
    // An errand may still be using memory that a waiting thread is about to free.
    if (!errands_.any_running()) {
        goals.fail_all(breakdown_);
    }
    announce_progress();
    releases.take_arrivals();
}

void Pipeline::run_errand(Errands::Kind kind, const Errands::Job& run,
                          const Errands::Report& report) {
    entered = this;
    run();
    if (!report() || is_abandoned()) {
        return;
    }
    if (kind == Errands::Kind::NativeTask) {
        // This thread has just been in the driver, and will be again for the next task.
        const Lock lock(*this);
        take_turn(Planning::None);
        return;
    }
    if (const Lock lock{*this, std::try_to_lock}) {
        take_turn(Planning::None);
    } else {
        alarm.ring();
    }
}

Pipeline::Lock::Lock(Pipeline& pipeline) : lock_(pipeline.mutex_, std::defer_lock) {
    // The lock is mostly held for microseconds, and being woken takes fifty.
    const double longest_spin = pipeline.policy.may_spin() ? 1e-3 : 20e-6;
    ++pipeline.contenders_;
    if (!spin_until(longest_spin, [&] { return lock_.try_lock(); })) {
        lock_.lock();
    }
    --pipeline.contenders_;
    enter(pipeline);
}

Pipeline::Lock::Lock(Pipeline& pipeline, std::try_to_lock_t /*tag*/)
    : lock_(pipeline.mutex_, std::defer_lock) {
    if (pipeline.contenders_ == 0 && lock_.try_lock()) {
        enter(pipeline);
    }
}

void Pipeline::Lock::enter(Pipeline& pipeline) {
    entered = &pipeline;
    // What is disposed of may hold the driver's objects.
    disposal_thread = &pipeline.mutex_ == &pipeline.own_mutex_ ? &pipeline.disposal_ : nullptr;
}

Pipeline::Lock::~Lock() {
    entered = outer_;
    disposal_thread = outer_disposal_;
}

} // namespace clmulti::detail
