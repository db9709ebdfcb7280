// Decides which sets of kernels get a fused form, and gives up those that do not pay.
#pragma once

#include "schedule/merge/kernel_forms.hpp"
#include "schedule/model/device_traits.hpp"
#include "schedule/model/step.hpp"

#include <map>

namespace clmulti::detail {

/// A set of kernels whose launches have been seen together on one device.
struct Fusion {
    /// The least time that spells with it have taken, against their estimate.
    struct Timing {
        double best = std::numeric_limits<double>::infinity();
        unsigned samples = 0;
    };

    static constexpr unsigned most_trials = 256;

    DeviceIndex device{};
    /// Sorted by serial.
    std::vector<std::uint64_t> serials;
    std::vector<std::weak_ptr<KernelState>> kernels{};
    /// Null until it has recurred enough to be compiled.
    std::shared_ptr<FusedForm> form{};
    /// How often it has been seen, and the driver launches that fusing would have saved.
    std::size_t sightings = 0;
    std::size_t savings = 0;
    /// What follows was measured with launches of this weight; see Spell::weight().
    int weight = 0;
    unsigned changes_of_weight_left = 8;
    Timing fused{};
    Timing unfused{};
    /// Unfused steps that it may still run, to have something to compare with.
    unsigned trials_left = most_trials;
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
    /// Gives the set a form without waiting for it to recur, as when an earlier run had one.
    void expect(std::span<const std::shared_ptr<KernelState>> kernels, DeviceIndex device);
    std::span<const std::shared_ptr<Fusion>> with_forms() const { return compiled_; }
    /// Changes whenever a step that asked for the set might be merged differently.
    std::size_t standing_of(const Fusion& fusion) const {
        const auto state = fusion.form ? fusion.form->state.load() : FusedForm::State::Compiling;
        return fusion.is_in_use() ? 0 : 1 + static_cast<std::size_t>(state) + 3 * compiled_.size();
    }
    /// A step is about to run that fusing by this set spares, or would spare, driver launches.
    void note_use(Fusion& fusion, std::size_t savings);

    /// Ends are seen only now and then, so steps cannot be timed one by one. What is timed is a
    /// *spell*: from a start with nothing in flight until nothing is again. These say that a step
    /// of the spell has ended, or one whose time has no estimate, and that the spell is over.
    void note_ended(const Launches& launches, double started_at, const Pace& pace);
    void note_other_work() { spell_.is_telling = false; }
    void note_idle(const Sighting& sighting);

private:
    struct Spell {
        struct Use {
            std::shared_ptr<Fusion> fusion;
            std::size_t savings = 0;
            /// Steps that asked for the set: all, those merged while it was in use, and fused ones.
            std::size_t steps = 0;
            std::size_t while_in_use = 0;
            std::size_t fused = 0;
        };

        /// All of its steps have an estimate, and ended well.
        bool is_telling = true;
        SmallVector<Use, 2> uses{};
        double first_start = std::numeric_limits<double>::infinity();
        double last_start = 0;
        /// Estimates: for the driver if nothing is fused, and for the device.
        double launching = 0;
        double running = 0;

        /// Grows by one where launches keep the device busy for eight times as long.
        int weight() const;
    };

    void start_form(Fusion& fusion);
    static void judge(Fusion& fusion, bool is_fused, const Spell& spell, double seconds);

    Spell spell_;
    KernelForms& forms_;
    std::map<std::pair<DeviceIndex, std::vector<std::uint64_t>>, std::shared_ptr<Fusion>> sets_;
    /// Those that have a form, in any state, the latest last.
    std::vector<std::shared_ptr<Fusion>> compiled_;
};

} // namespace clmulti::detail
