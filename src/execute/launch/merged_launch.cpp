#include "execute/launch/merged_launch.hpp"

#include <clmulti/error.hpp>

#include "execute/copy/copies.hpp"
#include "execute/launch/fused_forms.hpp"
#include "execute/launch/slab_arguments.hpp"
#include "execute/launch/table.hpp"

#include <cstring>

namespace clmulti::detail {

/// A table that fits Quirks::inline_row_bytes is passed by value, which saves an upload.
struct EncodedTable {
    TableUse use;
    /// Always as large as the kernel's struct, whether or not it holds the table.
    std::vector<Word> by_value;
    /// Null unless the table was uploaded; and the upload's event, if commands have events.
    std::shared_ptr<_cl_mem> memory{};
    cl::Event upload{};
};

namespace {

std::shared_ptr<EncodedTable> encode(const Enqueuer& to, MoveKernels& kernels, const Table& table) {
    const std::span<const Word> words = table.words();
    const std::size_t bytes = words.size_bytes();
    auto encoded = std::make_shared<EncodedTable>(EncodedTable{
        table.use, std::vector<Word>(to.device().quirks.inline_row_bytes / sizeof(Word))});
    if (words.size() <= encoded->by_value.size()) {
        std::memcpy(encoded->by_value.data(), words.data(), bytes);
        return encoded;
    }
    const Place staged = to.staging(bytes);
    std::memcpy(staged.address(), words.data(), bytes);
    const Place memory = to.scratch(bytes);
    encoded->memory = {to.held().memory.back(), to.handle_of(memory)};
    enqueue_move(to, kernels, {staged, memory, bytes});
    encoded->upload = cl::Event(to.last_event(), true);
    return encoded;
}

/// Adds the arguments for `clmulti_table_parameters` of cl/library/table.cl. The table is kept
/// until the launch has ended.
void pass_table(const Enqueuer& to, const EncodedTable& table, const LaunchList& list,
                KernelCall& call) {
    if (!table.by_value.empty()) {
        call.value(table.by_value.data(), std::span(table.by_value).size_bytes());
    }
    call.memory(table.memory.get());
    call.allocations(to, {list.allocations.data(), list.allocations.size()});
    call.needs(table.upload());
    if (table.memory) {
        to.held().memory.push_back(table.memory);
    }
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

/// The members of a batch share the `constant` and `local` arguments of the first.
void pass_shared_arguments(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list,
                           MemberIndex first, KernelCall& call) {
    const Member& member = list.members[first];
    const KernelState& kernel = list.kernel_of(member);
    const std::vector<Parameter>& parameters = kernel.signature.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Parameter::Kind kind = parameters[i].kind;
        const Word* word = &list.words_of(member)[kernel.first_word[i]];
        if (kind == Parameter::Kind::Constant && *word != 0 && !to.device().info.has_svm) {
            call.allocation(to, copy_of_constant(to, kernels, list, first, i));
        } else if (is_shared_in_a_batch(parameters[i])) {
            call.argument(parameters[i], word);
        }
    }
}

} // namespace

void enqueue_merged(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list,
                    Merged& merged, bool keeps_table) {
    const MemberIndex first = merged.members.front();
    // Only a share of a split launch is planned for a table before its memory is known.
    if (!list.plain_of(first).empty()) {
        throw Error("its buffers are too many or too large for the addresses of this process");
    }
    const auto table =
        merged.table ? merged.table : encode(to, kernels, table_of(to.device(), list, merged));
    KernelCall call;
    pass_table(to, *table, list, call);
    if (merged.is_batch()) {
        KernelState& kernel = list.kernel_of(list.members[first]);
        pass_shared_arguments(to, kernels, list, first, call);
        call.enqueue(to, objects_of(kernel), *kernel.built->batched(to.index()), table->use.range);
    } else {
        FusedCode& code = *merged.form->code;
        call.value(&table->use.plan, sizeof table->use.plan);
        call.memory(to.queue_scratch());
        call.local(table->use.local_bytes);
        call.enqueue(to, code.objects, code.kernel.form, table->use.range);
    }
    merged.table = keeps_table ? table : nullptr;
}

VariantGuard::Shape shape_of(const LaunchList& list, const Merged& merged,
                             const OpenDevice& device) {
    const bool loops = !merged.is_batch() && device.quirks.fusing.style == Fusing::Style::Loops;
    const Range range = merged.table ? merged.table->use.range
                        : loops      ? range_for_loops(device)
                                     : table_of(device, list, merged).use.range;
    const std::size_t identity =
        merged.is_batch()
            ? list.kernel_of(list.members[merged.members.front()]).built->identity() + 1
            : merged.form->code->kernel.identity;
    const auto [x, y, z] = range.global_size();
    // Only the widest dimension counts, so batches that differ in their rows are as a rule alike.
    return {{identity, device.device(), true, range.local_size()},
            {std::max(x, y), 0, z > std::max(x, y) ? z : 0}};
}

} // namespace clmulti::detail
