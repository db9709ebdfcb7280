// A workload of kernel launches, in a form that every contender can run.
#pragma once

#include <clmulti/clmulti.hpp>

#include <variant>

namespace clmulti::bench {

struct Access {
    /// An index into Description::buffers.
    std::size_t buffer = 0;
    bool writes = false;
};

inline Access reads(std::size_t buffer) { return {buffer, false}; }
inline Access writes(std::size_t buffer) { return {buffer, true}; }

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

/// A description's kernels and buffers in the library.
struct Loaded {
    Runtime runtime;
    std::vector<Kernel> kernels{};
    std::vector<Buffer<float>> buffers{};
};

struct Description {
    std::string_view source;
    std::vector<std::string> kernels;
    std::string flags{};
    /// The first contents of all buffers, one after another. Results have the same layout.
    std::vector<float> initial{};
    std::vector<Elements> buffers{};
    std::vector<Launch> launches{};
    /// The library gets slices of one buffer. Rivals keep a buffer for each, which suits them best.
    bool sliced = false;
    /// The launches destroy their input, so every round must start from `initial`.
    bool in_place = false;
    /// The kernels divide or take roots, which OpenCL and CUDA round differently.
    bool divides = false;
    /// The same launches as a user of the library writes them. Without it they go through
    /// launch_with().
    std::function<void(const Loaded&)> calls{};

    /// Both return the new buffer's index.
    std::size_t add_buffer(std::span<const float> values) {
        buffers.push_back({initial.size(), values.size()});
        initial.insert(initial.end(), values.begin(), values.end());
        return buffers.size() - 1;
    }
    std::size_t add_zeros(std::size_t count) { return add_buffer(std::vector<float>(count)); }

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
