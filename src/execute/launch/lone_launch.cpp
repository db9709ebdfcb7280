#include "execute/launch/lone_launch.hpp"

#include <clmulti/error.hpp>

#include "common/arithmetic.hpp"
#include "execute/copy/copies.hpp"
#include "execute/launch/slab_arguments.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

bool has_offsets(std::span<const PlainArgument> plain) {
    return std::ranges::any_of(plain, [](const auto& each) { return each.pointer.offset != 0; });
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
const KernelForm* address_form(const Enqueuer& to, const LaunchList& list, const Member& member) {
    constexpr std::uint64_t launches_worth_compiling = 256;
    // Each allocation that is declared costs about what the form saves.
    constexpr std::size_t most_allocations = 2;
    const OpenDevice& device = to.device();
    const Range::Sizes& size = list.range_of(member).global_size();
    // A large launch gains nothing, and the plain kernel tells the compiler more about its
    // pointers.
    if (!device.quirks.prefers_addresses || !device.info.has_svm || !list.plain.empty() ||
        list.allocations.size() > most_allocations ||
        volume_of(size) >= device.info.compute_units * device.quirks.items_per_unit) {
        return nullptr;
    }
    const KernelState& kernel = list.kernel_of(member);
    const KernelForm* form = kernel.built->with_offsets_if_ready(to.index());
    if (form == nullptr && kernel.counts.launches >= launches_worth_compiling) {
        kernel.built->request_batched();
    }
    const std::size_t usual_group = kernel.built->plain(to.index()).max_group_size;
    return form != nullptr && form->max_group_size >= usual_group ? form : nullptr;
}

/// Null if there is none, or if it cannot run work-groups as large as the launch's.
const KernelForm* offset_form(const Enqueuer& to, const LaunchList& list, const Member& member) {
    const KernelForm* form = list.kernel_of(member).built->with_offsets(to.index());
    const Range& range = list.range_of(member);
    return form != nullptr &&
                   (!range.has_local() || volume_of(range.local_size()) <= form->max_group_size)
               ? form
               : nullptr;
}

/// For the plain kernel, or else for the form with offsets: those of `plain`, or with `by_address`
/// the SVM addresses themselves.
[[gnu::flatten]] KernelCall call_for(const Enqueuer& to, const KernelState& kernel,
                                     const Word* words, std::span<const PlainArgument> plain,
                                     bool with_offsets, bool by_address) {
    const std::vector<Parameter>& parameters = kernel.signature.parameters;
    KernelCall call;
    boost::container::small_vector<std::uint64_t, 8> offsets;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Word* own = words + kernel.first_word[i];
        const auto in_memory = std::ranges::find(plain, i, &PlainArgument::parameter);
        const Parameter::Kind kind = parameters[i].kind;
        std::uint64_t offset = 0;
        if (in_memory != plain.end()) {
            call.allocation(to, in_memory->pointer);
            // It may be negative, and the device's addresses wider than the host's.
            offset = static_cast<std::ptrdiff_t>(in_memory->pointer.offset);
        } else if (by_address && kind == Parameter::Kind::Global) {
            call.memory(nullptr);
            offset = *own;
        } else {
            call.argument(parameters[i], own);
        }
        if (with_offsets &&
            (kind == Parameter::Kind::Global || kind == Parameter::Kind::Constant)) {
            offsets.push_back(offset);
        }
    }
    for (const std::uint64_t offset : offsets) {
        call.number(offset);
    }
    return call;
}

} // namespace

bool needs_offsets(const SlabSpace& slabs, const LaunchList& list, Lone lone,
                   const OpenDevice& device) {
    return has_offsets(list.plain_of(lone.member)) ||
           (!device.info.has_svm && has_slice_of_slab(slabs, list, lone.member));
}

void enqueue_lone(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list, Lone lone) {
    const Member& member = list.members[lone.member];
    KernelState& kernel = list.kernel_of(member);
    std::span<const PlainArgument> plain = list.plain_of(lone.member);
    std::vector<PlainArgument> changed;
    if (!to.device().info.has_svm) {
        changed = plain_arguments_of(to.slabs(), list, lone.member, to.index());
        plain = changed;
    }
    const bool has_slices = has_offsets(plain);
    const KernelForm* rewritten =
        has_slices ? offset_form(to, list, member) : address_form(to, list, member);
    std::vector<Move> results;
    if (has_slices && rewritten == nullptr) {
        changed = std::vector(plain.begin(), plain.end());
        results = use_temporaries(to, kernels, kernel.signature, changed);
        plain = changed;
    }
    const bool by_address = rewritten != nullptr && !has_slices;
    KernelCall call =
        call_for(to, kernel, list.words_of(member).data(), plain, rewritten != nullptr, by_address);
    if (by_address) {
        call.reaches({list.allocations.data(), list.allocations.size()});
    }
    call.enqueue(to, objects_of(kernel),
                 rewritten != nullptr ? *rewritten : kernel.built->plain(to.index()),
                 list.range_of(member));
    for (const Move& result : results) {
        enqueue_move(to, kernels, result);
    }
}

VariantGuard::Shape shape_of(const SlabSpace& slabs, const LaunchList& list, Lone lone,
                             const OpenDevice& device) {
    const Member& member = list.members[lone.member];
    const Range& range = list.range_of(member);
    const std::size_t form = needs_offsets(slabs, list, lone, device) ? 2 : 0;
    return {{list.kernel_of(member).built->identity() + form, device.device(), range.has_local(),
             range.has_local() ? range.local_size() : range.global_size()},
            range.global_size(),
            range.global_offset() != Range::Sizes{}};
}

} // namespace clmulti::detail
