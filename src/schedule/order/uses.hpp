// What a hazard map holds for each part of a buffer.
#pragma once

#include "schedule/model/ids.hpp"

#include <boost/container/small_vector.hpp>

namespace clmulti::detail {

using Readers = boost::container::small_vector<StepId, 2>;

/// What hazard maps ask in order to stay small.
class Progress {
public:
    virtual ~Progress() = default;

    /// The step has ended well, so nothing needs to remember it.
    virtual bool is_history(StepId step) const = 0;
    /// Drops readers that have ended, or that another in the list is sure to follow.
    virtual void prune(Readers& readers) const = 0;
};

/// The step that last wrote some bytes, and those that have read them since.
struct Uses {
    StepId writer = StepId::None;
    bool written_by_launch = false;
    std::uint32_t prune_at = 4;
    Readers readers{};

    void write(StepId step, bool by_launch) {
        writer = step;
        written_by_launch = by_launch;
        readers.clear();
    }

    void read(StepId step, const Progress& progress) {
        if (step == writer || (!readers.empty() && readers.back() == step)) {
            return;
        }
        if (readers.size() >= prune_at) {
            progress.prune(readers);
            prune_at = static_cast<std::uint32_t>(2 * readers.size() + 8);
        }
        readers.push_back(step);
    }

    /// Drops the steps that no longer matter, and says whether that was all of them.
    bool forget_history(const Progress& progress) {
        if (progress.is_history(writer)) {
            writer = StepId::None;
        }
        progress.prune(readers);
        return writer == StepId::None && readers.empty();
    }
};

} // namespace clmulti::detail
