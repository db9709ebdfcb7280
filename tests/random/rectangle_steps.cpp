// Copies of rectangles: few rows and many, of words and of odd bytes, apart and overlapping.
#include "random/mirror.hpp"

#include <cstring>

namespace random_program {

Step rectangle_step(Chooser& choose) {
    constexpr std::size_t words = Chooser::least_size;
    const Mirror from = choose.slice(words);
    const Mirror to = choose.one_in(4) ? from : choose.slice(words);
    const std::size_t unit = choose.one_in(2) ? 1 : sizeof(std::uint32_t);
    const std::size_t width = unit * choose.between(1, 8);
    const std::size_t height = choose.between(1, 14);
    const auto place = [&] {
        const std::size_t pitch = width + unit * choose.between(0, 8);
        return clmulti::Rectangle{unit * choose.between(0, (pitch - width) / unit),
                                  choose.between(0, 2), width, height, pitch};
    };
    const clmulti::Rectangle source = place();
    const clmulti::Rectangle target = place();
    return {"copy " + std::to_string(height) + " rows from " + from.text() + " to " + to.text(),
            [=, rt = choose.rig.rt] {
                return rt.copy(from.buffer.as<std::uint8_t>(), source, to.buffer.as<std::uint8_t>(),
                               target);
            },
            [=] {
                const Values before(from.model().begin(), from.model().end());
                const auto in = std::as_bytes(std::span(before));
                const auto out = std::as_writable_bytes(to.model());
                for (std::size_t row = 0; row < height; ++row) {
                    std::memcpy(&out[(target.y + row) * target.pitch + target.x],
                                &in[(source.y + row) * source.pitch + source.x], width);
                }
            }};
}

} // namespace random_program
