// Making inputs and checking outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace clmulti::bench {

/// Values between 0.02 and 1 that depend on the seed alone.
std::vector<float> random_floats(std::size_t count, std::uint64_t seed);
std::vector<std::uint32_t> random_words(std::size_t count, std::uint64_t seed);

/// Throws, naming the first difference, unless the two are equal bit for bit.
void expect_same_bytes(std::span<const std::byte> actual, std::span<const std::byte> expected);

template <class Actual, class Expected>
void expect_same(const Actual& actual, const Expected& expected) {
    expect_same_bytes(std::as_bytes(std::span(actual)), std::as_bytes(std::span(expected)));
}

/// For results of another compiler: throws unless they agree to three digits. Returns the largest
/// relative difference.
double expect_close(std::span<const float> actual, std::span<const float> expected);

} // namespace clmulti::bench
