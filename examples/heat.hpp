// A plate whose edges keep their temperature, for the two heat examples.
#pragma once

#include "example.hpp"
#include "heat.cl.hpp"

namespace heat {

using namespace clmulti;

constexpr std::size_t width = 258;
constexpr std::size_t height = 258;
constexpr int steps = 100;

inline std::vector<float> first_temperatures() {
    std::vector<float> plate(width * height);
    for (std::size_t i = 0; i < plate.size(); ++i) {
        const std::size_t row = i / width;
        plate[i] = static_cast<float>(20 + row + i * i % 61);
    }
    return plate;
}

/// Some rows of the plate, of which the first and the last are only read.
class Plate {
public:
    Plate(const Runtime& rt, std::span<const float> temperatures)
        : rt_(rt), diffuse_(rt.build(kernels::heat).kernel("diffuse")),
          now_(rt.buffer(temperatures)), next_(rt.buffer(temperatures)) {}

    Buffer<float> rows(std::size_t first, std::size_t count) const {
        return now_.slice(first * width, count * width);
    }

    /// Each device writes its share of these rows, and reads one more row on either side.
    void compute_rows(std::size_t first, std::size_t count) const {
        rt_.split(diffuse_, Range(width - 2, count).offset(1, first), width,
                  cut(now_, width).halo(1, 1), cut(next_, width));
    }

    void end_step() { std::swap(now_, next_); }

private:
    Runtime rt_;
    Kernel diffuse_;
    Buffer<float> now_;
    Buffer<float> next_;
};

inline std::vector<float> solve_in_one_process(const Runtime& rt) {
    Plate plate(rt, first_temperatures());
    for (int step = 0; step < steps; ++step) {
        plate.compute_rows(1, height - 2);
        plate.end_step();
    }
    return plate.rows(0, height).read();
}

} // namespace heat
