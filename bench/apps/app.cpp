#include "apps/app.hpp"

#include "harness/data.hpp"

namespace clmulti::bench {

App::App(std::string_view its_name, Description (*its_describe)(AppSize), const Sizes& its_sizes,
         std::vector<std::size_t> its_queues)
    : name(its_name), describe(its_describe), sizes(its_sizes), queues(std::move(its_queues)) {
    all().push_back(*this);
}

std::vector<App>& App::all() {
    static std::vector<App> apps;
    return apps;
}

std::vector<float> centred_floats(int count, std::uint64_t seed, float reach) {
    std::vector<float> values = random_floats(to_size(count), seed);
    for (float& value : values) {
        value = 2 * reach * (value - 0.51F);
    }
    return values;
}

} // namespace clmulti::bench
