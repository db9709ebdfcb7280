#include "harness/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>

namespace clmulti::bench {
namespace {

/// Much quicker than the standard's named engines, which matters for inputs of 512 MiB.
template <class T, class Convert>
std::vector<T> random_values(std::size_t count, std::uint64_t seed, Convert convert) {
    std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0>
        engine{std::mt19937_64{seed}()};
    std::vector<T> values(count);
    for (T& value : values) {
        value = convert(static_cast<std::uint32_t>(engine() >> 32));
    }
    return values;
}

void expect_size(std::size_t actual, std::size_t expected) {
    if (actual != expected) {
        throw std::runtime_error(
            fmt::format("wrong result: its size is {} instead of {}", actual, expected));
    }
}

} // namespace

std::vector<float> random_floats(std::size_t count, std::uint64_t seed) {
    return random_values<float>(count, seed, [](std::uint32_t word) {
        return 0.02F + 0.98F * 0x1p-32F * static_cast<float>(word);
    });
}

std::vector<std::uint32_t> random_words(std::size_t count, std::uint64_t seed) {
    return random_values<std::uint32_t>(count, seed, [](std::uint32_t word) { return word; });
}

void expect_same_bytes(std::span<const std::byte> actual, std::span<const std::byte> expected) {
    expect_size(actual.size(), expected.size());
    if (!actual.empty() && std::memcmp(actual.data(), expected.data(), actual.size()) != 0) {
        const auto first = std::ranges::mismatch(actual, expected).in1 - actual.begin();
        throw std::runtime_error(fmt::format("wrong result: byte {} of {} is the first to differ",
                                             first, actual.size()));
    }
}

double expect_close(std::span<const float> actual, std::span<const float> expected) {
    constexpr double tolerance = 1e-3;
    expect_size(actual.size(), expected.size());
    // A value below the mean may be a small difference of large ones.
    double least_magnitude = 1e-2;
    for (const float value : expected) {
        least_magnitude += std::abs(value) / static_cast<double>(expected.size());
    }
    double largest = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        const double error = std::abs(actual[i] - expected[i]) /
                             std::max<double>(std::abs(expected[i]), least_magnitude);
        if (std::isnan(error) || error > tolerance) {
            throw std::runtime_error(fmt::format("wrong result: element {} is {} instead of {}", i,
                                                 actual[i], expected[i]));
        }
        largest = std::max(largest, error);
    }
    return largest;
}

} // namespace clmulti::bench
