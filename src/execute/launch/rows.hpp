// Turns the members of a merged launch into rows of its table. See common/table.hpp.
#pragma once

#include "common/table.hpp"
#include "schedule/model/launches.hpp"

namespace clmulti::detail {

class Rows {
public:
    /// All of a row but its arguments.
    struct Frame {
        Word head = 0;
        RowShape shape{};
        Word teams_word = 0;
        std::size_t argument_words = 0;
        std::size_t words = 0;
        /// Of work-groups if there are teams, and otherwise of work-items.
        std::uint32_t count = 0;
        std::uint32_t teams = 0;

        bool has_shape() const { return words > 1 + argument_words; }
    };

    Rows(const LaunchList& list, const Merged& merged);

    /// Valid until the next call.
    const Frame& frame_of(const Member& member) { return look_up(member).frame; }
    /// Returns the end of the row.
    Word* write(const Member& member, Word* row);
    /// For the teams of whichever member has taken most so far.
    std::size_t local_bytes() const { return local_bytes_; }

private:
    /// One of the list's kernels. Its launches mostly share a range, so the last frame is kept.
    struct Kernel {
        Frame frame{};
        /// The list's range for which the frame holds.
        std::uint32_t range = UINT32_MAX;
        /// As in FusedKernel::Member.
        std::size_t index = 0;
        std::size_t variable_bytes = 0;
    };

    const Kernel& look_up(const Member& member) {
        Kernel& kernel = kernels_[member.kernel];
        if (kernel.range != member.range) {
            make_frame(member, kernel);
        }
        return kernel;
    }
    void make_frame(const Member& member, Kernel& kernel);
    void add_teams(const Member& member, Kernel& kernel);

    const LaunchList& list_;
    const Merged& merged_;
    SmallVector<Kernel, 8> kernels_;
    std::size_t local_bytes_ = local_alignment;
};

} // namespace clmulti::detail
