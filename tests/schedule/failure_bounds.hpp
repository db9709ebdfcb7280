// How far a failure may spread, worked out from the memory that steps touch.
#pragma once

#include "rig.hpp"

#include <set>

namespace clmulti::detail::simulation {

/// A step may fail if it was made to, or if it reads memory that such a step wrote last. A batch, a
/// pack of moves and a graph's run may each fail as a whole. This takes nothing from the
/// scheduler's own idea of who needs whom.
class FailureBounds {
public:
    explicit FailureBounds(Rig& rig);

    /// The test is about to make the step fail.
    void note_cause(const Step& step) { causes_.insert(step.id); }

    /// For when all steps have retired. Describes one that failed and had no reason to, if any did.
    std::string trace();
    /// After trace(): whether any of this host memory was last written by work that may have
    /// failed.
    bool may_be_spoiled(const Bytes& memory) const;

private:
    /// Steps that may fail together.
    struct Unit {
        std::map<StepId, std::string> steps;
        ByteSet read;
        ByteSet written;
        /// For a graph's run, which has a window to itself.
        std::optional<Ticket> run;
    };

    void add(const Step& step);

    std::vector<Unit> units_;
    std::set<StepId> causes_;
    std::set<StepId> failed_;
    ByteSet spoiled_;
};

} // namespace clmulti::detail::simulation
