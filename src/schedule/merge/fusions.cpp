#include "schedule/merge/fusions.hpp"

namespace clmulti::detail {
namespace {

constexpr std::size_t most_sets = 1024;
constexpr std::size_t most_forms = 64;
/// A compile takes as long as many thousand launches, if on another thread. So a set must have come
/// back, and have had more than a few launches to save.
constexpr std::size_t fewest_sightings = 2;
constexpr std::size_t least_savings = 16;
/// Disturbances only add time, so the best of a few samples is close to the truth.
constexpr unsigned enough_samples = 6;
constexpr double tolerated_slowdown = 1.05;

bool has_lost_a_kernel(const std::shared_ptr<Fusion>& fusion) {
    return std::ranges::any_of(fusion->kernels, &std::weak_ptr<KernelState>::expired);
}

} // namespace

std::shared_ptr<Fusion> Fusions::find(std::span<const std::shared_ptr<KernelState>> kernels,
                                      DeviceIndex device) {
    SmallVector<std::uint64_t, 32> serials;
    for (const auto& kernel : kernels) {
        serials.push_back(kernel->serial);
    }
    std::sort(serials.begin(), serials.end());
    // The smallest form that is ready, as it needs the fewest registers, or else one on its way.
    const auto rank = [](const Fusion& each) {
        return std::pair(!each.is_ready(), each.serials.size());
    };
    const std::shared_ptr<Fusion>* best = nullptr;
    for (const std::shared_ptr<Fusion>& each : compiled_) {
        // What is known of a form that was given up says little about a part of its set.
        const bool is_given_up =
            each->is_slower || each->form->state == FusedForm::State::Impossible;
        if (each->device == device && (!is_given_up || each->serials.size() == serials.size()) &&
            (best == nullptr || rank(*each) < rank(**best)) &&
            std::includes(each->serials.begin(), each->serials.end(), serials.begin(),
                          serials.end())) {
            best = &each;
        }
    }
    if (best != nullptr) {
        return *best;
    }
    if (sets_.size() >= most_sets) {
        sets_.clear();
    }
    const std::vector<std::uint64_t> key(serials.begin(), serials.end());
    std::shared_ptr<Fusion>& fusion = sets_[{device, key}];
    if (!fusion) {
        fusion = std::make_shared<Fusion>(Fusion{device, key, {kernels.begin(), kernels.end()}});
    }
    return fusion;
}

void Fusions::note_use(Fusion& fusion, std::size_t savings) {
    if (fusion.form) {
        fusion.is_on_trial = fusion.is_on_trial && --fusion.trials_left > 0;
        return;
    }
    fusion.savings += savings;
    // One at a time: while it compiles, the smaller sets that a program shows at first grow whole.
    if (++fusion.sightings < fewest_sightings || fusion.savings < least_savings ||
        (!compiled_.empty() && compiled_.back()->form->state == FusedForm::State::Compiling)) {
        return;
    }
    if (compiled_.size() >= most_forms) {
        std::erase_if(compiled_, has_lost_a_kernel);
    }
    const auto known = sets_.find({fusion.device, fusion.serials});
    if (compiled_.size() >= most_forms || known == sets_.end() || known->second.get() != &fusion) {
        return;
    }
    // The step that uses the set keeps its kernels alive.
    const std::vector<std::shared_ptr<KernelState>> kernels(fusion.kernels.begin(),
                                                            fusion.kernels.end());
    fusion.form = forms_.fuse(kernels, fusion.device);
    compiled_.push_back(std::move(sets_.extract(known).mapped()));
}

void Fusions::note_time(const Launches& launches, double seconds, const Pace& pace) {
    Fusion& fusion = *launches.fusions.front().fusion;
    const double launching = static_cast<double>(launches.unfused_launches) * pace.driver_launch;
    const double slowness = seconds / (launching + launches.seconds());
    Fusion::Timing& timing = launches.is_fused ? fusion.fused : fusion.unfused;
    timing = {std::min(timing.best, slowness), timing.samples + 1};
    // A step that beats even half of what the driver would have taken needs no comparison.
    fusion.has_won |= launches.is_fused && seconds < launching / 2;
    if (fusion.has_won || fusion.fused.samples < enough_samples) {
        return;
    }
    const bool can_compare = fusion.unfused.samples >= enough_samples;
    fusion.is_on_trial = !can_compare && fusion.trials_left > 0;
    fusion.is_slower |= can_compare && fusion.fused.best > tolerated_slowdown * fusion.unfused.best;
}

} // namespace clmulti::detail
