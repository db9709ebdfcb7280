// The steps being planned, sorted into levels so that commands can share one.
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

/// What a command must follow. It holds until the window next changes.
struct Dependencies {
    SmallVector<Need, 6> needs;
    /// One above the level of the deepest open step among them.
    std::uint32_t level = 0;
    /// That step, if no other is as deep. The command could then run at its end, at this depth.
    Step* deepest = nullptr;
    std::uint32_t depth = 0;
    /// As in Step.
    Obstacles behind;
    bool follows_launch = false;
    /// The step would only move data between replicas, so it waits for the gate but does not fail
    /// with it.
    bool is_upkeep = false;
    /// The failure of data that the command would read. It must then have a step of its own.
    FailurePtr spoiled_by;
};

/// Holds the steps that have been planned and not yet admitted, which are *open*: commands may
/// still join them. A step's *level* is one above that of the deepest open step that it needs. So
/// the steps of one level are independent, and a command of that level may join any of them.
///
/// To add a command: find its dependencies, open() a step or pick an open one, and commit().
class Window {
public:
    explicit Window(Ledger& ledger) : ledger_(ledger) {}

    Dependencies dependencies_of(std::span<const Touch> touches);
    void add(Dependencies& dependencies, Need need, std::uint32_t depth = 0) const;

    /// Something has failed, or a task or an outside event is under way that yet may.
    bool may_meet_failure() const { return has_failure_or_task() || find(gate_) != nullptr; }

    /// A task or a slow step may be unfinished.
    bool has_obstacles() const { return latest_obstacle_ >= ledger_.oldest_id(); }

    /// Whether the command could join the open step without either coming to wait for a task, or to
    /// fail with one, that it does not need.
    bool shares_fate(const Step& step, const Dependencies& dependencies) const {
        return step.behind.task == dependencies.behind.task &&
               (step.behind.task == StepId::None || has_same_needs(step, dependencies));
    }

    /// The newest open step of the command's level that has been shared and `suits` it, or null.
    template <class Predicate>
    Step* find_shared(const Dependencies& dependencies, const Predicate& suits) const {
        if (dependencies.level >= shared_.size() || dependencies.spoiled_by) {
            return nullptr;
        }
        const auto& steps = shared_[dependencies.level];
        // A graph's window may have any number of them.
        constexpr std::size_t most_tried = 256;
        const std::size_t oldest = steps.size() - std::min(steps.size(), most_tried);
        for (std::size_t i = steps.size(); i-- > oldest;) {
            if (suits(*steps[i]) && shares_fate(*steps[i], dependencies)) {
                return steps[i];
            }
        }
        return nullptr;
    }

    Step& open(Route route, DeviceIndex device, std::shared_ptr<Work> work,
               const Dependencies& dependencies);
    /// Lets find_shared() find the step.
    void share(Step& step);
    /// The step may take long, so what follows it should share no step with what does not.
    void note_slow(Step& step);
    /// Gives the step the command's needs, and makes later commands see its touches.
    void commit(Step& step, const Dependencies& dependencies, std::span<const Touch> touches = {},
                std::uint32_t depth = 0);
    /// Opens and commits a step for one command.
    Step& add_step(Route route, DeviceIndex device, std::shared_ptr<Work> work,
                   const Dependencies& dependencies, std::span<const Touch> touches = {});
    /// A step that ends with all of `steps` and fails with any.
    Step& join(std::span<const StepId> steps);
    /// Every step opened from now on needs this one, until it has succeeded or its failure has been
    /// thrown.
    void set_gate(StepId gate) { gate_ = gate; }
    /// That step, or None once it is no longer needed.
    StepId gate() { return gate_ == StepId::None ? gate_ : gate_if_needed(); }

    /// Later commands will see the touches as the step's. They are written into the hazard maps
    /// only when such a command comes, and then only if the step still matters. The step must need
    /// the results of last_deferred(), if there is one.
    void defer(StepId step, std::shared_ptr<const std::vector<Touch>> touches);
    /// None if a command has been planned since.
    StepId last_deferred() const {
        return deferred_.empty() ? StepId::None : deferred_.back().step;
    }
    /// As dependencies_of(), but it leaves deferred touches where they are, and follows them all.
    /// Nothing may have failed.
    Dependencies dependencies_behind_deferred(std::span<const Touch> touches);

    /// An open or live step.
    Step* find(StepId id) const;
    /// Calls `visit(const Uses&)` for every part of every replica that has been written.
    template <class Visit> void for_each_use(const Visit& visit) {
        record_deferred();
        for (const Replica& replica : written_) {
            replica.hazards.for_each(replica.extent, {}, visit);
        }
    }

    /// The next ticket in order ends with `step`, which is open or None.
    void end_ticket(StepId step) { step_of_ticket_.push_back(step); }
    std::size_t tickets() const { return step_of_ticket_.size(); }
    /// About how many commands its steps will give the driver.
    std::size_t commands() const { return commands_; }
    void count_command() { ++commands_; }
    /// About how long its launches will take the device, as far as that is known.
    double seconds() const { return seconds_; }
    void count_seconds(double seconds) { seconds_ += seconds; }
    bool empty() const { return steps_.empty() && step_of_ticket_.empty(); }
    /// The ticket after all that have been closed.
    Ticket first_ticket() const { return first_ticket_; }

    /// Leaves the window empty. The result must be admitted before it is used again.
    ClosedWindow close();

private:
    Dependencies recorded_dependencies_of(std::span<const Touch> touches) const;
    void add_conflicts(Dependencies& dependencies, const Uses& uses, const Touch& touch,
                       bool carries_data) const;
    bool has_same_needs(const Step& step, const Dependencies& dependencies) const;
    void add_obstacles(Obstacles& obstacles, StepId step) const;
    bool has_outdated_obstacle(const Step& step) const;
    void pass_on_obstacles(const Step& earlier, Obstacles& obstacles) const;
    void renew_obstacles(Step& step) const;
    void record(Stamp stamp, bool is_launch, std::span<const Touch> touches);
    void record_deferred();
    StepId gate_if_needed();
    bool has_failure_or_task() const {
        return ledger_.has_failures() || latest_task_ >= ledger_.oldest_id();
    }

    Ledger& ledger_;
    boost::intrusive::list<Replica,
                           boost::intrusive::member_hook<Replica, AgeHook, &Replica::written>,
                           boost::intrusive::constant_time_size<false>>
        written_;
    /// By id, from the ledger's next one.
    std::vector<std::unique_ptr<Step>> steps_;
    /// By level.
    std::vector<SmallVector<Step*, 4>> shared_;
    std::vector<StepId> step_of_ticket_;
    Ticket first_ticket_{};
    std::size_t commands_ = 0;
    double seconds_ = 0;
    StepId gate_ = StepId::None;
    StepId latest_task_ = StepId::None;
    /// The latest step that is a task or slow.
    StepId latest_obstacle_ = StepId::None;
    /// No hazard map names a later step.
    StepId latest_recorded_ = StepId::None;

    struct Deferred {
        StepId step = StepId::None;
        std::shared_ptr<const std::vector<Touch>> touches;
    };
    /// Each needs the one before.
    std::vector<Deferred> deferred_;

    struct RecentNeed {
        StepId of = StepId::None;
        StepId step = StepId::None;
        bool data = false;
    };
    /// The members of a step repeat each other's needs. This filter stops most repeats, and the
    /// ledger merges the rest.
    std::array<RecentNeed, 256> recent_needs_{};
};

inline std::shared_ptr<Work> make_work(Work work) {
    return std::make_shared<Work>(std::move(work));
}

} // namespace clmulti::detail
