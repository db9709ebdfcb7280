// Notices launches whose rectangles are not worth telling apart.
#pragma once

#include "schedule/model/buffer_state.hpp"
#include "schedule/model/command.hpp"

#include <array>

namespace clmulti::detail {

/// A kernel *sweeps* a buffer if each launch uses a rectangle in it, and writes bytes that overlap
/// the last one's without being the same, as in an elimination or a wavefront. Those launches form
/// a chain whatever their shapes, and so as a rule do the few between them. Following ever new
/// shapes would take the scheduler many times as long as the driver takes to launch them.
class Sweeps {
public:
    static Sweeps& of_this_thread() {
        constinit thread_local Sweeps sweep{};
        return sweep;
    }

    /// Takes a launch's first access to an argument that it has a rectangle in, and a range that
    /// holds all its accesses to it. While the buffer is being swept, gives all that the sweep has
    /// touched, that range too.
    std::optional<ByteRange> widen(std::uint64_t kernel, const Access& access, ByteRange span) {
        const BufferId buffer = access.buffer->id;
        const bool was_under_way = buffer == buffer_ && rectangles_left_ > 0;
        if (access.mode != Mode::Read) {
            Write& last = last_writes_[kernel % last_writes_.size()];
            Write write{kernel, buffer, access.range, access.stripes};
            write.overlaps =
                write.continues(last) ? std::min(last.overlaps + 1, fewest_overlaps) : 0;
            if (write.overlaps == fewest_overlaps) {
                buffer_ = buffer;
                rectangles_left_ = most_rectangles_between + 1;
            } else if (last.overlaps == fewest_overlaps && last.buffer == buffer_) {
                rectangles_left_ = 0;
            }
            last = write;
        }
        if (buffer != buffer_ || rectangles_left_ == 0) {
            return std::nullopt;
        }
        --rectangles_left_;
        return swept_ = was_under_way ? swept_.hull(span) : span;
    }

private:
    static constexpr unsigned fewest_overlaps = 3;
    static constexpr unsigned most_rectangles_between = 4;

    struct Write {
        std::uint64_t kernel = 0;
        BufferId buffer{};
        ByteRange range{};
        Stripes stripes{};
        /// How many writes in a row have continued the one before.
        unsigned overlaps = 0;

        bool continues(const Write& last) const {
            const std::size_t pitch = stripes.pitch;
            if (kernel != last.kernel || buffer != last.buffer || pitch != last.stripes.pitch ||
                !range.overlaps(last.range) || (range == last.range && stripes == last.stripes)) {
                return false;
            }
            if (stripes.is_solid()) {
                return true;
            }
            const std::size_t apart = (range.begin + pitch - last.range.begin % pitch) % pitch;
            return apart < last.stripes.width || pitch - apart < stripes.width;
        }
    };

    /// For each of a few kernels.
    std::array<Write, 16> last_writes_{};
    BufferId buffer_{};
    ByteRange swept_{};
    unsigned rectangles_left_ = 0;
};

} // namespace clmulti::detail
