// What a hazard map holds for each part of a buffer.
#pragma once

#include "schedule/model/stamp.hpp"

#include <boost/container/small_vector.hpp>

namespace clmulti::detail {

using Readers = boost::container::small_vector<Stamp, 2>;

/// What hazard maps ask in order to stay small.
class Progress {
public:
    virtual ~Progress() = default;

    /// The step has ended well, so nothing needs to remember it.
    virtual bool is_history(Stamp stamp) const = 0;
    /// Drops readers that have ended, or that another in the list is sure to follow.
    virtual void prune(Readers& readers) const = 0;
};

/// The step that last wrote some bytes, and those that have read them since.
struct Uses {
    Stamp writer = Stamp::None;
    bool written_by_launch = false;
    std::uint32_t prune_at = 4;
    Readers readers{};

    void write(Stamp stamp, bool by_launch) {
        writer = stamp;
        written_by_launch = by_launch;
        readers.clear();
    }

    void read(Stamp stamp, const Progress& progress) {
        if (stamp == writer || (!readers.empty() && readers.back() == stamp)) {
            return;
        }
        if (readers.size() >= prune_at) {
            progress.prune(readers);
            prune_at = static_cast<std::uint32_t>(2 * readers.size() + 8);
        }
        readers.push_back(stamp);
    }

    /// Drops the steps that no longer matter, and says whether that was all of them.
    bool forget_history(const Progress& progress) {
        if (progress.is_history(writer)) {
            writer = Stamp::None;
        }
        progress.prune(readers);
        return writer == Stamp::None && readers.empty();
    }
};

} // namespace clmulti::detail
