#include "launch/plan.hpp"

#include <algorithm>

namespace clmulti::bench {
namespace {

struct BufferHistory {
    /// Empty, or the one last writer.
    std::vector<std::size_t> writer;
    std::vector<std::size_t> readers_since;
};

/// The launches that launch `index` must follow, latest first. Enters it into the histories.
std::vector<std::size_t> predecessors(const Launch& launch, std::size_t index,
                                      std::vector<BufferHistory>& histories) {
    std::vector<std::size_t> found;
    for (const Operand& operand : launch.operands) {
        const auto* access = std::get_if<Access>(&operand);
        if (access == nullptr) {
            continue;
        }
        BufferHistory& history = histories[access->buffer];
        // Readers have waited for the writer, so who waits for them need not.
        const auto& earlier = access->writes && !history.readers_since.empty()
                                  ? history.readers_since
                                  : history.writer;
        found.insert(found.end(), earlier.begin(), earlier.end());
        if (access->writes) {
            history = {{index}, {}};
        } else {
            history.readers_since.push_back(index);
        }
    }
    std::erase(found, index);
    std::ranges::sort(found, std::greater());
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

/// `waits_for(queue, other, earlier)` says whether `queue` needs an event from launch `earlier`,
/// which is on queue `other`.
template <class WaitsFor>
Plan make_plan(const Description& description, std::size_t queues, WaitsFor waits_for) {
    std::vector<BufferHistory> histories(description.buffers.size());
    Plan plan(description.launches.size());
    for (std::size_t index = 0; index < plan.size(); ++index) {
        const Launch& launch = description.launches[index];
        plan[index].queue = launch.lane % queues;
        for (const std::size_t earlier : predecessors(launch, index, histories)) {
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
