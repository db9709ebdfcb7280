// The shape of a rectangle inside a buffer whose rows lie one after another.
#pragma once

#include <cstdint>

namespace clmulti::detail {

/// Says which bytes of a range are meant: the first `width` of every `pitch`, counted from the
/// start of the range, which ends with a whole row. With a pitch of 0, all of them.
struct Stripes {
    std::uint32_t width = 0;
    std::uint32_t pitch = 0;

    bool is_solid() const { return pitch == 0; }
    /// How many bytes they mean of a range that is so long.
    template <class Size> Size bytes_in(Size length) const {
        return is_solid() ? length : (length / pitch + 1) * width;
    }
    friend bool operator==(const Stripes&, const Stripes&) = default;
};

} // namespace clmulti::detail
