// The unit of execution: a launch or a batch, copies, or a task, with what it must wait for.
#pragma once

#include "schedule/model/command.hpp"
#include "schedule/model/failure.hpp"
#include "schedule/model/ids.hpp"

namespace clmulti::detail {

/// A kernel argument that lies in a `cl_mem`.
struct PlainArgument {
    std::uint16_t parameter = 0;
    /// Where the pointer points; the offset wraps when that is before the `cl_mem`.
    Place pointer;
    /// What is touched, within the `cl_mem`.
    ByteRange touched;
    bool writes = false;
};

/// Launches of one kernel: independent ones that the batched form runs at once, or else one or more
/// links of a chain, with equal ranges, that run one after another.
struct Launches {
    std::shared_ptr<KernelState> kernel;
    /// Of the first member.
    Range range;
    /// As Share::part.
    std::optional<Stretch> part{};
    /// A RowHeader and the argument words for each member.
    boost::container::small_vector<Word, 12> rows{};
    std::size_t count = 0;
    std::size_t work_items = 0;
    /// A bound on the rows that the members need.
    std::size_t depth = 0;

    /// None fills the device.
    bool are_small = false;
    bool is_share = false;
    /// The work-group of the batched form; all zero when the plain kernel runs.
    Range::Sizes batch_local{};
    /// The SVM allocations that the rows point into.
    boost::container::small_vector<void*, 4> allocations{};
    std::vector<PlainArgument> plain{};
    std::shared_ptr<void> keep{};

    /// Whether the batched form runs it.
    bool by_table() const { return batch_local[0] != 0; }
    std::size_t driver_launches() const { return by_table() ? 1 : count; }
    bool has_plain_offsets() const {
        return std::ranges::any_of(plain,
                                   [](const auto& each) { return each.pointer.offset != 0; });
    }
};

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

struct Work {
    std::variant<Join, Launches, Moves, HostWork, NativeWork, Gate> what;
    /// Part of a graph. The executor may then keep what it has prepared, for the next run.
    bool repeats = false;
    std::shared_ptr<void> prepared{};
};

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
    /// The latest unfinished task that it is, or that it follows. Tasks may block or throw, so only
    /// work that follows the same one shares a step.
    StepId task = StepId::None;

    // Set at admission.
    LaneIndex lane = LaneIndex::None;
    std::uint64_t position = 0;
    /// `needs` with joins resolved and only the last step of each lane.
    Needs waits;
    /// The first ticket of its window, if that has any.
    std::optional<Ticket> window;

    // Progress.
    bool issued = false;
    bool ended = false;
    /// Somebody is waiting to learn that it has ended.
    bool wanted = false;
    std::size_t unretired_needs = 0;
    Needs successors;
    /// What the driver reported, and the failure of an earlier step that would explain it.
    FailurePtr own_failure;
    FailurePtr likely_cause;

    const Launches* launches() const { return std::get_if<Launches>(&work->what); }
    bool is_small_transfer() const {
        const auto* moves = std::get_if<Moves>(&work->what);
        return moves != nullptr && moves->bytes <= 16 * kib;
    }
};

} // namespace clmulti::detail
