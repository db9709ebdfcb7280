// Assertions on errors and on arrays.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>

namespace support {

using Parts = std::initializer_list<std::string_view>;

testing::AssertionResult mentions(std::string_view text, Parts parts);

/// `call` throws a clmulti::Error whose message holds each of `parts`.
testing::AssertionResult throws_error(const std::function<void()>& call, Parts parts = {});

/// These name the first element that differs.
testing::AssertionResult same(std::span<const std::uint32_t> actual,
                              std::span<const std::uint32_t> expected);
testing::AssertionResult all_are(std::span<const std::uint32_t> actual, std::uint32_t expected);

} // namespace support

/// The statement throws a clmulti::Error that mentions each of the strings after it.
#define EXPECT_ERROR(statement, ...)                                                               \
    EXPECT_TRUE(support::throws_error([&] { statement; }, {__VA_ARGS__}))
