#include "execute/launch/launches.hpp"

#include <clmulti/error.hpp>

#include "common/batch_row.hpp"
#include "execute/copy/copies.hpp"
#include "schedule/merge/batch_table.hpp"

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

/// For the plain kernel, or else for the form with offsets: those of `plain`, or with `by_address`
/// the SVM addresses themselves.
[[gnu::flatten]] KernelCall call_for(const RunnableKernel& kernel, const Word* words,
                                     std::span<const PlainArgument> plain, bool with_offsets,
                                     bool by_address) {
    const std::vector<Parameter>& parameters = kernel.signature.parameters;
    KernelCall call;
    boost::container::small_vector<std::uint64_t, 8> offsets;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Word* own = words + kernel.first_word[i];
        const auto in_memory = std::ranges::find(plain, i, &PlainArgument::parameter);
        std::uint64_t offset = 0;
        if (in_memory != plain.end()) {
            call.allocation(in_memory->pointer);
            offset = in_memory->pointer.offset;
        } else if (by_address && parameters[i].kind == Kind::Global) {
            call.memory(nullptr);
            offset = *own;
        } else {
            add_argument(call, parameters[i], own);
        }
        if (with_offsets && is_pointer(parameters[i])) {
            offsets.push_back(offset);
        }
    }
    for (const std::uint64_t offset : offsets) {
        call.number(offset);
    }
    return call;
}

/// A lone launch, or the links of a chain.
void enqueue_in_turn(const Enqueuer& to, MoveKernels& kernels, const Launches& launches) {
    auto& kernel = static_cast<RunnableKernel&>(*launches.kernel);
    const bool has_offsets = launches.has_plain_offsets();
    const KernelForm* rewritten =
        has_offsets ? kernel.built->with_offsets(to.index()) : address_form(to, kernel, launches);
    const bool by_address = rewritten != nullptr && !has_offsets;
    std::vector<PlainArgument> plain = launches.plain;
    const std::vector<Move> results = has_offsets && rewritten == nullptr
                                          ? use_temporaries(to, kernels, kernel.signature, plain)
                                          : std::vector<Move>();
    const std::size_t stride = row_header_words + kernel.word_count();
    const Word* words = launches.rows.data() + row_header_words;
    cl_kernel object = nullptr;
    for (std::size_t link = 0; link < launches.count; ++link, words += stride) {
        if (link == 0 || !std::equal(words, words + kernel.word_count(), words - stride)) {
            KernelCall call = call_for(kernel, words, plain, rewritten != nullptr, by_address);
            if (by_address) {
                call.reaches({launches.allocations.data(), launches.allocations.size()});
            }
            object = call.set_arguments(to, kernel.objects,
                                        rewritten != nullptr ? *rewritten
                                                             : kernel.built->plain(to.index()));
        }
        KernelCall::enqueue_as_set(to, object, launches.range);
    }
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

std::function<void()> compile_needed(const Step& step, const OpenDevice& device,
                                     MoveKernels& kernels) {
    if (const auto* moves = std::get_if<Moves>(&step.work->what)) {
        const auto needs_them = [&](const Move& move) { return needs_kernel(device, move); };
        if (std::ranges::any_of(moves->moves, needs_them) && !kernels.is_settled()) {
            return [&kernels] { kernels.prepare(); };
        }
    } else if (const Launches* launches = step.launches();
               launches && launches->has_plain_offsets()) {
        const auto& built = static_cast<RunnableKernel&>(*launches->kernel).built;
        if (built->offsets_state(step.device) == FormState::NotTried) {
            return [built, index = step.device] { built->with_offsets(index); };
        }
    }
    return nullptr;
}

std::vector<VariantGuard::Shape> shapes_of(const Step& step, const OpenDevice& device) {
    const Launches* launches = step.launches();
    if (launches == nullptr) {
        return {};
    }
    const std::size_t kernel = static_cast<RunnableKernel&>(*launches->kernel).built->identity();
    if (launches->by_table()) {
        const auto [x, y, z] = BatchTable(*launches, launches->batch_local, 0).global_size();
        return {{{kernel + 1, device.device(), true, launches->batch_local},
                 {std::max(x, y), 0, z > std::max(x, y) ? z : 0}}};
    }
    const Range& range = launches->range;
    return {{{kernel + (launches->has_plain_offsets() ? 2 : 0), device.device(), range.has_local(),
              range.has_local() ? range.local_size() : range.global_size()},
             range.global_size(),
             range.global_offset() != Range::Sizes{}}};
}

void enqueue_launches(const Enqueuer& to, MoveKernels& kernels, Work& work) {
    const auto& launches = std::get<Launches>(work.what);
    if (launches.by_table()) {
        enqueue_batch(to, kernels, work);
    } else {
        enqueue_in_turn(to, kernels, launches);
    }
}

} // namespace clmulti::detail
