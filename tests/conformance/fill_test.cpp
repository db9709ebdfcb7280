// Fills with patterns that no driver takes.
#include "conformance/fixture.hpp"

#include <numeric>

namespace {

template <std::size_t Size> void expect_fills(const Runtime& rt) {
    using Pattern = std::array<std::uint8_t, Size>;
    Pattern pattern{};
    std::iota(pattern.begin(), pattern.end(), 1);
    const std::size_t many = scaled(300'000, 20'000) / Size + 2;
    for (const auto& [first, count] : {std::pair(0UL, many), {1, 1}, {3, many - 1}, {5, 7}}) {
        const auto all = rt.buffer<Pattern>(many + 16);
        all.slice(first, count).fill(pattern);
        std::vector<Pattern> expected(all.size());
        std::fill_n(&expected[first], count, pattern);
        EXPECT_TRUE(all.read() == expected) << count << " of " << Size << " bytes from " << first;
    }
}

using Fills = OneDevice;

TEST_F(Fills, OfAnyPatternCoverExactlyTheirSlice) {
    expect_fills<3>(rt);
    expect_fills<12>(rt);
    expect_fills<24>(rt);
    expect_fills<1001>(rt);
    expect_fills<20'000>(rt);
}

} // namespace
