// A thread that waits for work.
#pragma once

#include "engine/pipeline.hpp"

namespace clmulti::detail {

/// Its goal is posted for as long as it lives. Pipeline says who wakes it.
class Waiter {
public:
    enum class Purpose : std::uint8_t {
        /// For as long as it takes to reach the goal.
        Waiting,
        /// Until a deadline, or for an earlier stage.
        Watching,
        /// The same, and it will not throw the goal's failure.
        Asking,
    };

    /// Without a ticket, the goal is all calls made so far.
    Waiter(Pipeline& pipeline, std::optional<Ticket> ticket, Purpose purpose = Purpose::Waiting);
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;
    ~Waiter();

    /// Takes turns and pauses until the goal has come as far as `stage`, or the time is up.
    void await(Goal::Stage stage, double longest_seconds = std::numeric_limits<double>::infinity());
    /// One pause, for a thread that looks for something else between turns of its own.
    void pause(std::uint64_t progress_seen, bool trusts_alarm);

    bool is_reached() const { return goal_.stage == Goal::Stage::Reached; }
    void throw_failure() const;

private:
    Pipeline& pipeline_;
    Goal goal_;
    /// When it began to wait, or last saw a step end that others were held for.
    double since_ = now();
};

} // namespace clmulti::detail
