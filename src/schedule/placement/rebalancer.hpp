// Evens out a burst of launches that keeps repeating, with the hindsight that placement lacks.
#pragma once

#include "schedule/placement/cost_model.hpp"

namespace clmulti::detail {

/// Placed one by one, a large job that comes late finds every fast device busy. So when a burst
/// equals the one before it, its jobs are shared out anew for the next. A job is a set of launches
/// that are linked by the data they write.
class Rebalancer {
public:
    explicit Rebalancer(const CostModel& costs) : costs_(costs) {}

    /// For the next launch, as long as this burst repeats the one that was shared out.
    std::optional<DeviceIndex> device_for(const Command& command) const;
    void note_planned(const Command& command, DeviceIndex device) {
        if (!burst_.is_hopeless) {
            record(command, device);
        }
    }
    void end_burst();

private:
    struct Choice {
        /// Stands for all launches of the burst up to this one.
        std::size_t signature = 0;
        DeviceIndex device{};
    };
    struct Seen {
        Choice choice;
        PerDevice<double> seconds;
        /// Of the data that it was the first to write.
        std::size_t bytes = 0;
    };
    struct Written {
        std::size_t end = 0;
        std::size_t by_launch = 0;
    };
    struct Burst {
        /// It is too long to remember, or has work that cannot go to any device.
        bool is_hopeless = false;
        double noise_margin = 0;
        std::vector<Seen> launches;
        /// Pairs of launches that belong to one job.
        std::vector<std::pair<std::size_t, std::size_t>> links;
        /// By buffer and first byte.
        std::map<std::pair<BufferId, std::size_t>, Written> written;
    };

    std::size_t signature_with(const Command& command) const;
    void record(const Command& command, DeviceIndex device);
    void share_out();

    const CostModel& costs_;
    Burst burst_;
    std::size_t last_signature_ = 0;
    /// Bursts in a row that have equalled the one before.
    std::size_t repeats_ = 0;
    std::vector<Choice> plan_;
};

} // namespace clmulti::detail
