#include "execute/launches.hpp"

#include <clmulti/error.hpp>

#include "common/batch_row.hpp"
#include "execute/copies.hpp"
#include "schedule/batch_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace clmulti::detail {
namespace {

using Kind = Parameter::Kind;

/// What a graph keeps of a batch between runs.
struct PreparedBatch {
    Range range;
    /// Always as large as the kernel's struct, whether or not it holds the rows.
    std::vector<Word> inline_rows;
    std::shared_ptr<void> table;
};

bool is_pointer(const Parameter& parameter) {
    return parameter.kind == Kind::Global || parameter.kind == Kind::Constant;
}

void add_argument(KernelCall& call, const Parameter& parameter, const Word* words) {
    if (parameter.kind == Kind::Local) {
        call.local(*words);
    } else if (parameter.kind == Kind::Value) {
        call.value(words, parameter.size);
    } else if (parameter.kind == Kind::Sampler) {
        call.value(words, sizeof(cl_sampler));
    } else {
        call.svm(std::bit_cast<const void*>(static_cast<std::uintptr_t>(*words)));
    }
}

/// A batch too small to give each compute unit of a GPU a work-group runs faster in smaller ones.
Range::Sizes local_size_for(const Launches& launches, const DeviceInfo& device) {
    constexpr std::size_t least_group = 64;
    Range::Sizes local = launches.batch_local;
    if (device.kind != DeviceKind::Gpu || launches.kernel->fixes_groups() || launches.part) {
        return local;
    }
    while (local[0] * local[1] > least_group &&
           launches.work_items < 2 * device.compute_units * local[0] * local[1]) {
        local[local[1] > 1 ? 1 : 0] /= 2;
    }
    return local;
}

std::shared_ptr<PreparedBatch> prepare_batch(const Enqueuer& to, MoveKernels& kernels,
                                             const Launches& launches) {
    const std::size_t inline_bytes = to.device().quirks.inline_row_bytes;
    const Range::Sizes local = local_size_for(launches, to.device().info);
    const BatchTable layout(launches, local, inline_bytes);
    const Range::Sizes global = layout.global_size();

    auto batch = std::make_shared<PreparedBatch>();
    batch->range = Range(global[0], global[1], global[2]).local(local[0], local[1], local[2]);
    batch->inline_rows.resize(inline_bytes / sizeof(Word));
    const std::size_t bytes = layout.word_count() * sizeof(Word);
    if (bytes <= inline_bytes) {
        layout.write(batch->inline_rows.data());
        return batch;
    }
    const Place staged = to.staging(bytes);
    layout.write(reinterpret_cast<Word*>(staged.address()));
    const Place table = to.scratch(bytes);
    batch->table = to.held().memory.back();
    enqueue_move(to, kernels, {staged, table, bytes});
    return batch;
}

void enqueue_batch(const Enqueuer& to, MoveKernels& kernels, Work& work) {
    const auto& launches = std::get<Launches>(work.what);
    auto& kernel = static_cast<RunnableKernel&>(*launches.kernel);
    const auto batch = work.prepared ? std::static_pointer_cast<PreparedBatch>(work.prepared)
                                     : prepare_batch(to, kernels, launches);
    KernelCall call;
    if (!batch->inline_rows.empty()) {
        call.value(batch->inline_rows.data(), batch->inline_rows.size() * sizeof(Word));
    }
    call.memory(static_cast<cl_mem>(batch->table.get()));
    const std::vector<Parameter>& parameters = kernel.signature.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].kind == Kind::Constant || parameters[i].kind == Kind::Local) {
            add_argument(call, parameters[i],
                         &launches.rows[row_header_words + kernel.first_word[i]]);
        }
    }
    call.reaches({launches.allocations.data(), launches.allocations.size()});
    call.enqueue(to, kernel.objects, *kernel.built->batched(to.index()), batch->range);
    if (work.repeats) {
        work.prepared = batch;
        to.held().memory.push_back(batch);
    }
}

/// For a kernel that cannot be given offsets: copies each slice that does not start its `cl_mem`
/// into a temporary, points the argument there, and returns the copies that bring results back.
std::vector<Move> use_temporaries(const Enqueuer& to, MoveKernels& kernels,
                                  const Signature& signature,
                                  std::vector<PlainArgument>& arguments) {
    const std::vector<PlainArgument> original = arguments;
    std::vector<Move> results;
    for (std::size_t i = 0; i < original.size(); ++i) {
        const PlainArgument& own = original[i];
        std::size_t end = own.touched.end;
        for (const PlainArgument& other : original) {
            if (other.pointer.allocation != own.pointer.allocation) {
                continue;
            }
            if (other.pointer.offset == own.pointer.offset) {
                end = std::max(end, other.touched.end);
            } else if (own.writes && own.touched.overlaps(other.touched)) {
                throw Error(fmt::format("'{}' and '{}' are overlapping slices of one cl_mem, which "
                                        "needs a kernel whose "
                                        "head is written out in the source",
                                        signature.parameters[own.parameter].name,
                                        signature.parameters[other.parameter].name));
            }
        }
        if (own.pointer.offset == 0) {
            continue;
        }
        const auto twin = std::ranges::find(original, own.pointer, &PlainArgument::pointer);
        Place& temporary = arguments[i].pointer;
        if (&*twin == &own) {
            temporary = to.scratch(end - own.pointer.offset);
            enqueue_move(to, kernels, {own.pointer, temporary, end - own.pointer.offset});
        } else {
            temporary = arguments[static_cast<std::size_t>(twin - original.begin())].pointer;
        }
        if (own.writes) {
            const std::size_t skipped = own.touched.begin - own.pointer.offset;
            results.push_back({temporary + skipped, own.pointer + skipped, own.touched.size()});
        }
    }
    return results;
}

