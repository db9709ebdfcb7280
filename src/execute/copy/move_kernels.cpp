#include "execute/copy/move_kernels.hpp"

#include <clmulti/error.hpp>

#include "moves.cl.hpp"

#include <bit>

namespace clmulti::detail {

std::shared_future<MoveKernels::Compiled> MoveKernels::started() {
    const std::scoped_lock lock(mutex_);
    if (!compiled_.valid()) {
        compiled_ = std::async(in_background_ ? std::launch::async : std::launch::deferred, [this] {
            auto program = builder_.build({std::string(kernels::moves), {}});
            return Compiled{program, program->kernel("move_span"), program->kernel("move_rows")};
        });
    }
    return compiled_;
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
    const std::size_t local = std::bit_floor(
        std::min({form->max_group_size, to.device().max_local[0], std::size_t{256}}));
    // The kernels stride over their work, so one grid, and with it one variant, can serve all
    // sizes.
    constexpr std::size_t fixed_groups = 32;
    call.enqueue(
        to, objects_, *form,
        Range((to.device().quirks.mixes_up_variants ? fixed_groups : groups) * local).local(local));
}

void MoveKernels::move_span(const Enqueuer& to, const Move& move) {
    constexpr std::size_t bytes_per_group = 4 * kib;
    KernelCall call;
    for (const Place* end : {&move.to, &move.from}) {
        call.allocation(*end);
        call.number(end->offset);
    }
    call.number(move.bytes);
    call.number(move.period);
    enqueue(to, call, &Compiled::span, divide_up(move.bytes, bytes_per_group));
}

void MoveKernels::move_rows(const Enqueuer& to, cl_mem table, std::size_t rows,
                            std::span<void* const> allocations) {
    KernelCall call;
    call.memory(table);
    call.number(rows);
    call.reaches(allocations);
    enqueue(to, call, &Compiled::rows, rows);
}

} // namespace clmulti::detail
