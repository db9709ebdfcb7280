#include "schedule/merge/strands.hpp"

#include "common/arithmetic.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <bit>
#include <numeric>

namespace clmulti::detail {
namespace {

/// Numbers the distinct address ranges that it is shown. Launches mostly repeat a few.
class DistinctRanges {
public:
    explicit DistinctRanges(std::size_t most) : slots_(std::bit_ceil(2 * most + 1), 0) {}

    std::uint32_t number_of(ByteRange range) {
        for (std::size_t at = ((range.begin + 31 * range.end) * golden_ratio) >> 32;; ++at) {
            std::uint32_t& slot = slots_[at & (slots_.size() - 1)];
            if (slot == 0) {
                all.push_back(range);
                slot = static_cast<std::uint32_t>(all.size());
            }
            if (all[slot - 1] == range) {
                return slot - 1;
            }
        }
    }

    std::vector<ByteRange> all;

private:
    std::vector<std::uint32_t> slots_;
};

/// Which bytes each work-item of a launch touches through one pointer, with a real address as base.
struct Mapping {
    OwnElement element;
    /// The range's sizes; all 0 in one dimension, where launches of any size count alike.
    Range::Sizes sizes{};
};

/// Nothing unless both are there, and each byte belongs to work-items of one position.
std::optional<Mapping> joined(const std::optional<Mapping>& a, const std::optional<Mapping>& b) {
    if (!a || !b || a->sizes != b->sizes) {
        return std::nullopt;
    }
    const auto element = a->element == b->element ? a->element : joined(a->element, b->element);
    return element ? std::optional(Mapping{*element, a->sizes}) : std::nullopt;
}

/// A run of overlapping address ranges.
struct Cluster {
    bool is_written = false;
    bool is_shared = false;
    std::optional<std::uint32_t> first_user{};
    std::optional<Mapping> mapping{};
};

/// Gives each range the number of its cluster.
std::vector<std::uint32_t> clusters_of(const std::vector<ByteRange>& ranges) {
    std::vector<std::uint32_t> order(ranges.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::uint32_t range) { return ranges[range].begin; });
    std::vector<std::uint32_t> clusters(ranges.size());
    std::uint32_t cluster = 0;
    std::size_t end = 0;
    for (const std::uint32_t range : order) {
        cluster = ranges[range].begin < end ? cluster : range;
        end = std::max(end, ranges[range].end);
        clusters[range] = cluster;
    }
    return clusters;
}

/// Remembers the mappings of each kernel's last launch, as the next mostly has the same.
class Mappings {
public:
    explicit Mappings(const LaunchList& list) : list_(list), known_(list.kernels.size()) {}

    /// Nothing unless the work-items touch their own elements only.
    std::optional<Mapping> of(const Member& member, std::size_t parameter) {
        const KernelState& kernel = list_.kernel_of(member);
        const std::span<const Word> words = list_.words_of(member);
        Known& known = known_[member.kernel];
        const auto is_same = [&](std::size_t word) { return words[word] == known.words[word]; };
        if (known.by_parameter.empty() || known.range != member.range ||
            !std::ranges::all_of(kernel.signature.footprint.words_used(), is_same)) {
            known.range = member.range;
            known.words = words;
            known.by_parameter.assign(kernel.signature.parameters.size(), std::nullopt);
        }
        std::optional<Mapping>& mapping = known.by_parameter[parameter];
        mapping = mapping ? mapping : work_out(kernel, parameter, list_.range_of(member), words);
        std::optional<Mapping> placed = mapping;
        if (placed) {
            placed->element.base += static_cast<std::int64_t>(words[kernel.first_word[parameter]]);
        }
        return placed;
    }

private:
    struct Known {
        std::uint32_t range = 0;
        std::span<const Word> words;
        std::vector<std::optional<Mapping>> by_parameter;
    };

    static std::optional<Mapping> work_out(const KernelState& kernel, std::size_t parameter,
                                           const Range& range, std::span<const Word> words) {
        const Parameter& declared = kernel.signature.parameters[parameter];
        const Range::Sizes& sizes = range.global_size();
        const auto side = [&](bool writes) -> std::optional<Mapping> {
            const auto element =
                kernel.signature.footprint.own_element(parameter, writes, range, words);
            if (!element || kernel.needs_group) {
                return std::nullopt;
            }
            return Mapping{*element, sizes[1] * sizes[2] == 1 ? Range::Sizes{} : sizes};
        };
        return declared.writes && declared.reads ? joined(side(true), side(false))
                                                 : side(declared.writes);
    }

    const LaunchList& list_;
    std::vector<Known> known_;
};

} // namespace

Strands strands_of(const LaunchList& list, std::span<const MemberIndex> members) {
    // Each reach of each member in turn gets the number of its range, and then of its cluster.
    std::vector<std::uint32_t> numbers;
    const auto for_each_reach = [&](const auto& visit) {
        std::size_t position = 0;
        for (std::uint32_t user = 0; user < members.size(); ++user) {
            for (const Reach& reach : list.reaches_of(members[user])) {
                visit(user, reach, position++);
            }
        }
    };
    for_each_reach([&](auto&&...) { numbers.push_back(0); });
    DistinctRanges ranges(numbers.size());
    for_each_reach([&](std::uint32_t, const Reach& reach, std::size_t position) {
        numbers[position] = ranges.number_of(reach.addresses);
    });
    const std::vector<std::uint32_t> cluster_of = clusters_of(ranges.all);
    std::vector<Cluster> clusters(ranges.all.size());
    for_each_reach([&](std::uint32_t user, const Reach& reach, std::size_t position) {
        Cluster& cluster = clusters[cluster_of[numbers[position]]];
        cluster.is_written |= reach.writes;
        cluster.first_user = cluster.first_user.value_or(user);
        cluster.is_shared |= cluster.first_user != user;
    });

    Strands strands{
        .members = std::vector<MemberIndex>(members.size()), .ends = {}, .are_elementwise = true};
    boost::disjoint_sets_with_storage<> linked(members.size());
    Mappings mappings(list);
    for_each_reach([&](std::uint32_t user, const Reach& reach, std::size_t position) {
        Cluster& cluster = clusters[cluster_of[numbers[position]]];
        if (!cluster.is_written || !cluster.is_shared) {
            return;
        }
        linked.union_set(cluster.first_user.value_or(user), user);
        if (strands.are_elementwise) {
            const auto mapping = reach.parameter != no_parameter
                                     ? mappings.of(list.members[members[user]], reach.parameter)
                                     : std::nullopt;
            cluster.mapping = cluster.mapping ? joined(cluster.mapping, mapping) : mapping;
            strands.are_elementwise = cluster.mapping.has_value();
        }
    });

    // A counting sort by strand.
    std::vector<std::uint32_t> next(members.size());
    for (std::uint32_t user = 0; user < members.size(); ++user) {
        ++next[linked.find_set(user)];
    }
    std::uint32_t end = 0;
    for (std::uint32_t& count : next) {
        if (count > 0) {
            count = std::exchange(end, end + count);
            strands.ends.push_back(end);
        }
    }
    for (std::uint32_t user = 0; user < members.size(); ++user) {
        strands.members[next[linked.find_set(user)]++] = members[user];
    }
    return strands;
}

} // namespace clmulti::detail
