// Plans a run of live launches that has been seen before as one run of a graph.
#pragma once

#include "schedule/replay/graph_planner.hpp"
#include "schedule/replay/repeats.hpp"

namespace clmulti::detail {

/// Launches that match the beginning of a Repeat are *held*: compared, and not planned. Once all of
/// it has come, its steps are added as they were planned and merged the first time. If something
/// else comes, or the window must close, the held launches are planned one by one after all.
///
/// That never has to wait, because launches are held only if all their data is on the device. A
/// repeat starts and fails as one, so none is begun while a task or a slow step is unfinished, or
/// a failure is remembered.
class Replayer {
public:
    Replayer(const PlanningContext& context, Planner& planner, Placement& placement,
             GraphPlanner& graphs, Stats& stats)
        : planner_(planner), placement_(placement), graphs_(graphs), stats_(stats),
          repeats_(context.devices) {}

    /// Takes the next command. False if the caller must plan it, and then call note_planned().
    bool hold(const Command& command);
    void note_planned(const Command& command) { repeats_.note(command); }
    std::size_t held() const { return held_; }
    /// The held launches are a whole run, whatever comes next.
    bool is_complete() const { return held_ == followed().size() && !followed().ends_at_wait; }
    /// Puts the held launches into the window, with their tickets.
    void let_go();

    /// A step has been handed to the driver, or none is left in flight.
    void note_started(const Step& step, double now);
    void note_idle() { backlog_ = busy_until_ = 0; }
    void note_wait() { repeats_.note_wait(); }
    void forget(const BufferState& buffer);

private:
    Repeat& followed() const { return *(*candidates_)[candidate_]; }
    bool begin(const Command& command);
    template <class Predicate> bool follow_another(const Predicate& suits);
    void replay();
    void plan_one_by_one();

    Planner& planner_;
    Placement& placement_;
    GraphPlanner& graphs_;
    Stats& stats_;
    Repeats repeats_;

    /// While launches are held: the repeats that begin as they do, and which one holds them.
    const Repeats::Known* candidates_ = nullptr;
    std::size_t candidate_ = 0;
    std::size_t held_ = 0;
    DeviceIndex device_ = the_host;
    StepId last_replay_ = StepId::None;
    /// By the estimates: when the devices will have done all that they have been given, and how far
    /// off that was at the last start.
    double busy_until_ = 0;
    double backlog_ = 0;
};

} // namespace clmulti::detail
