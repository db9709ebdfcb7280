// A workload of kernel launches, in a form that every contender can run.
#pragma once

#include <clmulti/clmulti.hpp>

#include <variant>

namespace clmulti::bench {

/// A buffer as an argument, with the truth about what the launch does to it. Rivals get their
/// dependencies from this, and the hinted contenders their hints.
struct Access {
    /// An index into Description::buffers.
    std::size_t buffer = 0;
    bool writes = false;
    /// What is read or written. A count of zero means the whole buffer.
    Elements part{};
    /// A further part that is only read, through the same pointer.
    Elements input{};
};

inline Access reads(std::size_t buffer, Elements part = {}) { return {buffer, false, part}; }

inline Access writes(std::size_t buffer, Elements part = {}, Elements input = {}) {
    return {buffer, true, part, input};
}

/// One argument, in the type of its parameter.
using Operand = std::variant<std::int32_t, std::int64_t, float, Access>;

struct Launch {
    /// An index into Description::kernels.
    std::size_t kernel = 0;
    Range range;
    std::vector<Operand> operands;
    /// What a programmer who deals out queues by hand knows: launches of a lane belong together.
    std::size_t lane = 0;
};

/// One element of a buffer.
struct Cell {
    std::size_t buffer = 0;
    std::size_t index = 0;
};

/// One turn of a host loop: some launches, after which the host reads a value and may stop.
struct Phase {
    /// Indices into Description::launches.
    Elements launches;
    /// Set to zero by the host before the launches.
    std::optional<Cell> cleared{};
    std::optional<Cell> asked{};
    /// Given the value that was read, says whether to leave out all later phases.
    std::function<bool(float)> is_done{};
};

/// All elements have four bytes, and the host keeps their bits in floats.
enum class Holds : std::uint8_t { Floats, Ints, Uints };

/// A description's kernels and buffers in the library.
struct Loaded {
    Runtime runtime;
    std::vector<Kernel> kernels{};
    std::vector<Buffer<float>> buffers{};
};

struct Description {
    std::string_view source{};
    std::vector<std::string> kernels{};
    std::string flags{};
    /// The first contents of all buffers, one after another. Results have the same layout.
    std::vector<float> initial{};
    std::vector<Elements> buffers{};
    std::vector<Holds> holds{};
    std::vector<Launch> launches{};
    /// Empty when the host reads nothing between launches. Otherwise they cover all launches.
    std::vector<Phase> phases{};
    /// The library gets slices of one buffer. Rivals keep a buffer for each, which suits them best.
    bool sliced = false;
    /// The launches destroy their input, so every round must start from `initial`.
    bool in_place = false;
    /// Unlike compilers may round what the kernels compute differently.
    bool rounds = false;
    /// The same launches as a user of the library writes them. Without it they go through
    /// launch_with().
    std::function<void(const Loaded&)> calls{};

    /// These return the new buffer's index.
    std::size_t add_buffer(std::span<const float> values);
    std::size_t add_buffer(std::span<const std::uint32_t> values, Holds type);
    std::size_t add_zeros(std::size_t count, Holds type = Holds::Floats);

    void launch(std::string_view kernel, const Range& range, std::vector<Operand> operands,
                std::size_t lane = 0);
    /// Ends a phase, which holds the launches since the last one ended.
    void read_back(Cell asked, std::function<bool(float)> is_done = {},
                   std::optional<Cell> cleared = {});

    std::span<const float> initial_of(std::size_t buffer) const {
        return std::span(initial).subspan(buffers[buffer].first, buffers[buffer].count);
    }
};

/// An argument as drivers take it.
struct ArgumentBytes {
    std::size_t size = 0;
    const void* value = nullptr;
};

/// Points into `operand`, or for a buffer at its entry in `handles`.
template <class Handle>
ArgumentBytes bytes_of(const Operand& operand, const std::vector<Handle>& handles) {
    if (const auto* access = std::get_if<Access>(&operand)) {
        return {sizeof(void*), &handles[access->buffer]};
    }
    return std::visit(
        [](const auto& value) {
            return ArgumentBytes{sizeof(value), &value};
        },
        operand);
}

} // namespace clmulti::bench
