#include "execute/copy/move_kernels.hpp"

#include <clmulti/error.hpp>

#include "moves.cl.hpp"
#include "program/merge/table_prelude.hpp"
#include "word_moves.cl.hpp"

#include <bit>

namespace clmulti::detail {

MoveKernels::Compiled MoveKernels::compile(Effort effort) {
    auto program =
        builder_.build({table_prelude({.has_slabs = true}).append(kernels::moves), {}}, effort);
    auto words = builder_.build({std::string(kernels::word_moves), {}}, effort);
    const auto state_of = [&](std::string_view name) {
        const std::shared_ptr<BuiltKernel> code = words->kernel(name);
        auto state = std::make_shared<KernelState>(code->signature(), code);
        state->is_users = false;
        return state;
    };
    return {program->kernel("move_span"),
            program->kernel("move_rows"),
            {state_of("clmulti_copy_words"), state_of("clmulti_fill_words")}};
}

std::shared_future<MoveKernels::Compiled> MoveKernels::started() {
    const std::scoped_lock lock(mutex_);
    if (!compiled_.valid()) {
        compiled_ = std::async(in_background_ ? std::launch::async : std::launch::deferred,
                               [this] { return compile(Effort::CompileIfNeeded); });
    }
    return compiled_;
}

void MoveKernels::load() {
    std::call_once(loaded_, [this] {
        try {
            std::promise<Compiled> cached;
            cached.set_value(compile(Effort::CacheOnly));
            const std::scoped_lock lock(mutex_);
            compiled_ = compiled_.valid() ? compiled_ : cached.get_future().share();
        } catch (const std::exception&) {
            // They are compiled when they are first needed.
        }
    });
}

bool MoveKernels::is_settled() {
    return started().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

bool MoveKernels::ready() {
    const std::shared_future<Compiled> compiled = started();
    try {
        return compiled.wait_for(std::chrono::seconds(0)) == std::future_status::ready &&
               compiled.get().rows != nullptr;
    } catch (const Error&) {
        return false;
    }
}

void MoveKernels::prepare() { started().wait(); }

void MoveKernels::settle() {
    std::unique_lock lock(mutex_);
    const std::shared_future<Compiled> compiled = compiled_;
    lock.unlock();
    if (compiled.valid() && in_background_) {
        compiled.wait();
    }
}

void MoveKernels::enqueue(const Enqueuer& to, const KernelCall& call,
                          std::shared_ptr<BuiltKernel> Compiled::*kernel, std::size_t groups) {
    const std::shared_future<Compiled> compiled = started();
    compiled.wait();
    const std::scoped_lock lock(mutex_);
    const KernelForm* form = nullptr;
    try {
        form = &(compiled.get().*kernel)->plain(to.index());
    } catch (const Error&) {
        compiled_ = {};
        throw;
    }
    // A core is fastest when one work-item goes through the bytes in order.
    const std::size_t widest = to.device().quirks.shares_host_cores ? 1 : 256;
    const std::size_t local =
        std::bit_floor(std::min({form->max_group_size, to.device().max_local[0], widest}));
    // The kernels stride over their work, so one grid, and with it one variant, can serve all
    // sizes.
    constexpr std::size_t fixed_groups = 32;
    call.enqueue(
        to, objects_, *form,
        Range((to.device().quirks.mixes_up_variants ? fixed_groups : groups) * local).local(local));
}

void MoveKernels::move_span(const Enqueuer& to, const Move& move) {
    const std::size_t block = move.period != 0 ? move.period : block_bytes;
    KernelCall call;
    for (const Place* end : {&move.to, &move.from}) {
        call.allocation(to, *end);
        call.number(end->offset);
    }
    call.number(move.bytes);
    call.number(block);
    call.number(move.period != 0 ? 1 : 0);
    enqueue(to, call, &Compiled::span, divide_up(move.bytes, block));
}

void MoveKernels::move_rows(const Enqueuer& to, cl_mem table, std::size_t rows,
                            std::span<void* const> allocations) {
    KernelCall call;
    call.memory(table);
    call.number(rows);
    call.needs(to.last_event());
    call.allocations(to, allocations);
    if (to.device().info.has_svm) {
        call.slabs(to, {});
    }
    enqueue(to, call, &Compiled::rows, rows);
}

} // namespace clmulti::detail
