// The steps being planned, sorted into levels so that independent commands can share one.
#pragma once

#include "schedule/model/buffer_state.hpp"
#include "schedule/order/ledger.hpp"

namespace clmulti::detail {

/// An access, once it is known which replica serves it.
struct Touch {
    Replica* replica = nullptr;
    ByteRange range;
    Mode mode = Mode::Read;
    std::uint16_t parameter = no_parameter;
    /// The host may use these bytes itself, though they are a device's.
    bool by_host = false;
    /// As Access::stripes.
    Stripes stripes{};
};

/// A command's level is one above that of the deepest open step it needs. Steps of one level are
/// independent, so the command may join any of them.
///
/// To add a command: gather(), then open() a step or use find_sharable(), then commit().
class Window {
public:
    explicit Window(Ledger& ledger) : ledger_(ledger) {}

    /// Finds what conflicts with the touches.
    void gather(std::span<const Touch> touches);
    /// Adds to what was gathered.
    void need(Need need);

    bool has_needs() const { return !needs_.empty(); }
    std::uint32_t level() const { return level_; }
    /// Something has failed, or a task or an outside event is under way that yet may.
    bool may_meet_failure() const { return has_failure_or_task() || find(gate_) != nullptr; }
    /// The failure of data that the gathered command would read. It must then have its own step.
    const FailurePtr& spoiled_by() const { return spoiled_by_; }
    /// The parameter that orders it after an unfinished launch, or no_parameter.
    std::uint16_t waiting_parameter() const { return waiting_parameter_; }

    /// The newest open step that the gathered command may join and that `suits` it, or null.
    template <class Predicate> Step* find_sharable(const Predicate& suits) const {
        if (level_ >= sharable_.size() || spoiled_by_) {
            return nullptr;
        }
        const auto& steps = sharable_[level_];
        for (std::size_t i = steps.size(); i-- > 0;) {
            if (steps[i]->task == task_ && suits(*steps[i])) {
                return steps[i];
            }
        }
        return nullptr;
    }
    /// The newest step, if the gathered command needs it and nothing that it does not need itself.
    /// The command may then run at its end, by extend().
    Step* sole_predecessor() const;
    void extend(Step& step, std::span<const Touch> touches);
    /// Whether this window has extended a step.
    bool has_chain() const { return has_chain_; }

    Step& open(Route route, DeviceIndex device, std::shared_ptr<Work> work);
    void share(Step& step);
    /// Gives the step the gathered needs, and makes later commands see its touches.
    void commit(Step& step, std::span<const Touch> touches);
    void record(StepId step, bool is_launch, std::span<const Touch> touches);

    /// A step that ends with all of `steps` and fails with any.
    Step& join(std::span<const StepId> steps);
    /// Every step opened from now on needs this one.
    StepId exchange_gate(StepId gate) { return std::exchange(gate_, gate); }

    /// An open or live step.
    Step* find(StepId id) const;

    /// The next ticket in order ends with `step`, which is open or None.
    void end_ticket(StepId step) { step_of_ticket_.push_back(step); }
    std::size_t tickets() const { return step_of_ticket_.size(); }
    /// Not counting joins, and counting each link of a chain.
    std::size_t working_steps() const { return working_steps_; }
    bool empty() const { return steps_.empty() && step_of_ticket_.empty(); }
    /// The ticket after all that have been closed.
    Ticket first_ticket() const { return first_ticket_; }

    /// Calls `visit(const Uses&)` for every part of every replica that has been written.
    template <class Visit> void for_each_use(const Visit& visit) const {
        for (const Replica& replica : written_) {
            replica.hazards.for_each(replica.extent, {}, visit);
        }
    }

    /// Leaves the window empty. The result must be admitted.
    ClosedWindow close();
    /// The same for steps that will not be admitted, whose ids are used again.
    ClosedWindow take_back();

private:
    void gather(const Uses& uses, const Touch& touch, bool carries_data);
    bool has_failure_or_task() const {
        return ledger_.has_failures() || latest_task_ >= ledger_.oldest_id();
    }
    void follow_task_of(StepId step);

    Ledger& ledger_;
    boost::intrusive::list<Replica,
                           boost::intrusive::member_hook<Replica, AgeHook, &Replica::written>,
                           boost::intrusive::constant_time_size<false>>
        written_;
    /// By id, from the ledger's next one.
    std::vector<std::unique_ptr<Step>> steps_;
    /// By level.
    std::vector<boost::container::small_vector<Step*, 4>> sharable_;
    std::vector<StepId> step_of_ticket_;
    Ticket first_ticket_{};
    std::size_t working_steps_ = 0;
    bool has_chain_ = false;
    StepId gate_ = StepId::None;
    StepId latest_task_ = StepId::None;

    struct RecentNeed {
        StepId of = StepId::None;
        StepId step = StepId::None;
        bool data = false;
    };
    /// The members of a batch repeat each other's needs. This filter stops most repeats, and the
    /// ledger merges the rest.
    std::array<RecentNeed, 256> recent_needs_{};

    std::vector<Need> needs_;
    std::uint32_t level_ = 0;
    std::uint16_t waiting_parameter_ = no_parameter;
    FailurePtr spoiled_by_;
    StepId task_ = StepId::None;
};

inline std::shared_ptr<Work> make_work(decltype(Work::what) what) {
    return std::make_shared<Work>(Work{std::move(what)});
}

} // namespace clmulti::detail
