#include "execute/launch/variant_guard.hpp"

#include "schedule/merge/batch_table.hpp"

namespace clmulti::detail {

VariantGuard::Shape VariantGuard::shape_of(const Step& step) {
    const Launches& launches = std::get<Launches>(step.work->what);
    if (launches.by_table()) {
        const auto [x, y, z] = BatchTable(launches, launches.batch_local, 0).global_size();
        // Only the widest dimension counts, so batches that differ in their rows are as a rule
        // alike.
        return {{step.device, 0, true, launches.batch_local},
                {std::max(x, y), 0, z > std::max(x, y) ? z : 0}};
    }
    const Range& range = launches.range;
    return {{step.device, launches.has_plain_offsets() ? 1 : 2, range.has_local(),
             range.has_local() ? range.local_size() : range.global_size()},
            range.global_size(),
            range.global_offset() != Range::Sizes{}};
}

bool VariantGuard::is_settled(const Shape& shape) const {
    const auto [first, last] = settled_.equal_range(shape.key);
    return std::any_of(first, last, [&](const auto& entry) {
        const Shape& known = entry.second;
        return (known.has_offset || !shape.has_offset) &&
               std::ranges::equal(shape.global, known.global, std::less_equal());
    });
}

void VariantGuard::settle(const Shape& shape) {
    constexpr std::size_t most_remembered = 8192;
    // The new variant may be narrower than those for the other kind of launch, or take no offset.
    if (shape.has_offset != switched_to_.has_offset || settled_.size() >= most_remembered) {
        settled_.clear();
    }
    settled_.emplace(shape.key, shape);
    switched_to_ = shape;
}

Step* VariantGuard::enter(const Step& step, const Ledger& ledger) {
    // Its own lane runs in order anyway.
    const auto running = [&](StepId id) {
        Step* other = ledger.find(id);
        return other != nullptr && !other->ended && other->lane != step.lane ? other : nullptr;
    };
    const Shape shape = shape_of(step);
    if (!is_settled(shape)) {
        for (const auto& [lane, id] : last_on_lane_) {
            if (Step* rival = running(id)) {
                return rival;
            }
        }
        // Earlier launches on this lane are not over yet, so then even its own shape must wait.
        const Step* before = ledger.find(last_on_lane_[step.lane]);
        may_join_switcher_ = before == nullptr || before->ended;
        settle(shape);
        switcher_ = step.id;
    } else if (Step* rival = running(switcher_);
               rival != nullptr && !(may_join_switcher_ && shape == switched_to_)) {
        return rival;
    }
    last_on_lane_[step.lane] = step.id;
    return nullptr;
}

} // namespace clmulti::detail
