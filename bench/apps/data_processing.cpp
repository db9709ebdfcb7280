// Whole programs that take many planes, images or arrays through the same steps.
#include "apps/app.hpp"
#include "arrays.cl.hpp"
#include "harness/data.hpp"
#include "network.cl.hpp"
#include "planes.cl.hpp"

namespace clmulti::bench {
namespace {

Description describe_planes(AppSize size) {
    constexpr int sweeps = 6;
    constexpr std::size_t slabs = 4;
    const auto [side, depth] = size;
    const std::size_t plane = to_size(side * side);
    const std::vector<float> scan = random_floats(plane * to_size(depth), 1);
    Description app = float_program(kernels::planes);
    auto from = app.add_buffer(scan);
    auto to = app.add_buffer(scan);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (int z = 1; z < depth - 1; ++z) {
            // A queue takes a slab of planes, so that only the slabs' faces need events.
            app.launch("denoise_plane", grid_of(side, side),
                       {reads(from, {to_size(z - 1) * plane, 3 * plane}),
                        writes(to, {to_size(z) * plane, plane}), side, z, 4.0F},
                       to_size(z) * slabs / to_size(depth));
        }
        std::swap(from, to);
    }
    return app;
}

const App planes_app("planes", describe_planes, {{64, 96}, {1024, 16}, {128, 10}, {32, 8}}, {2, 4});

/// A tensor's place in the arena, or that of a layer's weights among all.
struct Tensor {
    int at = 0;
    int count = 0;

    Elements elements() const { return {to_size(at), to_size(count)}; }
    Tensor followed_by(int next_count) const { return {at + count, next_count}; }
};

/// The buffers of the network program, in the order in which they are added.
enum NetworkBuffer : std::size_t { Arena, Weights };

/// Adds the launches that classify the image at `first`. Returns the last tensor and weights used.
std::pair<Tensor, Tensor> add_classification(Description& app, int first, int side, int features,
                                             std::size_t lane) {
    constexpr int classes = 16;
    constexpr int lanes = 64;
    int channels = 3;
    Tensor tensor{first, channels * side * side};
    Tensor weights;
    const auto each_pixel = [&] {
        return Range(to_size(side), to_size(side), to_size(features)).local(8, 8).round_up();
    };
    // The arena for a layer that makes the next tensor from the present one.
    const auto advance = [&](int count) {
        const Tensor input = std::exchange(tensor, tensor.followed_by(count));
        return std::pair(writes(Arena, tensor.elements(), input.elements()), input);
    };
    for (int stage = 0; stage < 2; ++stage) {
        weights = weights.followed_by(features * channels * 9);
        const auto [convolving, image] = advance(features * side * side);
        app.launch("convolve", each_pixel(),
                   {convolving, reads(Weights), image.at, tensor.at, weights.at, channels, side},
                   lane);
        app.launch("rectify", line_of(tensor.count),
                   {writes(Arena, tensor.elements()), tensor.at, tensor.count, 0.1F}, lane);
        channels = features;
        side /= 2;
        const auto [pooling, maps] = advance(features * side * side);
        app.launch("pool", each_pixel(), {pooling, maps.at, tensor.at, side}, lane);
    }
    weights = weights.followed_by(classes * tensor.count);
    const auto [connecting, pooled] = advance(classes);
    app.launch("dense", line_of(classes * lanes, lanes),
               {connecting, reads(Weights), pooled.at, tensor.at, weights.at, pooled.count}, lane);
    const auto [normalising, scores] = advance(classes);
    app.launch("softmax", line_of(classes, 32), {normalising, scores.at, tensor.at, classes}, lane);
    return {tensor, weights};
}

Description describe_network(AppSize size) {
    const auto [side, images] = size;
    Description app = float_program(kernels::network);
    Tensor tensor;
    Tensor weights;
    for (int image = 0; image < images; ++image) {
        std::tie(tensor, weights) =
            add_classification(app, tensor.at + tensor.count, side, side / 4, to_size(image));
    }
    app.add_buffer(centred_floats(tensor.at + tensor.count, 1));
    app.add_buffer(centred_floats(weights.at + weights.count, 2, 0.1F));
    return app;
}

const App network_app("network", describe_network, {{16, 96}, {128, 24}, {48, 8}, {16, 4}},
                      {4, 16});

/// For each set of arrays: y = 0.9 y + 0.1 sqrt(a a + b b) / (2 a b + 1), several times over.
Description describe_arrays(AppSize size) {
    constexpr int repeats = 4;
    constexpr int most_items = 1 << 18;
    const auto [length, sets] = size;
    const std::int64_t n = length;
    const Range range = line_of(std::min(length, most_items), 128);
    Description app = float_program(kernels::arrays);
    for (std::size_t set = 0; set < to_size(sets); ++set) {
        const auto a = app.add_buffer(random_floats(to_size(length), 2 * set));
        const auto b = app.add_buffer(random_floats(to_size(length), 2 * set + 1));
        const auto y = app.add_zeros(to_size(length));
        // Temporaries, which a pool hands out again as soon as they are free.
        const auto s = app.add_zeros(to_size(length));
        const auto t = app.add_zeros(to_size(length));
        const auto u = app.add_zeros(to_size(length));
        for (int repeat = 0; repeat < repeats; ++repeat) {
            app.launch("array_multiply", range, {writes(s), reads(a), reads(a), n}, set);
            app.launch("array_multiply", range, {writes(t), reads(b), reads(b), n}, set);
            app.launch("array_axpby", range, {writes(u), 1.0F, reads(s), 1.0F, reads(t), n}, set);
            app.launch("array_sqrt", range, {writes(s), reads(u), n}, set);
            app.launch("array_multiply", range, {writes(t), reads(a), reads(b), n}, set);
            app.launch("array_axpb", range, {writes(u), 2.0F, reads(t), 1.0F, n}, set);
            app.launch("array_divide", range, {writes(t), reads(s), reads(u), n}, set);
            app.launch("array_axpby", range, {writes(y), 0.9F, reads(y), 0.1F, reads(t), n}, set);
        }
    }
    return app;
}

const App arrays_app("arrays", describe_arrays, {{4096, 24}, {4 << 20, 2}, {1 << 19, 2}, {300, 2}},
                     {2, 8});

} // namespace
} // namespace clmulti::bench
