// Lays the members of a batch out as the rows of one driver launch.
#pragma once

#include "schedule/model/step.hpp"

namespace clmulti::detail {

/// Every row gets the same box of work-groups. Members of unequal size are cut into several rows,
/// with the box chosen to balance idle groups against the size of the table.
class BatchTable {
public:
    /// A table of up to `inline_bytes` needs no upload, which the choice takes into account.
    BatchTable(const Launches& launches, const Range::Sizes& local, std::size_t inline_bytes);

    Range::Sizes global_size() const;
    std::size_t word_count() const { return rows_ * stride_; }
    void write(Word* table) const;

private:
    using Groups = std::array<std::uint32_t, 3>;

    void fit_part(const Stretch& part);
    void fit_members(std::size_t inline_bytes);
    void fit_exactly();
    std::size_t rows_with(const Groups& box) const;

    const Launches& launches_;
    Range::Sizes local_;
    std::size_t stride_;
    /// For each member; empty when all are alike and take one row each.
    std::vector<Groups> groups_;
    Groups first_{};
    Groups box_{};
    std::size_t rows_ = 0;
};

} // namespace clmulti::detail
