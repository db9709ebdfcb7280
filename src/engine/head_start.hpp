// Decides when a caller starts its own launch, instead of leaving that to the dispatcher.
#pragma once

#include "schedule/model/command.hpp"
#include "schedule/model/device_traits.hpp"
#include "schedule/model/kernel_state.hpp"

#include <atomic>
#include <cmath>

namespace clmulti::detail {

/// After a long wait the dispatcher takes about 200 µs to wake and warm its cache, while the device
/// is idle. So the first long launches are started by their caller, which gives the device a
/// *head start*. They cannot be merged then, so none is taken whose like has been merged, and now
/// and then none at all, to find out whether they could be.
class HeadStart {
public:
    explicit HeadStart(const DeviceTraits& device)
        : least_operations_(4 * device.pace.driver_launch / device.pace.busy_operation),
          filling_items_(device.filling_items) {}

    /// Any thread may call it. A yes counts against `launches`.
    bool takes(const Launch& launch) {
        const std::size_t items = launch.work_items();
        const bool is_long = std::isinf(launch.effort)
                                 ? items >= filling_items_
                                 : launch.effort * static_cast<double>(items) >= least_operations_;
        return is_long && left_ >= 0 && items > launch.kernel->most_items_merged && left_-- > 0;
    }

    /// For when launches turn out to be independent. Their lanes are chosen better in one window.
    void end() {
        if (left_ != granted_ && left_ >= 0) {
            left_ = -1;
        }
    }

    /// All work has ended. One thread at a time may call it.
    void note_idle() {
        if (left_ != granted_) {
            left_ = granted_ = ++spells_ % spells_between_pauses == 0 ? 0 : launches;
        }
    }

    static constexpr int launches = 16;
    /// A prime, so that the pauses move through the waits of a program's loop.
    static constexpr unsigned spells_between_pauses = 7;

private:
    const double least_operations_;
    const std::size_t filling_items_;
    /// It falls below `granted_` when a long launch comes, even in a pause.
    std::atomic<int> left_ = 0;
    int granted_ = 0;
    unsigned spells_ = 0;
};

} // namespace clmulti::detail