/// The form that takes the launch's SVM pointers as addresses, where that is faster.
const KernelForm* address_form(const Enqueuer& to, RunnableKernel& kernel,
                               const Launches& launches) {
    constexpr std::uint64_t launches_worth_compiling = 256;
    // A large launch gains nothing, and the plain kernel tells the compiler more about its
    // pointers.
    if (!to.device().quirks.prefers_addresses || !launches.plain.empty() || !launches.are_small) {
        return nullptr;
    }
    const KernelForm* form = kernel.built->with_offsets_if_ready(to.index());
    if (form == nullptr && kernel.counts.launches >= launches_worth_compiling) {
        kernel.built->request_batched();
    }
    const std::size_t usual_group = kernel.built->plain(to.index()).max_group_size;
    return form != nullptr && form->max_group_size >= usual_group ? form : nullptr;
}

void enqueue_by_address(const Enqueuer& to, RunnableKernel& kernel, const KernelForm& form,
                        const Launches& launches, const Word* words) {
    const std::vector<Parameter>& parameters = kernel.signature.parameters;
    KernelCall call;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].kind == Kind::Global) {
            call.memory(nullptr);
        } else {
            add_argument(call, parameters[i], words + kernel.first_word[i]);
        }
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (is_pointer(parameters[i])) {
            call.number(parameters[i].kind == Kind::Global ? words[kernel.first_word[i]] : 0);
        }
    }
    call.reaches({launches.allocations.data(), launches.allocations.size()});
    call.enqueue(to, kernel.objects, form, launches.range);
}

void enqueue_alone(const Enqueuer& to, MoveKernels& kernels, const Launches& launches,
                   const Word* words) {
    auto& kernel = static_cast<RunnableKernel&>(*launches.kernel);
    if (const KernelForm* form = address_form(to, kernel, launches)) {
        enqueue_by_address(to, kernel, *form, launches, words);
        return;
    }
    const std::vector<Parameter>& parameters = kernel.signature.parameters;
    std::vector<PlainArgument> plain = launches.plain;
    const bool has_offsets = launches.has_plain_offsets();
    const KernelForm* with_offsets = has_offsets ? kernel.built->with_offsets(to.index()) : nullptr;
    const std::vector<Move> results = has_offsets && with_offsets == nullptr
                                          ? use_temporaries(to, kernels, kernel.signature, plain)
                                          : std::vector<Move>();
    const auto place_of = [&](std::size_t parameter) {
        const auto found = std::ranges::find(plain, parameter, &PlainArgument::parameter);
        return found == plain.end() ? Place{} : found->pointer;
    };

    KernelCall call;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (const Place place = place_of(i); place.kind == MemoryKind::Plain) {
            call.allocation(place);
        } else {
            add_argument(call, parameters[i], words + kernel.first_word[i]);
        }
    }
    for (std::size_t i = 0; with_offsets != nullptr && i < parameters.size(); ++i) {
        if (is_pointer(parameters[i])) {
            call.number(place_of(i).offset);
        }
    }
    call.enqueue(to, kernel.objects,
                 with_offsets != nullptr ? *with_offsets : kernel.built->plain(to.index()),
                 launches.range);
    for (const Move& result : results) {
        enqueue_move(to, kernels, result);
    }
}

} // namespace

std::size_t RunnableKernel::batched_group_limit(DeviceIndex device) {
    const KernelForm* form = built->batched(device);
    if (form == nullptr) {
        built->request_batched();
        return 0;
    }
    return form->max_group_size;
}

void enqueue_native(const Enqueuer& to, const NativeWork& work) {
    // When profiling, markers stand in for the task's own commands.
    const auto mark = [&] {
        if (cl_event* event = to.event()) {
            check(clEnqueueMarkerWithWaitList(to.queue(), 0, nullptr, event),
                  "clEnqueueMarkerWithWaitList");
        }
    };
    mark();
    work.call->task(to.queue(), work.arguments);
    mark();
}

void enqueue_launches(const Enqueuer& to, MoveKernels& kernels, Work& work) {
    const auto& launches = std::get<Launches>(work.what);
    if (launches.by_table()) {
        enqueue_batch(to, kernels, work);
        return;
    }
    const std::size_t stride = launches.rows.size() / launches.count;
    for (std::size_t row = 0; row < launches.rows.size(); row += stride) {
        enqueue_alone(to, kernels, launches, launches.rows.data() + row + row_header_words);
    }
}

} // namespace clmulti::detail
