#include "launch/plan.hpp"

#include <algorithm>
#include <map>

namespace clmulti::bench {
namespace {

struct PartHistory {
    /// Empty, or the one last writer.
    std::vector<std::size_t> writer;
    std::vector<std::size_t> readers_since;
};

/// Who last used each part of a buffer.
class BufferHistory {
public:
    /// Enters a use by launch `index`, and adds to `found` the launches that it must follow.
    void enter(Elements part, bool writes, std::size_t index, std::vector<std::size_t>& found) {
        const auto end = part.count == 0 ? parts_.end() : split_at(part.first + part.count);
        for (auto at = split_at(part.first); at != end; ++at) {
            PartHistory& history = at->second;
            // Readers have waited for the writer, so who waits for them need not.
            const auto& earlier =
                writes && !history.readers_since.empty() ? history.readers_since : history.writer;
            found.insert(found.end(), earlier.begin(), earlier.end());
            if (writes) {
                history = {{index}, {}};
            } else {
                history.readers_since.push_back(index);
            }
        }
    }

private:
    using Parts = std::map<std::size_t, PartHistory>;

    Parts::iterator split_at(std::size_t element) {
        return parts_.try_emplace(element, std::prev(parts_.upper_bound(element))->second).first;
    }

    /// By first element. Each part reaches to the next.
    Parts parts_{{0, {}}};
};

/// The launches that launch `index` must follow, latest first. Enters it into the histories.
std::vector<std::size_t> predecessors(const Launch& launch, std::size_t index,
                                      std::vector<BufferHistory>& histories) {
    std::vector<std::size_t> found;
    for (const Operand& operand : launch.operands) {
        if (const auto* access = std::get_if<Access>(&operand)) {
            BufferHistory& history = histories[access->buffer];
            if (access->input.count > 0) {
                history.enter(access->input, false, index, found);
            }
            history.enter(access->part, access->writes, index, found);
        }
    }
    std::erase(found, index);
    std::ranges::sort(found, std::greater());
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

/// For each launch, those that it must follow.
using Dependencies = std::vector<std::vector<std::size_t>>;

/// Drops from `direct`, which has the latest first, what a later one of them follows anyway. So a
/// chain has one edge for each link. Only the nearest ancestors are looked at, to stay linear.
std::vector<std::size_t> without_implied(const std::vector<std::size_t>& direct,
                                         const Dependencies& earlier) {
    constexpr std::size_t most_ancestors = 128;
    std::vector<std::size_t> kept;
    std::vector<std::size_t> ancestors;
    std::size_t expanded = 0;
    for (const std::size_t launch : direct) {
        if (std::ranges::count(ancestors, launch) == 0) {
            kept.push_back(launch);
            ancestors.push_back(launch);
        }
        for (; expanded < ancestors.size() && ancestors.size() < most_ancestors; ++expanded) {
            for (const std::size_t older : earlier[ancestors[expanded]]) {
                if (older >= direct.back() && std::ranges::count(ancestors, older) == 0) {
                    ancestors.push_back(older);
                }
            }
        }
    }
    return kept;
}

/// `waits_for(queue, other, earlier)` says whether `queue` needs an event from launch `earlier`,
/// which is on queue `other`.
Plan make_plan(const Description& description, std::size_t queues,
               const std::function<bool(std::size_t, std::size_t, std::size_t)>& waits_for) {
    std::vector<BufferHistory> histories(description.buffers.size());
    Plan plan(description.launches.size());
    Dependencies dependencies(plan.size());
    for (std::size_t index = 0; index < plan.size(); ++index) {
        const Launch& launch = description.launches[index];
        plan[index].queue = launch.lane % queues;
        dependencies[index] = without_implied(predecessors(launch, index, histories), dependencies);
        for (const std::size_t earlier : dependencies[index]) {
            if (waits_for(plan[index].queue, plan[earlier].queue, earlier)) {
                plan[index].waits.push_back(earlier);
                plan[earlier].signals = true;
            }
        }
    }
    return plan;
}

} // namespace

Plan plan_by_dependencies(const Description& description) {
    return make_plan(description, 1, [](auto...) { return true; });
}

Plan plan_by_lanes(const Description& description, std::size_t queues) {
    if (queues > 1 && !description.phases.empty()) {
        throw std::logic_error("a host loop that reads values is planned for one queue only");
    }
    // For each pair of queues, the first launch of the second that the first has not waited for.
    std::vector<std::size_t> unseen(queues * queues);
    const auto needs_event = [&](std::size_t queue, std::size_t other, std::size_t earlier) {
        std::size_t& first_unseen = unseen[queue * queues + other];
        if (queue == other || earlier < first_unseen) {
            return false;
        }
        first_unseen = earlier + 1;
        return true;
    };
    return make_plan(description, queues, needs_event);
}

} // namespace clmulti::bench
