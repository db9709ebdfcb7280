// Whole programs, written as people write plain OpenCL. Each is described once, for all contenders.
#pragma once

#include "launch/description.hpp"

namespace clmulti::bench {

/// What its two numbers mean is up to each program.
struct AppSize {
    int extent = 0;
    int count = 0;
};

/// A constant of this type, in any source file, adds the workloads `app.small.<name>` and
/// `app.large.<name>`.
struct App {
    struct Sizes {
        /// On a large GPU the launches are the cost here, and the kernels at the large size.
        AppSize small;
        AppSize large;
        AppSize large_on_cpu;
        AppSize quick;
    };

    App(std::string_view its_name, Description (*its_describe)(AppSize), const Sizes& its_sizes,
        std::vector<std::size_t> its_queues = {});

    static std::vector<App>& all();

    std::string_view name;
    Description (*describe)(AppSize);
    Sizes sizes;
    /// The numbers of raw queues worth trying, beside one.
    std::vector<std::size_t> queues;
};

/// Kernels take their sizes as `int`, and the host counts in size_t.
constexpr std::size_t to_size(int value) { return static_cast<std::size_t>(value); }

/// Ranges that are rounded up to whole work-groups.
inline Range line_of(int items, int group = 256) {
    return Range(to_size(items)).local(to_size(group)).round_up();
}

inline Range grid_of(int width, int height, int group_width = 32, int group_height = 8) {
    return Range(to_size(width), to_size(height))
        .local(to_size(group_width), to_size(group_height))
        .round_up();
}

/// A description for a program whose kernels compute with floats.
inline Description float_program(std::string_view source) {
    return {.source = source, .rounds = true};
}

/// Values within about `reach` of zero, which depend on the seed alone.
std::vector<float> centred_floats(int count, std::uint64_t seed, float reach = 1);

} // namespace clmulti::bench
