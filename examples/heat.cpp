// A 2-D stencil on every device at once: a split launch with halos, checked against the host.
#include "heat.hpp"

namespace {

using namespace heat;

std::vector<float> solve_on_host() {
    std::vector<float> now = first_temperatures();
    std::vector<float> next = now;
    for (int step = 0; step < steps; ++step) {
        for (std::size_t y = 1; y + 1 < height; ++y) {
            for (std::size_t i = y * width + 1; i + 1 < (y + 1) * width; ++i) {
                next[i] = 0.5F * now[i] +
                          0.125F * (now[i - 1] + now[i + 1] + now[i - width] + now[i + width]);
            }
        }
        std::swap(now, next);
    }
    return now;
}

void solve() {
    const Runtime rt;
    example::require(solve_in_one_process(rt) == solve_on_host(), "the host gets the same bits");
    std::cout << steps << " steps on " << rt.device_count() << " device(s) moved "
              << rt.stats().bytes_between_devices << " bytes between them; the plate has "
              << width * height * sizeof(float) << '\n';
}

} // namespace

int main() { return example::exit_status_of(solve); }
