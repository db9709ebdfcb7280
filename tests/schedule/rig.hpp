// A fake machine that carries steps out on host memory, so that tests see their results.
#pragma once

#include <clmulti/error.hpp>

#include "simulation/timed_machine.hpp"

#include <gtest/gtest.h>

#include <random>

namespace clmulti::detail::simulation {

using Bytes = std::vector<std::uint8_t>;

/// The size of most buffers in these tests.
inline constexpr std::size_t unit = 1024;

inline const DeviceTraits roomy_device{.name = "fake device",
                                       .kernel_lanes = 4,
                                       .filling_items = 64 * unit,
                                       .capacity_bytes = 1024 * mib,
                                       .max_allocation_bytes = 1024 * mib};

inline constexpr SchedulerSettings unbatched{.batching = false};

Devices devices_of(std::size_t count, std::size_t capacity_bytes = roomy_device.capacity_bytes);

/// What the fake kernel does: `y[i] = y[i] * factor + x[i] + 1`, where a null `x` adds nothing.
void fake_kernel(const std::uint8_t* x, std::span<std::uint8_t> y, Word factor);

inline FailurePtr new_failure() {
    return make_failure(std::make_exception_ptr(Error("burnt toast")));
}

Command on(std::size_t device, Command command);
Command write_of(const Slice& to, const Bytes& values);
Command read_of(const Slice& from, Bytes& values);
Command fill_of(const Slice& to, std::uint8_t value);
Command copy_of(const Slice& from, const Slice& to);
/// Unless it only reads, the task does what the fake kernel does with a factor of 5.
Command host_task_of(const Slice& slice, Mode mode = Mode::ReadWrite);
Command native_task_of(const Slice& slice);
Command group_of(std::vector<Command> commands);
std::shared_ptr<GraphState> graph_of(const Devices& devices, std::vector<Command> commands,
                                     std::vector<ParamSite> sites = {});

/// A move, or one launch of the fake kernel.
struct Operation : Move {
    std::optional<Word> factor{};
};

/// What a step does to memory, unless it is a task.
std::vector<Operation> operations_of(const Step& step);

using Counts = std::vector<std::uint64_t>;

/// Runs the commands `rounds` times, and gives each device's launches in the last round.
Counts run_rounds(TimedMachine& machine, std::span<const Command> commands, int rounds);

/// Ready steps end in a seeded random order, unless the test ends them itself.
class Rig final : public FakeMachine {
public:
    explicit Rig(const Devices& devices = devices_of(1), const SchedulerSettings& settings = {},
                 unsigned seed = 1);

    Ticket launch(const Slice& x, const Slice& y, Word factor = 3) {
        return submit(launch_of(kernel, x, y, factor));
    }
    /// A buffer of `value`s, with no step left in flight.
    BufferState& filled(std::uint8_t value, std::size_t bytes = unit);
    std::shared_ptr<GraphState> record(std::vector<Command> commands,
                                       std::vector<ParamSite> sites = {}) const {
        return graph_of(scheduler.devices(), std::move(commands), std::move(sites));
    }
    Ticket run(const std::shared_ptr<GraphState>& graph, std::vector<Word> values = {});

    // These close the window.

    /// Finishes all work. Empty if the read fails.
    Bytes read(const Slice& slice);
    /// Throws once it has retired.
    Step& step(Ticket ticket);
    bool is_done(Ticket ticket);
    FailurePtr failure_of(Ticket ticket);
    /// Whether lanes and waits make the one end before the other starts.
    bool is_before(Ticket earlier, Ticket later);
    /// Describes two unfinished steps that conflict in memory and are not ordered; empty if none.
    std::string unordered_conflict();
    /// Ends the ticket's step, after all that it waits for, as a driver reports a failure.
    FailurePtr fail(Ticket ticket);

    /// Carries out a ready step, unless it has failed, and ends it.
    void complete(Step& step);
    const Stats& stats() const { return scheduler.stats(); }

    FakeKernel& kernel;

private:
    /// For each unfinished step, which of those listed before it are sure to end before it starts.
    using Order = std::vector<std::vector<bool>>;

    void end_one(std::span<Step* const> ready_steps) override;
    Order order() const;
    std::size_t index_of(StepId step) const;

    std::mt19937 random_;
};

} // namespace clmulti::detail::simulation
