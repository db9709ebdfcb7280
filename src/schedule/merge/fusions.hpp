// Decides which sets of kernels get a fused form, and gives up those that do not pay.
#pragma once

#include "schedule/merge/kernel_forms.hpp"
#include "schedule/model/device_traits.hpp"

#include <map>

namespace clmulti::detail {

/// A set of kernels whose launches have been seen together on one device.
struct Fusion {
    /// The least time that its steps have been measured to take, against their estimate.
    struct Timing {
        double best = std::numeric_limits<double>::infinity();
        unsigned samples = 0;
    };

    DeviceIndex device{};
    /// Sorted by serial.
    std::vector<std::uint64_t> serials;
    std::vector<std::weak_ptr<KernelState>> kernels{};
    /// Null until it has recurred enough to be compiled.
    std::shared_ptr<FusedForm> form{};
    /// How often it has been seen, and the driver launches that fusing would have saved.
    std::size_t sightings = 0;
    std::size_t savings = 0;
    Timing fused{};
    Timing unfused{};
    /// Unfused steps that it may still run, to have something to compare with.
    unsigned trials_left = 32;
    bool is_on_trial = false;
    bool has_won = false;
    bool is_slower = false;

    bool is_ready() const { return form && form->state == FusedForm::State::Ready; }
    bool is_in_use() const { return is_ready() && !is_slower && !is_on_trial; }
};

class Fusions {
public:
    explicit Fusions(KernelForms& forms) : forms_(forms) {}

    /// The set for these kernels, or a larger one if that has a form already.
    std::shared_ptr<Fusion> find(std::span<const std::shared_ptr<KernelState>> kernels,
                                 DeviceIndex device);
    /// Changes whenever a step that asked for the set might be merged differently.
    std::size_t standing_of(const Fusion& fusion) const {
        const auto state = fusion.form ? fusion.form->state.load() : FusedForm::State::Compiling;
        return fusion.is_in_use() ? 0 : 1 + static_cast<std::size_t>(state) + 3 * compiled_.size();
    }
    /// A step is about to run that fusing by this set spares, or would spare, driver launches.
    void note_use(Fusion& fusion, std::size_t savings);
    /// A step that was fused by the set, or could have been, was timed.
    static void note_time(const Launches& launches, double seconds, const Pace& pace);

private:
    KernelForms& forms_;
    std::map<std::pair<DeviceIndex, std::vector<std::uint64_t>>, std::shared_ptr<Fusion>> sets_;
    /// Those that have a form, in any state, the latest last.
    std::vector<std::shared_ptr<Fusion>> compiled_;
};

} // namespace clmulti::detail
