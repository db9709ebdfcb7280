#include "random/mirror.hpp"

#include <numeric>

namespace random_program {

void add_on_host(const Mirror& y, std::uint32_t amount) {
    for (std::uint32_t& value : y.model()) {
        value += amount;
    }
}

void fold_on_host(std::span<const std::uint32_t> x, std::span<std::uint32_t> y,
                  std::uint32_t factor) {
    for (std::size_t i = 0; i < y.size(); ++i) {
        y[i] = y[i] * factor + x[i];
    }
}

Step sum_groups_step(const Rig& rig, const clmulti::Launcher& on, const Mirror& x,
                     const Mirror& sums) {
    return {"sum groups of " + x.text() + " to " + sums.text(),
            [=, kernel = rig.group_sum] {
                return on.launch(kernel, clmulti::Range(x.size()).local(group), x.buffer,
                                 sums.buffer, clmulti::Local<std::uint32_t>(group));
            },
            [=] {
                for (std::size_t i = 0; i < x.size() / group; ++i) {
                    const auto part = x.model().subspan(i * group, group);
                    sums.model()[i] = std::reduce(part.begin(), part.end());
                }
            }};
}

Step in_sequence(std::vector<Step> steps) {
    Step all;
    for (const Step& step : steps) {
        all.text += (all.text.empty() ? "" : "; ") + step.text;
    }
    const auto shared = std::make_shared<std::vector<Step>>(std::move(steps));
    all.submit = [shared] {
        clmulti::Event last;
        for (const Step& step : *shared) {
            last = step.submit();
        }
        return last;
    };
    all.simulate = [shared] {
        for (const Step& step : *shared) {
            step.simulate();
        }
    };
    return all;
}

Mirror Chooser::slice(std::size_t count) {
    const Mirror* from = &among(buffers);
    while (from->size() < count) {
        from = &among(buffers);
    }
    // Slices that start near each other overlap often, and aligned ones take other paths.
    const std::size_t last = from->size() - count;
    const std::size_t first = between(0, one_in(2) ? last : std::min<std::size_t>(last, 64));
    return from->slice(one_in(3) ? first / 32 * 32 : first, count);
}

Mirror Chooser::slice() {
    const Mirror& from = among(buffers);
    if (one_in(5)) {
        return from;
    }
    return slice(one_in(2) ? between(1, 40) : from.size() - between(0, from.size()) / 2);
}

Mirror Chooser::slice_apart_from(const Mirror& other) {
    Mirror found = slice(other.size());
    while (found.overlaps(other)) {
        found = slice(other.size());
    }
    return found;
}

std::pair<clmulti::Launcher, std::string> Chooser::launcher() {
    if (one_in(2)) {
        return {rig.rt, ""};
    }
    const std::size_t device = between(0, rig.rt.device_count() - 1);
    return {rig.rt.device(device), " on device " + std::to_string(device)};
}

} // namespace random_program
