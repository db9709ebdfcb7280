#include "execute/launch/batch_launch.hpp"

#include <clmulti/error.hpp>

#include "common/arithmetic.hpp"
#include "execute/copy/copies.hpp"
#include "execute/launch/encoded_table.hpp"
#include "execute/launch/slab_arguments.hpp"
#include "schedule/merge/batch_table.hpp"

namespace clmulti::detail {
namespace {

/// A batch too small to give each compute unit of a GPU a work-group runs faster in smaller ones.
Range::Sizes local_size_for(const LaunchList& list, const Batch& batch, const DeviceInfo& device) {
    constexpr std::size_t least_group = 64;
    Range::Sizes local = batch.local;
    const auto items_to_fill = [&] { return 2 * device.compute_units * local[0] * local[1]; };
    if (device.kind != DeviceKind::Gpu ||
        list.kernel_of(list.members[batch.members.front()]).fixes_groups()) {
        return local;
    }
    std::size_t items = 0;
    for (std::size_t i = 0; i < batch.members.size() && items < items_to_fill(); ++i) {
        const Range::Sizes& size = list.range_of(list.members[batch.members[i]]).global_size();
        items += volume_of(size);
    }
    while (local[0] * local[1] > least_group && items < items_to_fill()) {
        local[local[1] > 1 ? 1 : 0] /= 2;
    }
    return local;
}

std::shared_ptr<EncodedTable> encode(const Enqueuer& to, MoveKernels& kernels,
                                     const BatchTable& layout) {
    return encode_table(to, kernels, layout.range(), layout.word_count(),
                        [&](Word* words) { layout.write(words); });
}

/// A slab is too large for a `constant` parameter, and a launch that writes a slab must not be
/// given a sub-buffer of it as well.
Place copy_of_constant(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list,
                       MemberIndex member, std::size_t parameter) {
    const auto arguments = plain_arguments_of(to.slabs(), list, member, to.index());
    const Place from = std::ranges::find(arguments, parameter, &PlainArgument::parameter)->pointer;
    const std::size_t bytes =
        std::min(query<CL_MEM_SIZE>(cl::Buffer(to.handle_of(from), true)) - from.offset,
                 to.device().max_constant_bytes);
    const Place copy = to.scratch(bytes);
    enqueue_move(to, kernels, {from, copy, bytes});
    return copy;
}

/// The members share the `constant` and `local` arguments of `first`.
void enqueue_batched_form(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list,
                          MemberIndex first, const std::shared_ptr<EncodedTable>& table) {
    const Member& member = list.members[first];
    KernelState& kernel = list.kernel_of(member);
    KernelCall call;
    pass_table(to, table, list, call);
    const std::vector<Parameter>& parameters = kernel.signature.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Parameter::Kind kind = parameters[i].kind;
        const Word* word = &list.words_of(member)[kernel.first_word[i]];
        if (kind == Parameter::Kind::Constant && *word != 0 && !to.device().info.has_svm) {
            call.allocation(to, copy_of_constant(to, kernels, list, first, i));
        } else if (kind == Parameter::Kind::Constant || kind == Parameter::Kind::Local) {
            call.argument(parameters[i], word);
        }
    }
    call.enqueue(to, objects_of(kernel), *kernel.built->batched(to.index()), table->range);
}

VariantGuard::Shape shape_of(const LaunchList& list, MemberIndex first, const Range& range,
                             const OpenDevice& device) {
    const auto [x, y, z] = range.global_size();
    // Only the widest dimension counts, so batches that differ in their rows are as a rule alike.
    return {{list.kernel_of(list.members[first]).built->identity() + 1, device.device(), true,
             range.local_size()},
            {std::max(x, y), 0, z > std::max(x, y) ? z : 0}};
}

} // namespace

void enqueue_batch(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list, Batch& batch,
                   bool keeps_table) {
    const auto table =
        batch.table ? batch.table
                    : encode(to, kernels,
                             {list, batch.members, local_size_for(list, batch, to.device().info),
                              to.device().quirks.inline_row_bytes});
    enqueue_batched_form(to, kernels, list, batch.members.front(), table);
    batch.table = keeps_table ? table : nullptr;
}

void enqueue_portion(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list,
                     Portion& portion, bool keeps_table) {
    if (!list.plain.empty()) {
        throw Error("its buffers are too many or too large for the addresses of this process");
    }
    const auto table =
        portion.table ? portion.table
                      : encode(to, kernels, {list, portion, to.device().quirks.inline_row_bytes});
    enqueue_batched_form(to, kernels, list, portion.member, table);
    portion.table = keeps_table ? table : nullptr;
}

VariantGuard::Shape shape_of(const LaunchList& list, const Batch& batch, const OpenDevice& device) {
    return shape_of(list, batch.members.front(),
                    batch.table ? batch.table->range
                                : BatchTable(list, batch.members, batch.local, 0).range(),
                    device);
}

VariantGuard::Shape shape_of(const LaunchList& list, const Portion& portion,
                             const OpenDevice& device) {
    return shape_of(list, portion.member, BatchTable(list, portion, 0).range(), device);
}

} // namespace clmulti::detail
