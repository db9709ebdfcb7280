// What a thread's recent launches touched. Programs mostly repeat them at each time step.
#pragma once

#include "common/hash.hpp"
#include "common/prefetch.hpp"
#include "core/launch/touched.hpp"
#include "platform/per_thread.hpp"

#include <unordered_map>

namespace clmulti::detail {

class TouchedBefore {
public:
    /// Null while the thread is ending.
    static TouchedBefore* of_this_thread() { return per_thread<TouchedBefore>(); }

    /// If a like launch of the kernel is known, narrows this one and returns what they touch.
    const Touched* narrow(std::uint64_t kernel, const Unnarrowed& given) {
        const auto fits = [&](const Known* known) {
            return known != nullptr && known->kernel == kernel &&
                   is_same_range(known->range, given.launch.range) && known->touched.narrow(given);
        };
        // They mostly come in the same order too, which spares the search.
        Known* known = last_ != nullptr ? last_->next : nullptr;
        if (!fits(known)) {
            const auto found = known_.find(key_of(kernel, given));
            if (found == known_.end() || !fits(&found->second)) {
                return nullptr;
            }
            known = &found->second;
        }
        note_used(*known);
        if (known->next != nullptr) {
            for_each_line_of(*known->next, prefetch_to_read);
        }
        return &known->touched;
    }

    /// Of a launch that has not been narrowed yet.
    static std::size_t key_of(std::uint64_t kernel, const Unnarrowed& given) {
        const Range& range = given.launch.range;
        std::uint64_t key = stirred(0, kernel);
        const auto add = [&](Word fact) {
            key = stirred(key, fact);
            return true;
        };
        for (std::size_t axis = 0; axis < range.dimensions(); ++axis) {
            add(range.global_size()[axis] + (Word{range.global_offset()[axis]} << 32));
        }
        given.all_facts(add);
        return static_cast<std::size_t>(key);
    }

    void remember(std::size_t key, std::uint64_t kernel, const Range& range,
                  const Touched& touched) {
        if (known_.size() == most_known) {
            known_.clear();
            last_ = nullptr;
        }
        note_used(
            known_.insert_or_assign(key, Known{kernel, nullptr, range, touched}).first->second);
    }

private:
    /// They take about 700 bytes each.
    static constexpr std::size_t most_known = 8192;

    struct Known {
        std::uint64_t kernel = 0;
        /// The one that was used after it last time.
        Known* next = nullptr;
        Range range;
        Touched touched;
    };

    void note_used(Known& known) {
        if (Known* before = std::exchange(last_, &known)) {
            before->next = &known;
        }
    }

    std::unordered_map<std::size_t, Known> known_;
    Known* last_ = nullptr;
};

} // namespace clmulti::detail
