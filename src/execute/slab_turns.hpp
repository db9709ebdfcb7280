// Keeps two queues from using one slab at once, unless both only read it.
#pragma once

#include "schedule/data/slab_uses.hpp"
#include "schedule/order/ledger.hpp"

namespace clmulti::detail {

/// Steps take their turns in the order in which they become able to start, not in program order.
/// Otherwise a step that waits for a host task would hold up all work on its slab's other buffers.
class SlabTurns {
public:
    SlabTurns(const Devices& devices, const Ledger& ledger) : devices_(devices), ledger_(ledger) {}

    /// Adds to the step's waits what has an earlier turn at its slabs, and says whether there was
    /// any. Only the first call for a step counts; all else that it waits for must have started.
    bool take(Step& step);
    /// The task that the step must let end before it takes a turn, or null. A native task's
    /// commands may wait for the user, and the slab would stay taken for as long.
    Step* task_before(const Step& step) const;

private:
    struct Turn {
        StepId step = StepId::None;
        bool writes = false;
    };

    const Devices& devices_;
    const Ledger& ledger_;
    /// By slab. A step that fails may not wait for those before it, so each lane's last is kept.
    std::vector<std::vector<Turn>> turns_;
};

} // namespace clmulti::detail
