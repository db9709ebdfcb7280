// The unit of execution: a launch or a batch, copies, or a task, with what it must wait for.
#pragma once

#include "schedule/model/failure.hpp"
#include "schedule/model/ids.hpp"
#include "schedule/model/launches.hpp"

namespace clmulti::detail {

struct Move {
    Place from;
    Place to;
    std::size_t bytes = 0;
    /// For a fill, the size of the pattern at `from`; 0 for a copy.
    std::size_t period = 0;
};

/// One copy or fill, or several small independent ones.
struct Moves {
    std::vector<Move> moves{};
    std::size_t bytes = 0;
    std::vector<std::shared_ptr<void>> keep{};
    /// It completes a copy from another device.
    bool between_devices = false;
    /// As in Dependencies.
    bool is_upkeep = false;
};

struct HostWork {
    std::shared_ptr<HostCall> call;
    std::vector<std::span<std::byte>> arguments;
};

struct NativeWork {
    std::shared_ptr<NativeCall> call;
    std::vector<NativeBuffer> arguments;
};

/// No work: it ends with the steps it needs, and holds `keep` until then.
struct Join {
    std::shared_ptr<void> keep{};
    /// Its needs are the parts of one call, rather than earlier calls.
    bool spans_needs = false;
};

using Work = std::variant<Join, Launches, Moves, HostWork, NativeWork, Gate>;

/// "launch of 'axpy'", for messages.
std::string describe(const Work& work);

enum class Route : std::uint8_t {
    Nowhere,
    KernelLane,
    UploadLane,
    DownloadLane,
    HostThread,
    Outside
};

/// When a step was found to have ended. Times are seconds on one clock.
struct Sighting {
    double now = 0;
    /// It had not been seen to end by this time, which is 0 if nobody was looking.
    double last_look = 0;
};

/// An earlier step that must end first.
struct Need {
    StepId step = StepId::None;
    /// The cause, for traces.
    BufferId buffer{};
    std::uint16_t parameter = no_parameter;
    /// Its results are used, so its failure spreads.
    bool data = false;
    /// The host must have seen it end; a device-side wait will not do.
    bool on_host = false;
    /// One of the two steps is a join, so a trace has no arrow for it.
    bool through_join = false;
};

using Needs = boost::container::small_vector<Need, 2>;

/// Leaves one need for each step, with the flags of all.
void merge_needs(Needs& needs);

/// The latest unfinished steps of two kinds that some work follows, directly or not. Work shares a
/// step only with work behind the same ones, so that they hold up nothing that does not need them.
struct Obstacles {
    /// A task may block, or throw. A task's own step counts as behind itself.
    StepId task = StepId::None;
    StepId slow = StepId::None;
};

struct Step {
    StepId id = StepId::None;
    Route route = Route::Nowhere;
    DeviceIndex device = the_host;
    std::shared_ptr<Work> work;
    /// After admission, only steps that had not retired by then.
    Needs needs;
    FailurePtr failure;

    /// Within its window.
    std::uint32_t level = 0;
    Obstacles behind;
    /// It may take longer than unrelated work should be kept waiting.
    bool is_slow = false;
    /// It is part of a graph, so the executor may keep what it prepares for the next run.
    bool repeats = false;
    /// How many of the graph's launches were copied for it, to give them new argument values.
    std::size_t copied_launches = 0;

    // Set at admission.
    LaneIndex lane = LaneIndex::None;
    std::uint64_t position = 0;
    /// `needs` with joins resolved and only the last step of each lane.
    Needs waits;
    /// The first ticket of its window, if that has any.
    std::optional<Ticket> window;

    // Progress.
    /// When it was handed to its queue, and whether nothing was in its way then.
    double started_at = 0;
    bool started_at_once = false;
    bool issued = false;
    bool ended = false;
    /// Somebody is waiting to learn that it has ended.
    bool wanted = false;
    std::size_t unretired_needs = 0;
    Needs successors;
    /// What the driver reported, and the failure of an earlier step that would explain it.
    FailurePtr own_failure;
    FailurePtr likely_cause;

    const Launches* launches() const { return std::get_if<Launches>(work.get()); }
    bool is_small_transfer() const {
        const auto* moves = std::get_if<Moves>(work.get());
        return moves != nullptr && moves->bytes <= 16 * kib;
    }
};

} // namespace clmulti::detail
