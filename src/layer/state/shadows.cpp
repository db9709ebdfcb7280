#include "layer/state/shadows.hpp"

namespace clmulti::detail::layer {
namespace {

/// Launches over larger buffers seldom gain by being merged, and the data would be held twice.
constexpr std::size_t largest_shadow = 64 * mib;
constexpr std::size_t share_of_device_memory = 16;
constexpr std::size_t most_idle_bytes = 128 * mib;
/// A shadow's new user must follow its last one. That costs nothing if so many came between.
constexpr std::size_t idle_to_reuse_early = 256;

/// With the core's records of it.
std::size_t cost_of(std::size_t size) { return size + kib; }

} // namespace

bool Shadows::is_too_early_for(std::size_t size) {
    constexpr std::size_t bytes_at_once = 16 * mib;
    constexpr double bytes_per_second = 256.0 * mib;
    const std::size_t wanted = used_bytes_ + cost_of(size);
    if (size > largest_shadow || wanted <= std::max(bytes_at_once, peak_bytes_)) {
        return false;
    }
    const double time = now();
    first_asked_at_ = first_asked_at_.value_or(time);
    return static_cast<double>(wanted - bytes_at_once) >
           bytes_per_second * (time - *first_asked_at_);
}

std::shared_ptr<BufferHandle> Shadows::take(const std::shared_ptr<Core>& core, std::size_t size,
                                            Ticket ended) {
    const std::size_t cost = cost_of(size);
    const std::size_t capacity =
        std::ranges::min_element(core->engine().devices(), {}, &DeviceTraits::capacity_bytes)
            ->capacity_bytes;
    // Slabs can take twice what is cut from them, and a little more is left to spare.
    const std::size_t room = std::min(capacity / share_of_device_memory,
                                      (capacity - std::min(capacity, programs_bytes.load())) / 4);
    if (size > largest_shadow || used_bytes_ + cost > room) {
        return nullptr;
    }
    used_bytes_ += cost;
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
    if (const auto alike = idle_by_size_.find(size);
        alike != idle_by_size_.end() && !alike->second.empty() &&
        (alike->second.front().unused_from <= ended ||
         alike->second.size() >= idle_to_reuse_early || idle_bytes_ > most_idle_bytes / 2)) {
        std::shared_ptr<BufferHandle> shadow = std::move(alike->second.front().shadow);
        alike->second.pop_front();
        idle_bytes_ -= cost;
        return shadow;
    }
    if (used_bytes_ + idle_bytes_ > room) {
        drop_idle();
    }
    return std::make_shared<BufferHandle>(core, size);
}

void Shadows::give_back(std::shared_ptr<BufferHandle> shadow, std::size_t size,
                        Ticket unused_from) {
    const std::size_t cost = cost_of(size);
    used_bytes_ -= cost;
    if (idle_bytes_ + cost > most_idle_bytes) {
        drop_idle();
    }
    idle_by_size_[size].push_back({std::move(shadow), unused_from});
    idle_bytes_ += cost;
}

void Shadows::drop_idle() {
    idle_by_size_.clear();
    idle_bytes_ = 0;
}

} // namespace clmulti::detail::layer
