// Starting steps, on lanes and on the host.
#include "execute/clock.hpp"
#include "execute/copy/copies.hpp"
#include "execute/executor.hpp"
#include "execute/launch/launches.hpp"

#include <boost/range/adaptor/reversed.hpp>

namespace clmulti::detail {
namespace {

/// Waking a thread would take longer than such a copy does.
constexpr std::size_t largest_move_in_a_turn = 256 * kib;

std::vector<cl_event> handles_of(std::span<const cl::Event> events) {
    std::vector<cl_event> handles(events.size());
    std::ranges::transform(events, handles.begin(), [](const cl::Event& each) { return each(); });
    return handles;
}

bool enter_variants(const Step& step, const OpenDevice& device, const SlabSpace& slabs,
                    const void* queue, Held& held) {
    VariantGuard& guard = VariantGuard::of_this_process();
    if (std::holds_alternative<NativeWork>(*step.work)) {
        guard.forget_variants();
    }
    const Launches* launches = step.launches();
    return launches == nullptr ||
           held.memory.emplace_back(guard.enter(shapes_of(*launches, device, slabs), queue)) !=
               nullptr;
}

/// The task's own commands have no events of ours, so a marker stands in for them.
void run_native_task(const Enqueuer& to, const NativeWork& work, bool is_timed) {
    const auto add_marker = [&] {
        if (cl_event* event = to.event()) {
            to.held().is_unwatched = true;
            check(clEnqueueMarkerWithWaitList(to.queue(), 0, nullptr, event),
                  "clEnqueueMarkerWithWaitList");
            to.held().is_unwatched = false;
        }
    };
    if (is_timed) {
        add_marker();
    }
    try {
        work.call->task(to.queue(), work.arguments);
    } catch (...) {
        add_marker();
        throw;
    }
    add_marker();
}

} // namespace

Executor::Executor(Parts parts)
    : parts_(parts), ledger_(parts_.scheduler.ledger()),
      slab_turns_(parts_.scheduler.devices(), ledger_), beacons_(parts_.topology, parts_.memory),
      bulk_(parts_.topology, parts_.memory, parts_.kernels, beacons_),
      lanes_(ledger_.lanes().size()) {}

void Executor::want(Step& step) {
    step.wanted = true;
    if (step.route == Route::Nowhere) {
        want_waits(step);
    } else if (step.issued && !step.ended && step.lane != LaneIndex::None) {
        lane_of(step).queue.mark(step);
    }
}

void Executor::want_waits(const Step& step) {
    for (const Need& wait : step.waits) {
        if (Step* earlier = ledger_.find(wait.step)) {
            want(*earlier);
        }
    }
}

void Executor::mark_all() {
    if (std::exchange(has_marked_all_, true)) {
        return;
    }
    enum class Behind : std::uint8_t { Nothing, FreeNativeTasks, OtherSteps };
    std::vector<Behind> behind(held_.empty() ? 0 : lanes_.size());
    for (Step* step : boost::adaptors::reverse(held_)) {
        if (step->lane != LaneIndex::None) {
            Behind& own = behind[number(step->lane)];
            step->wanted |= own == Behind::Nothing;
            const bool is_free =
                step->waits.empty() && std::holds_alternative<NativeWork>(*step->work);
            own = std::max(own, is_free ? Behind::FreeNativeTasks : Behind::OtherSteps);
        }
    }
    for (LaneState* lane : active_) {
        // Such tasks wait only for their turn, so the last one's mark will soon do for all.
        if (behind.empty() ||
            behind[static_cast<std::size_t>(lane - lanes_.data())] != Behind::FreeNativeTasks) {
            lane->queue.mark_last();
        }
    }
}

void Executor::take_steps() {
    for (Step* step : parts_.scheduler.take_steps()) {
        held_.push_back(step);
        has_marked_all_ = false;
        // The host must see these end: to start the step, or to time its device from then on. Known
        // in time, a mark goes right behind the step instead of behind its whole lane.
        for (const Need& wait : step->waits) {
            Step* earlier = ledger_.find(wait.step);
            if (earlier != nullptr && earlier->lane != step->lane &&
                earlier->lane != LaneIndex::None &&
                (step->lane == LaneIndex::None || earlier->device != step->device ||
                 parts_.topology[earlier->device].quirks.events_wait_for_all)) {
                want(*earlier);
            }
        }
    }
}

void Executor::issue() {
    pass_began_at_ = tried_ < held_.size() ? now() : 0;
    while (tried_ < held_.size()) {
        if (tried_ == 0) {
            ++pass_;
            retry_each_poll_ = false;
        }
        const auto untried =
            held_.begin() + static_cast<std::ptrdiff_t>(std::exchange(tried_, held_.size()));
        held_.erase(
            std::remove_if(untried, held_.end(), [&](Step* step) { return try_start(*step); }),
            held_.end());
        tried_ = std::min(tried_, held_.size());
        poll_errands(pass_began_at_);
    }
    // Only now, so that a mark goes behind the steps that have just started.
    if (std::exchange(is_asked_for_all_, false) || retry_each_poll_) {
        mark_all();
    }
}

void Executor::flush() {
    for (LaneState* lane : active_) {
        lane->queue.flush();
    }
}

bool Executor::try_start(Step& step) {
    if (step.lane != LaneIndex::None) {
        LaneState& lane = lane_of(step);
        if (lane.blocked_in_pass != pass_ && try_start_on_lane(step)) {
            return true;
        }
        lane.blocked_in_pass = pass_;
        return false;
    }
    if (step.unretired_needs > 0 || (!step.failure && !has_slabs_on_host(step))) {
        return false;
    }
    step.issued = true;
    if (step.failure) {
        retry_held();
        parts_.scheduler.end(step, {});
    } else if (step.route == Route::Outside) {
        outside_.push_back(&step);
        if (std::ranges::any_of(parts_.topology,
                                [](const auto& each) { return !each.quirks.polls_show_hangs; })) {
            watch_for_hang(std::get<Gate>(*step.work).event.get());
        }
    } else {
        start_on_host(step);
    }
    return true;
}

bool Executor::would_block_queues(const Step& step) const {
    return (step.route == Route::UploadLane || step.route == Route::DownloadLane) &&
           parts_.topology[step.device].quirks.waiting_copies_block;
}

/// Whether it has been enqueued, with no failure so far, in the device's context.
bool Executor::is_in_a_queue_of(const Step& earlier, DeviceIndex device) const {
    return earlier.lane != LaneIndex::None && earlier.issued && !earlier.failure &&
           !earlier.own_failure &&
           parts_.topology[earlier.device].context() == parts_.topology[device].context();
}

/// Finds the events that the step's queue must wait for. False if that would not be enough, or
/// would make it wait for unrelated work too.
bool Executor::collect_events(const Step& step, std::vector<cl::Event>& events) {
    for (const Need& wait : step.waits) {
        Step* earlier = ledger_.find(wait.step);
        if (earlier == nullptr) {
            continue;
        }
        const bool is_beside = earlier->lane != step.lane;
        const bool is_for_the_host =
            is_beside && (would_block_queues(step) || would_block_queues(*earlier) ||
                          parts_.topology[step.device].quirks.events_wait_for_all);
        if (wait.on_host || is_for_the_host || !is_in_a_queue_of(*earlier, step.device)) {
            want(*earlier);
            return false;
        }
        if (is_beside && !earlier->ended && !lane_of(step).queue.has_waited_for(*earlier) &&
            events.emplace_back(lane_of(*earlier).queue.event_after(*earlier))() == nullptr) {
            return false;
        }
    }
    return true;
}

/// Takes the step's turn at its slabs, and does the same for the steps whose turns come first.
bool Executor::collect_slab_events(Step& step, std::vector<cl::Event>& events) {
    if (Step* task = slab_turns_.task_before(step)) {
        want(*task);
        return false;
    }
    if (!slab_turns_.take(step)) {
        return true;
    }
    events.clear();
    return collect_events(step, events);
}

/// Takes the turn of a step that has no queue, and says whether that turn has come.
bool Executor::has_slabs_on_host(Step& step) {
    slab_turns_.take(step);
    want_waits(step);
    return std::ranges::none_of(step.waits,
                                [&](const Need& wait) { return ledger_.find(wait.step); });
}

/// Where the device's memory is the host's, a small move that has nothing to wait for is made at
/// once. That takes less time than giving it to the driver.
bool Executor::try_move_in_place(Step& step, const LaneState& lane) {
    const auto* moves = std::get_if<Moves>(step.work.get());
    const auto is_hosts = [&](const Place& place) {
        return place.is_host() || (place.kind == MemoryKind::Svm &&
                                   parts_.topology[place.device].quirks.svm_is_host_memory);
    };
    if (moves == nullptr || moves->bytes > largest_move_in_a_turn || step.failure ||
        step.unretired_needs > 0 || !lane.queue.empty() || parts_.timeline != nullptr ||
        !std::ranges::all_of(moves->moves, [&](const Move& move) {
            return is_hosts(move.from) && is_hosts(move.to);
        })) {
        return false;
    }
    std::ranges::for_each(moves->moves, move_on_host);
    step.issued = true;
    retry_held();
    parts_.scheduler.end(step, {pass_began_at_});
    return true;
}

/// Does all that must precede the step's own commands. False if it must be held.
bool Executor::clear_the_way(Step& step, LaneState& lane, Held& held) {
    const OpenDevice& device = parts_.topology[step.device];
    if (std::function<void()> compile =
            compile_needed(step, device, parts_.memory.slabs(), parts_.kernels)) {
        lane.is_compiling = true;
        start_errand(step, Errands::Kind::Compile, std::move(compile));
        return false;
    }
    std::vector<cl::Event> events;
    if (!collect_events(step, events) || !collect_slab_events(step, events)) {
        return false;
    }
    if (device.quirks.mixes_up_variants &&
        !enter_variants(step, device, parts_.memory.slabs(), &lane, held)) {
        // The launch in its way may be another runtime's.
        retry_each_poll_ = true;
        return false;
    }
    try {
        if (!lane.queue.is_open()) {
            // Times come from events, so with profiling each command has one.
            const bool profiling = parts_.timeline != nullptr;
            lane.queue.open(create_queue(device, profiling),
                            profiling ? std::nullopt : beacons_.make(step.device), device.quirks);
            lane.first_failure.reset();
        }
        lane.queue.wait_for(handles_of(events));
        for (std::size_t i = 0; !events.empty() && i < step.waits.size(); ++i) {
            if (const Step* earlier = ledger_.find(step.waits[i].step)) {
                lane.queue.note_waited_for(*earlier);
            }
        }
    } catch (const Error& error) {
        ledger_.fail(step, failure_of(describe(*step.work), step.device, error));
    }
    return true;
}

bool Executor::try_start_on_lane(Step& step) {
    LaneState& lane = lane_of(step);
    LaneQueue& queue = lane.queue;
    std::erase_if(lane.failed, [&](StepId id) { return ledger_.find(id) == nullptr; });
    if (lane.is_compiling || !lane.failed.empty()) {
        return false;
    }
    if (try_move_in_place(step, lane)) {
        return true;
    }
    if (!queue.takes_steps(parts_.topology[step.device].quirks.queue_depth)) {
        return false;
    }
    if (would_block_queues(step) && !queue.empty()) {
        queue.mark_last();
        return false;
    }
    Held held;
    if (!step.failure && !clear_the_way(step, lane, held)) {
        return false;
    }
    // A failed step enqueues nothing, so it passes on the order of its needs by waiting here.
    if (step.failure && step.unretired_needs > 0) {
        want_waits(step);
        return false;
    }
    step.issued = true;
    parts_.scheduler.note_started(step, pass_began_at_);
    if (step.failure && queue.empty()) {
        retry_held();
        parts_.scheduler.end(step, {now()});
        return true;
    }
    if (!std::exchange(lane.active, true)) {
        active_.push_back(&lane);
    }
    enqueue(step, queue, std::move(held));
    return true;
}

void Executor::enqueue(Step& step, LaneQueue& queue, Held held) {
    IssuedStep& issued = queue.begin_step(step);
    const bool profiling = parts_.timeline != nullptr;
    issued.held = std::move(held);
    issued.enqueued_at = profiling ? now() : 0;
    const Enqueuer to(parts_.topology[step.device], step.device, parts_.memory, queue.queue(),
                      issued.held, queue.has_events(), &queue.scratch());
    const auto* native = std::get_if<NativeWork>(step.work.get());
    if (native != nullptr && !step.failure) {
        // The step is ended in poll_errands().
        start_errand(step, Errands::Kind::NativeTask,
                     [to, native, profiling] { run_native_task(to, *native, profiling); });
        return;
    }
    try {
        if (step.failure) {
            // It only keeps its place in the lane.
        } else if (const auto* moves = std::get_if<Moves>(step.work.get())) {
            enqueue_moves(to, parts_.kernels, *moves);
        } else {
            enqueue_launches(to, parts_.kernels, std::get<Launches>(*step.work), step.repeats);
        }
    } catch (const Error& error) {
        ledger_.fail(step, failure_of(describe(*step.work), step.device, error));
    }
    queue.end_step();
}

void Executor::start_errand(Step& step, Errands::Kind kind, std::function<void()> job) {
    // All but a host task enter the driver, which may take one thread only.
    parts_.errands.start(step, kind, std::move(job),
                         kind != Errands::Kind::HostTask && any_single_threaded(parts_.topology));
}

void Executor::start_on_host(Step& step) {
    if (const auto* task = std::get_if<HostWork>(step.work.get())) {
        start_errand(step, Errands::Kind::HostTask, [task] {
            // The task goes as soon as it has run, unless it is a graph's. Two runs of a graph may
            // be here at once, so each takes a copy.
            HostCall& call = *task->call;
            (call.is_recorded ? call.task : std::exchange(call.task, nullptr))(task->arguments);
        });
        return;
    }
    const auto job = [this, &work = *step.work] { run_moves(work); };
    if (step.device == the_host && std::get<Moves>(*step.work).bytes <= largest_move_in_a_turn) {
        parts_.errands.start(step, Errands::Kind::Copy, job, true);
    } else {
        start_errand(step, Errands::Kind::Copy, job);
    }
}

void Executor::run_moves(const Work& work) {
    for (const Move& move : std::get<Moves>(work).moves) {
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

std::optional<cl::Event> Executor::event_after(const Step* step, DeviceIndex device) {
    Needs waits;
    if (step != nullptr) {
        waits = step->route == Route::Nowhere ? step->waits : Needs{{step->id}};
    }
    std::vector<cl::Event> events;
    for (const Need& wait : waits) {
        const Step* earlier = ledger_.find(wait.step);
        if (earlier != nullptr &&
            (wait.on_host || !is_in_a_queue_of(*earlier, device) || would_block_queues(*earlier) ||
             (!earlier->ended &&
              events.emplace_back(lane_of(*earlier).queue.event_after(*earlier))() == nullptr))) {
            return std::nullopt;
        }
    }
    const auto idle = std::ranges::find_if(followers_, [&](const Follower& each) {
        return each.device == device && pending_status(each.marker()) == CL_COMPLETE;
    });
    const OpenDevice& open = parts_.topology[device];
    const cl::CommandQueue queue =
        idle != followers_.end() ? idle->queue : create_queue(open, false);
    cl::Event marker = flushed_marker(queue(), handles_of(events));
    (idle != followers_.end() ? *idle : followers_.emplace_back()) = {device, queue, marker};
    return marker;
}

} // namespace clmulti::detail
