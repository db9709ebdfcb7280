#include "execute/slab_turns.hpp"

namespace clmulti::detail {

Step* SlabTurns::task_before(const Step& step) const {
    Step* task = step.behind.task != StepId::None ? ledger_.find(step.behind.task) : nullptr;
    return task != nullptr && !slab_uses_of(step, devices_).empty() ? task : nullptr;
}

bool SlabTurns::take(Step& step) {
    const std::size_t own_waits = step.waits.size();
    for (const SlabUse& use : slab_uses_of(step, devices_)) {
        turns_.resize(std::max<std::size_t>(turns_.size(), use.slab + 1));
        std::vector<Turn>& turns = turns_[use.slab];
        if (std::ranges::count(turns, step.id, &Turn::step) > 0) {
            return false;
        }
        // Forgets the turns that are over, and those for which this one can stand.
        std::erase_if(turns, [&](const Turn& turn) {
            const Step* earlier = ledger_.find(turn.step);
            if (earlier == nullptr || earlier->ended) {
                return true;
            }
            if (earlier->lane == step.lane && step.lane != LaneIndex::None) {
                return use.writes || !turn.writes;
            }
            if ((use.writes || turn.writes) &&
                std::ranges::count(step.waits, turn.step, &Need::step) == 0) {
                step.waits.push_back({turn.step});
            }
            return false;
        });
        turns.push_back({step.id, use.writes});
    }
    return step.waits.size() > own_waits;
}

} // namespace clmulti::detail
