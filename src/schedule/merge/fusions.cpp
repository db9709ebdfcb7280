#include "schedule/merge/fusions.hpp"

#include <cmath>

namespace clmulti::detail {
namespace {

constexpr std::size_t most_sets = 1024;
constexpr std::size_t most_forms = 64;
/// A compile takes as long as many thousand launches, if on another thread. So a set must have come
/// back, and have had more than a few launches to save.
constexpr std::size_t fewest_sightings = 2;
constexpr std::size_t least_savings = 16;
/// Disturbances only add time, so the best of a few samples is close to the truth.
constexpr unsigned enough_short_samples = 6;
constexpr unsigned enough_long_samples = 3;
constexpr double shortest_long_spell = 1e-3;
constexpr double tolerated_slowdown = 1.03;

bool has_lost_a_kernel(const std::shared_ptr<Fusion>& fusion) {
    return std::ranges::any_of(fusion->kernels, [](const std::weak_ptr<KernelState>& each) {
        const std::shared_ptr<KernelState> kernel = each.lock();
        return !kernel || kernel->is_dropped;
    });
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
    start_form(fusion);
}

void Fusions::expect(std::span<const std::shared_ptr<KernelState>> kernels, DeviceIndex device) {
    if (std::ranges::all_of(
            kernels, [&](const auto& each) { return forms_.fusion_family(*each, device) != 0; })) {
        start_form(*find(kernels, device));
    }
}

void Fusions::start_form(Fusion& fusion) {
    if (compiled_.size() >= most_forms) {
        std::erase_if(compiled_, has_lost_a_kernel);
    }
    const auto known = sets_.find({fusion.device, fusion.serials});
    if (compiled_.size() >= most_forms || known == sets_.end() || known->second.get() != &fusion) {
        return;
    }
    // Whoever asks for the set keeps its kernels alive.
    const std::vector<std::shared_ptr<KernelState>> kernels(fusion.kernels.begin(),
                                                            fusion.kernels.end());
    fusion.form = forms_.fuse(kernels, fusion.device);
    compiled_.push_back(std::move(sets_.extract(known).mapped()));
}

void Fusions::note_ended(const Launches& launches, double started_at, const Pace& pace) {
    spell_.first_start = std::min(spell_.first_start, started_at);
    spell_.last_start = std::max(spell_.last_start, started_at);
    spell_.launching += static_cast<double>(launches.unfused_launches) * pace.driver_launch;
    spell_.running += launches.seconds();
    for (const FusionUse& use : launches.fusions) {
        auto known = std::ranges::find(spell_.uses, use.fusion, &Spell::Use::fusion);
        if (known == spell_.uses.end()) {
            // A program that never waits has one spell, which must not grow for ever.
            spell_.is_telling &= spell_.uses.size() < most_forms;
            if (!spell_.is_telling) {
                return;
            }
            known = spell_.uses.insert(known, {use.fusion});
        }
        known->savings += use.savings;
        ++known->steps;
        known->while_in_use += use.standing == 0 ? 1 : 0;
        known->fused += use.standing == 0 && launches.is_fused ? 1 : 0;
    }
}

void Fusions::note_idle(const Sighting& sighting) {
    const Spell spell = std::exchange(spell_, {});
    if (spell.uses.empty() || !spell.is_telling || !std::isfinite(spell.running)) {
        return;
    }
    // The time is put down to the set that matters most, if that was used throughout or not at all.
    const Spell::Use& use = *std::ranges::max_element(spell.uses, {}, &Spell::Use::savings);
    const bool is_fused = use.fused > 0;
    if (use.while_in_use != (is_fused ? use.steps : 0)) {
        return;
    }
    const double seconds = sighting.now - spell.first_start;
    // A time that is too long is harmless without fusing: it can only keep the set in use. With it,
    // the end must have been seen promptly, and the device must not have been waiting for calls.
    const bool is_sharp =
        sighting.last_look - spell.first_start > 0.9 * seconds || seconds < spell.launching;
    const bool waited_for_calls = spell.last_start - spell.first_start > 0.75 * seconds;
    if (!is_fused || (is_sharp && !waited_for_calls)) {
        judge(*use.fusion, is_fused, spell, seconds);
    }
}

int Fusions::Spell::weight() const { return std::ilogb(1 + 4 * running / launching) / 3; }

void Fusions::judge(Fusion& fusion, bool is_fused, const Spell& spell, double seconds) {
    // What was found for light launches says nothing about heavy ones of the same kernels.
    if (spell.weight() != fusion.weight) {
        if (fusion.changes_of_weight_left == 0) {
            return;
        }
        --fusion.changes_of_weight_left;
        fusion.weight = spell.weight();
        fusion.fused = fusion.unfused = {};
        fusion.trials_left = Fusion::most_trials;
        fusion.is_on_trial = fusion.has_won = fusion.is_slower = false;
    }
    const double slowness = seconds / (spell.launching + spell.running);
    Fusion::Timing& timing = is_fused ? fusion.fused : fusion.unfused;
    timing = {std::min(timing.best, slowness), timing.samples + 1};
    // A spell that takes a third of what the driver would have needs no comparison.
    fusion.has_won |= is_fused && seconds < spell.launching / 3;
    const unsigned enough_samples =
        seconds < shortest_long_spell ? enough_short_samples : enough_long_samples;
    if (fusion.has_won || fusion.fused.samples < enough_samples) {
        return;
    }
    const bool can_compare = fusion.unfused.samples >= enough_samples;
    fusion.is_on_trial = !can_compare && fusion.trials_left > 0;
    fusion.is_slower |= can_compare && fusion.fused.best > tolerated_slowdown * fusion.unfused.best;
}

} // namespace clmulti::detail
