// The thread that moves work along when nobody waits for it.
#pragma once

#include "engine/pipeline.hpp"

namespace clmulti::detail {

/// Pipeline says when it takes a turn and who wakes it, and PollingPolicy how long it rests.
class Dispatcher {
public:
    explicit Dispatcher(Pipeline& pipeline) : pipeline_(pipeline), thread_([this] { run(); }) {}
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;
    ~Dispatcher();

private:
    void run();
    PollingPolicy::DispatcherView look_around(double time);
    bool has_calls_to_plan() const;
    void plan_calls();
    bool is_alarm_unanswered() const;
    bool try_turn(Pipeline::Planning planning, bool marks_all);
    void rest(const PollingPolicy::DispatcherView& view);

    Pipeline& pipeline_;
    /// What it saw when it last looked around, and when those last changed.
    Ticket tail_{};
    std::uint64_t progress_ = 0;
    double called_at_ = 0;
    double changed_at_ = 0;
    double polled_at_ = 0;
    /// The end of the calls that it last planned.
    Ticket planned_to_{};
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

} // namespace clmulti::detail
