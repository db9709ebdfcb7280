// A checked call, as it waits in the pending list or in a graph.
#pragma once

#include <clmulti/native.hpp>
#include <clmulti/range.hpp>

#include "common/arithmetic.hpp"
#include "common/place.hpp"
#include "common/signature.hpp"
#include "common/stripes.hpp"
#include "schedule/model/byte_range.hpp"

#include <boost/container/small_vector.hpp>

#include <functional>
#include <limits>
#include <span>
#include <variant>

namespace clmulti::detail {

struct BufferState;
struct Command;
struct GraphState;
class KernelState;

enum class Mode : std::uint8_t { Read, ReadWrite, Overwrite };

/// Where the bytes of a launch's access come from. Results do not depend on it.
enum class Basis : std::uint8_t {
    Source,
    /// The caller named them.
    Hint,
    /// Nothing is touched. The access is there to give a pointer its address.
    Address,
};

inline constexpr std::uint16_t no_parameter = 0xffff;

/// Bytes that a command touches; never empty. One argument may need several.
struct Access {
    BufferState* buffer = nullptr;
    ByteRange range;
    /// The byte that the kernel's pointer names.
    std::size_t base = 0;
    Mode mode = Mode::Read;
    std::uint16_t parameter = no_parameter;
    /// Which bytes of `range` are touched. Data still moves for all of `range`, so a striped access
    /// is never Mode::Overwrite.
    Stripes stripes{};
    Basis basis = Basis::Source;
    /// The replica must begin at a multiple of this, as a native task counts offsets in elements.
    std::uint16_t unit = 1;

    friend bool operator==(const Access&, const Access&) = default;
};

/// Range's own comparison calls memcmp(), which takes twice as long.
inline bool is_same_range(const Range& a, const Range& b) {
    const auto same = [](const Range::Sizes& x, const Range::Sizes& y) {
        return x[0] == y[0] && x[1] == y[1] && x[2] == y[2];
    };
    return same(a.global_size(), b.global_size()) && same(a.global_offset(), b.global_offset()) &&
           a.dimensions() == b.dimensions() && a.has_local() == b.has_local() &&
           (!a.has_local() || same(a.local_size(), b.local_size()));
}

/// One device's part of a split launch.
struct Share {
    /// Run the batched form.
    bool by_table = false;
    /// Pointers may lie outside the memory that is present for them.
    bool loose_pointers = false;
    /// When set, the launch's range is the whole and only these work-groups of it run, which takes
    /// the batched form.
    std::optional<Stretch> part{};
};

/// All that decides whether a launch is worth a second device.
struct LaunchSize {
    KernelState* kernel = nullptr;
    std::size_t work_items = 0;
    /// As in Launch.
    float effort = std::numeric_limits<float>::infinity();
};

struct Launch {
    KernelState* kernel = nullptr;
    Range range;
    /// A rough upper bound on the operations of one work-item; infinite if there is none.
    float effort = std::numeric_limits<float>::infinity();
    /// The words of pointers are filled in once it is known where the data lies.
    boost::container::small_vector<Word, 8> words;
    /// Set for split launches only.
    std::shared_ptr<const Share> share;
    /// Retained, since the caller may release them.
    std::vector<std::shared_ptr<_cl_sampler>> samplers;

    std::size_t work_items() const {
        const Range::Sizes& size = range.global_size();
        const std::size_t all = volume_of(size);
        return share && share->part
                   ? all / size[range.dimensions() - 1] * (share->part->end - share->part->begin)
                   : all;
    }
    LaunchSize size() const { return {kernel, work_items(), effort}; }
};

/// Host memory, and what keeps it valid when the caller does not wait.
struct HostBytes {
    Place place;
    std::shared_ptr<void> keep{};
};

struct Write {
    HostBytes from;
};

struct Read {
    HostBytes to;
};

struct Fill {
    HostBytes pattern;
    std::size_t pattern_bytes = 0;
};

/// From the first access to the second; they do not overlap.
struct Copy {};

/// Only makes its accesses present on the command's device.
struct Prefetch {};

/// A task has one access for each of its arguments that is not empty, numbered by `parameter`.
struct HostCall {
    std::function<void(std::span<const std::span<std::byte>>)> task;
    std::vector<std::size_t> argument_bytes;
    bool is_recorded = false;
};

struct NativeCall {
    std::function<void(_cl_command_queue*, std::span<const NativeBuffer>)> task;
    /// With sizes filled in.
    std::vector<NativeBuffer> arguments;
    std::vector<std::size_t> element_bytes;
};

/// All later commands wait for this `cl_event`.
struct Gate {
    std::shared_ptr<_cl_event> event;
};

/// Commands that take one place in program order. Groups do not nest.
struct Group {
    std::shared_ptr<const std::vector<Command>> commands;
};

struct GraphRun {
    std::shared_ptr<GraphState> graph;
    std::vector<Word> param_values;
};

struct Command {
    /// Empty lets the scheduler choose.
    std::optional<DeviceIndex> device{};
    std::variant<std::monostate, Launch, Write, Read, Fill, Copy, Prefetch,
                 std::shared_ptr<HostCall>, std::shared_ptr<NativeCall>, Gate, Group, GraphRun>
        action{};
    boost::container::small_vector<Access, 3> accesses{};

    std::span<const Access> access_span() const { return {accesses.data(), accesses.size()}; }
};

} // namespace clmulti::detail
