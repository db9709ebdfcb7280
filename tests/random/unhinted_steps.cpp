// Launches with no `const` and no hints, on rows, columns, tiles and planes of one buffer.
#include "random/mirror.hpp"

#include <algorithm>

namespace random_program {
namespace {

using namespace clmulti;

constexpr const char* unhinted_source = R"(
kernel void mix_line(global uint* data, int to, int from, int stride, uint shift) {
    const int i = get_global_id(0) * stride;
    global uint* target = data + to + shift % 2;
    target[i] = 3 * target[i] + data[from + i];
}
#define AT(x, y, z) (((z) * rows + (y)) * pitch + (x))
kernel void mix_box(global uint* data, int to, int from, int pitch, int rows, uint shift) {
    const int i = AT(get_global_id(0), get_global_id(1), get_global_id(2));
    data[to + shift % 2 + i] = 3 * data[to + shift % 2 + i] + data[from + i];
})";

/// The range of a launch, and where each of its work-items lies from the first.
struct Shape {
    Range range;
    bool is_line = false;
    int stride = 1;
    int pitch = 0;
    int rows = 0;
    std::vector<int> places{};
};

Shape random_shape(Chooser& choose) {
    const auto between = [&](int low, int high) {
        return low + int(choose.between(0, high - low));
    };
    const bool is_line = choose.one_in(2);
    const int height = is_line ? 1 : between(1, 3);
    const int depth = is_line ? 1 : between(1, 2);
    const int stride =
        !is_line || choose.one_in(2) ? 1 : between(1, 3) * (choose.one_in(2) ? 1 : -1);
    Shape shape{is_line ? Range(group).local(group) : Range(group, height, depth).local(group),
                is_line, stride, choose.one_in(2) ? 24 : between(group, 20), between(height, 4)};
    for (int row = 0; row < height * depth; ++row) {
        for (int x = 0; x < int(group); ++x) {
            shape.places.push_back((row / height * shape.rows + row % height) * shape.pitch +
                                   x * stride);
        }
    }
    return shape;
}

/// Whether a work-item would read what another writes, with either shift.
bool races(const Shape& shape, int to, int from) {
    return std::ranges::any_of(shape.places, [&](int read) {
        return std::ranges::any_of(shape.places, [&](int written) {
            return from + read == to + written || from + read == to + written + 1;
        });
    });
}

Step mix_step(Chooser& choose, const Mirror& data, const Shape& shape) {
    const auto [lowest, highest] = std::ranges::minmax(shape.places);
    const auto start = [&, low = -lowest, high = int(data.size()) - highest - 2] {
        return int(choose.between(low, high));
    };
    int to = 0;
    int from = 0;
    do {
        to = start();
        from = start();
    } while (races(shape, to, from));
    const auto on = choose.launcher();
    const Param<std::uint32_t> shift = choose.among(choose.params);
    const bool by_param = choose.one_in(4);
    return {"mix " + std::to_string(shape.places.size()) + " elements of " + data.text() +
                " from " + std::to_string(from) + " to " + std::to_string(to) + on.second,
            [=, line = choose.rig.mix_line, box = choose.rig.mix_box] {
                const auto launch = [&](const auto& last) {
                    return shape.is_line ? on.first.launch(line, shape.range, data.buffer, to, from,
                                                           shape.stride, last)
                                         : on.first.launch(box, shape.range, data.buffer, to, from,
                                                           shape.pitch, shape.rows, last);
                };
                return by_param ? launch(shift) : launch(0);
            },
            [=] {
                for (const int place : shape.places) {
                    std::uint32_t& target =
                        data.model()[to + (by_param ? shift.get() % 2 : 0) + place];
                    target = 3 * target + data.model()[from + place];
                }
            }};
}

} // namespace

Rig::Rig(const Options& options) : support::Rig(options) {
    const Program unhinted = rt.build(unhinted_source);
    mix_line = unhinted.kernel("mix_line");
    mix_box = unhinted.kernel("mix_box");
}

Step unhinted_step(Chooser& choose) {
    const Mirror data = choose.slice(Chooser::least_size);
    Shape shape = random_shape(choose);
    std::vector<Step> steps;
    for (std::size_t count = choose.between(1, 6); count > 0; --count) {
        steps.push_back(mix_step(choose, data, shape));
        shape = choose.one_in(3) ? random_shape(choose) : shape;
    }
    return in_sequence(std::move(steps));
}

} // namespace random_program
