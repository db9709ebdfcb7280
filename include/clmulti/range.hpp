// The work-items of a launch.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace clmulti {

/// One to three global sizes, with an optional local size and offset. A number converts to it.
class Range {
public:
    using Sizes = std::array<std::size_t, 3>;

    Range() = default;
    Range(std::size_t x) : global_{x, 1, 1} {}
    Range(std::size_t x, std::size_t y) : global_{x, y, 1}, dimensions_(2) {}
    Range(std::size_t x, std::size_t y, std::size_t z) : global_{x, y, z}, dimensions_(3) {}

    /// The work-group size, which must divide the global size.
    [[nodiscard]] Range local(std::size_t x, std::size_t y = 1, std::size_t z = 1) const {
        Range result = *this;
        result.local_ = {x, y, z};
        result.has_local_ = true;
        return result;
    }

    [[nodiscard]] Range offset(std::size_t x, std::size_t y = 0, std::size_t z = 0) const {
        Range result = *this;
        result.offset_ = {x, y, z};
        return result;
    }

    /// Grows each global size to a multiple of the local size given before. The kernel must
    /// ignore the extra work-items.
    [[nodiscard]] Range round_up() const {
        Range result = *this;
        for (std::size_t d = 0; d < dimensions_; ++d) {
            const std::size_t step = std::max<std::size_t>(local_[d], 1);
            // A sum that wraps keeps the old size, which the launch then refuses.
            result.global_[d] =
                std::max(global_[d], global_[d] + (step - global_[d] % step) % step);
        }
        return result;
    }

    unsigned dimensions() const { return dimensions_; }
    bool has_local() const { return has_local_; }
    const Sizes& global_size() const { return global_; }
    const Sizes& local_size() const { return local_; }
    const Sizes& global_offset() const { return offset_; }

    friend bool operator==(const Range&, const Range&) = default;

private:
    Sizes global_{0, 1, 1};
    Sizes local_{1, 1, 1};
    Sizes offset_{0, 0, 0};
    unsigned dimensions_ = 1;
    bool has_local_ = false;
};

} // namespace clmulti
