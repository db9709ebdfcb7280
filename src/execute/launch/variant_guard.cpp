#include "execute/launch/variant_guard.hpp"

#include "common/immortal.hpp"

#include <utility>

namespace clmulti::detail {
namespace {

/// PoCL unloads all but the 128 variants that were used last. Launches do not run in the order in
/// which they are entered, so the guard relies on far fewer.
constexpr std::size_t variants_surely_kept = 48;

} // namespace

VariantGuard& VariantGuard::of_this_process() {
    return immortal([] { return VariantGuard(); });
}

std::list<VariantGuard::Shape>::iterator VariantGuard::variant_for(const Shape& shape) {
    return std::ranges::find_if(loaded_, [&](const Shape& loaded) {
        return loaded.key == shape.key && loaded.has_offset == shape.has_offset &&
               std::ranges::equal(shape.global, loaded.global, std::less_equal());
    });
}

bool VariantGuard::may_start(const Shape& shape, const void* queue) {
    bool meets_other_shape = false;
    bool meets_loader = false;
    for (const InQueue& other : by_kernel_[shape.key.kernel]) {
        if (other.queue != queue && !other.latest.expired()) {
            meets_other_shape |= other.shape != shape || !other.latest_of_other_shape.expired();
            meets_loader |= !other.latest_that_may_load.expired();
        }
    }
    return !meets_other_shape || (!meets_loader && variant_for(shape) != loaded_.end());
}

bool VariantGuard::note_use(const Shape& shape) {
    if (const auto variant = variant_for(shape); variant != loaded_.end()) {
        loaded_.splice(loaded_.begin(), loaded_, variant);
        return false;
    }
    // The new variant may be narrower than those for the other kind of launch, or take no offset.
    loaded_.remove_if([&](const Shape& each) {
        return each.key.kernel == shape.key.kernel && each.has_offset != shape.has_offset;
    });
    loaded_.push_front(shape);
    loaded_.resize(std::min(loaded_.size(), variants_surely_kept));
    return true;
}

std::shared_ptr<void> VariantGuard::enter(std::span<const Shape> shapes, const void* queue) {
    const std::scoped_lock lock(mutex_);
    if (by_kernel_.size() > forget_kernels_at_) {
        std::erase_if(by_kernel_, [](const auto& kernel) {
            return std::ranges::all_of(kernel.second, &std::weak_ptr<void>::expired,
                                       &InQueue::latest);
        });
        forget_kernels_at_ = 2 * by_kernel_.size() + variants_surely_kept;
    }
    if (!std::ranges::all_of(shapes, [&](const Shape& each) { return may_start(each, queue); })) {
        return nullptr;
    }
    const auto running = std::make_shared<bool>();
    for (const Shape& shape : shapes) {
        std::vector<InQueue>& queues = by_kernel_[shape.key.kernel];
        std::erase_if(queues, [](const InQueue& each) { return each.latest.expired(); });
        auto own = std::ranges::find(queues, queue, &InQueue::queue);
        own = own != queues.end() ? own : queues.insert(own, {queue});
        if (std::exchange(own->shape, shape) != shape) {
            own->latest_of_other_shape = own->latest;
        }
        own->latest = running;
        if (note_use(shape)) {
            own->latest_that_may_load = running;
        }
    }
    return running;
}

void VariantGuard::forget_variants() {
    const std::scoped_lock lock(mutex_);
    loaded_.clear();
}

} // namespace clmulti::detail
