// The library's own kernels for copying and filling, compiled when first needed.
#pragma once

#include "execute/launch/kernel_call.hpp"
#include "program/build/builder.hpp"
#include "schedule/merge/kernel_forms.hpp"

#include <future>

namespace clmulti::detail {

/// Thread-safe.
class MoveKernels {
public:
    MoveKernels(Builder& builder, bool may_compile_in_background)
        : builder_(builder), in_background_(may_compile_in_background) {}

    /// Starts the compiler if need be, and says whether it has succeeded by now.
    bool ready();
    /// Compiles, or waits for the compiler. A failure only means that ready() stays false.
    void prepare();
    /// Takes the kernels from the cache, if they are there. Only the first call looks.
    void load();
    /// Whether a compile has ended, well or badly, so that the calls below would not wait for one.
    bool is_settled();
    /// Waits for a compile that has started.
    void settle();

    /// Null unless ready().
    const WordMovers* word_movers() { return ready() ? &started().get().words : nullptr; }

    /// What one work-group of move_span() copies at a time. A fill's pattern should be as long.
    static constexpr std::size_t block_bytes = 16 * kib;
    /// A copy or fill between any two places on the device. Compiles if need be.
    void move_span(const Enqueuer& to, const Move& move);
    /// Runs the first `rows` MoveRows of `table`.
    void move_rows(const Enqueuer& to, cl_mem table, std::size_t rows,
                   std::span<void* const> allocations);

private:
    struct Compiled {
        std::shared_ptr<BuiltKernel> span;
        std::shared_ptr<BuiltKernel> rows;
        WordMovers words;
    };

    Compiled compile(Effort effort);
    std::shared_future<Compiled> started();
    void enqueue(const Enqueuer& to, const KernelCall& call,
                 std::shared_ptr<BuiltKernel> Compiled::*kernel, std::size_t groups);

    Builder& builder_;
    bool in_background_;
    std::once_flag loaded_;
    std::mutex mutex_;
    std::shared_future<Compiled> compiled_;
    KernelObjects objects_;
};

} // namespace clmulti::detail
