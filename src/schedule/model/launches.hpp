// The launches of one step, and the driver launches that they become.
#pragma once

#include "schedule/model/command.hpp"
#include "schedule/model/kernel_state.hpp"

namespace clmulti::detail {

template <class T, std::size_t Inline>
using SmallVector = boost::container::small_vector<T, Inline>;

/// A kernel argument that lies in a plain `cl_mem`.
struct PlainArgument {
    std::uint32_t member = 0;
    std::uint16_t parameter = 0;
    /// Where the pointer points; the offset wraps when that is before the `cl_mem`.
    Place pointer;
    /// What is touched, within the `cl_mem`.
    ByteRange touched;
    bool writes = false;
    Basis basis = Basis::Source;
};

/// Addresses that a launch touches in SVM or in a slab.
struct Reach {
    ByteRange addresses;
    Stripes stripes{};
    std::uint16_t parameter = no_parameter;
    bool writes = false;
    Basis basis = Basis::Source;
};

/// One of the user's launches. Its numbers are positions in the vectors of its LaunchList.
struct Member {
    std::uint16_t kernel = 0;
    /// One more than that of the deepest member that it needs, or 0. So members of one depth are
    /// independent, and those that it needs come before it.
    std::uint16_t depth = 0;
    std::uint32_t range = 0;
    std::uint32_t first_word = 0;
    std::uint32_t first_reach = 0;
    /// As Launch::effort, or a guess where that is infinite and the kernel has been quick.
    float effort = 0;
    /// Its data is all in SVM or in slabs, where a table can point to it.
    bool can_merge = false;
    /// It counts in KernelCounts::ordered.
    bool is_ordered = false;
};

using MemberIndex = std::uint32_t;

/// Launches in program order, with their arguments.
struct LaunchList {
    struct Kernel {
        std::shared_ptr<KernelState> state;
        /// Of its launches in this list.
        KernelCounts counts{};
        std::size_t work_items = 0;
        /// One more than the greatest depth among them.
        std::uint32_t depths = 0;
        std::uint32_t last_range = 0;
        /// Its batched form has been found ready.
        bool is_batched = false;
    };

    KernelState& kernel_of(const Member& member) const { return *kernels[member.kernel].state; }
    const Range& range_of(const Member& member) const { return ranges[member.range]; }
    /// The argument words, with addresses in those of pointers.
    std::span<const Word> words_of(const Member& member) const {
        return {words.data() + member.first_word, kernel_of(member).word_count()};
    }
    std::span<const Reach> reaches_of(MemberIndex index) const {
        const std::size_t end =
            index + 1 < members.size() ? members[index + 1].first_reach : reaches.size();
        return {reaches.data() + members[index].first_reach, reaches.data() + end};
    }
    std::span<const PlainArgument> plain_of(MemberIndex index) const {
        // Clang 14 cannot compile the subrange that equal_range() returns.
        return {std::ranges::lower_bound(plain, index, {}, &PlainArgument::member),
                std::ranges::upper_bound(plain, index, {}, &PlainArgument::member)};
    }

    void clear() {
        std::apply(
            [](auto&... each) { (each.clear(), ...); },
            std::tie(members, kernels, ranges, words, reaches, plain, allocations, samplers));
    }

    SmallVector<Member, 4> members;
    SmallVector<Kernel, 2> kernels;
    SmallVector<Range, 1> ranges;
    SmallVector<Word, 16> words;
    SmallVector<Reach, 6> reaches;
    std::vector<PlainArgument> plain;
    /// The SVM allocations or slabs that the words point into.
    SmallVector<void*, 4> allocations;
    std::vector<std::shared_ptr<_cl_sampler>> samplers;
};

/// What the executor keeps of a table between the runs of a graph.
struct EncodedTable;
struct FusedForm;

/// A launch of the kernel as it was written.
struct Lone {
    MemberIndex member = 0;
};

/// How the members of a merged launch are kept in order, the cheapest way first.
enum class Way : std::uint8_t {
    /// They are independent.
    SideBySide,
    /// Work-item i of each member of a strand needs only work-item i of those before it, counting
    /// along the first dimension first. So one real work-item runs them all, with no barrier.
    OwnElement,
    /// One work-group runs all of a strand, with a barrier after each member.
    OneGroup,
    /// Work-groups draw pieces of work in order, and wait until all of the level before is done.
    Counters,
};

/// Launches that one generated kernel runs from a table.
struct Merged {
    /// Holds the bodies of the members' kernels. It is null in the simplest case, a *batch*:
    /// launches of one kernel side by side, for which every kernel has a form of its own.
    std::shared_ptr<FusedForm> form{};
    Way way = Way::SideBySide;
    /// One of its work-groups. Only those of a batch have more than one dimension.
    Range::Sizes local{};
    std::vector<MemberIndex> members{};
    /// Cuts `members` into consecutive parts, unless they run side by side. With Counters these are
    /// *levels*, which run in order, and whose members are independent. Otherwise they are
    /// *strands*, whose members run in order, and which are independent of each other.
    std::vector<std::uint32_t> ends{};
    /// Only these work-items of each member run, counting along the first dimension first. That is
    /// for OwnElement, and for a batch of one, by which a share of a split sees the whole range.
    Stretch items{0, SIZE_MAX};
    std::shared_ptr<EncodedTable> table{};

    bool is_batch() const { return form == nullptr; }
};

using DriverLaunch = std::variant<Lone, Merged>;

/// Which launches share a step.
enum class Company : std::uint8_t {
    /// None but this one.
    Alone,
    /// The same, and it is one device's share of a split launch.
    Share,
    /// Launches of any kernels, dependent or not, that take little longer to run than to enqueue.
    Brief,
    /// Longer independent launches of one kernel, none of which fills the device.
    Alike,
    /// Longer launches of equal size in which each work-item writes only its own elements.
    Elementwise,
};

struct Fusion;

/// A set of kernels that a step is fused by, or could be.
struct FusionUse {
    std::shared_ptr<Fusion> fusion;
    /// The driver launches that it spares.
    std::size_t savings = 0;
    /// What Fusions::standing_of() said.
    std::size_t standing = 0;
};

/// The planner fills in the list, and Merger the rest.
struct Launches {
    Company company = Company::Alone;
    LaunchList list{};
    std::size_t work_items = 0;
    /// Estimates, infinite if unknown: of the time that all members keep the whole device busy, and
    /// of the longest that one of their work-items takes.
    double busy_seconds = 0;
    double item_seconds = 0;
    /// Some member is taken to be brief only because its kernel has been.
    bool has_guesses = false;
    std::uint32_t depths = 0;
    /// About how many driver launches it takes if nothing is fused.
    std::size_t unfused_launches = 0;

    /// They run in this order.
    SmallVector<DriverLaunch, 1> plan{};
    SmallVector<FusionUse, 1> fusions{};
    bool is_fused = false;

    double seconds() const { return busy_seconds + item_seconds * depths; }
};

/// For when an argument has changed, or after a failure, which may have been that of their upload.
inline void drop_tables(Launches& launches) {
    for (DriverLaunch& launch : launches.plan) {
        if (auto* merged = std::get_if<Merged>(&launch)) {
            merged->table.reset();
        }
    }
}

} // namespace clmulti::detail
