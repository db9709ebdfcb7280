// Keeps apart the launches of one kernel that PoCL before version 7 cannot run at once.
#pragma once

#include "schedule/order/ledger.hpp"

#include <compare>

namespace clmulti::detail {

/// For each local size PoCL loads another variant of a kernel when a launch is wider than the last
/// variant used allows, or has an offset that it does not. When a launch ends, PoCL releases that
/// last variant, whichever one ran, and aborts if the count goes wrong. So a launch that may switch
/// variants runs beside launches of its own shape only.
class VariantGuard {
public:
    /// The running step that this one must wait for. Null means that it starts now.
    Step* enter(const Step& step, const Ledger& ledger);

private:
    /// Launches with equal keys get the same local size.
    struct Key {
        DeviceIndex device{};
        int form = 0;
        bool local_is_given = false;
        /// The local size, or else the global size that the driver derives it from.
        Range::Sizes sizes{};
        auto operator<=>(const Key&) const = default; // NOLINT(modernize-use-nullptr)
    };

    struct Shape {
        Key key;
        Range::Sizes global{};
        bool has_offset = false;
        bool operator==(const Shape&) const = default;
    };

    static Shape shape_of(const Step& step);
    bool is_settled(const Shape& shape) const;
    void settle(const Shape& shape);

    /// Shapes that the last variant used is known to allow.
    std::multimap<Key, Shape> settled_;
    std::map<LaneIndex, StepId> last_on_lane_;
    /// The last launch that may have switched variants.
    StepId switcher_ = StepId::None;
    Shape switched_to_;
    bool may_join_switcher_ = false;
};

} // namespace clmulti::detail
