// Fills and copies that the library's own kernels do.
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

TEST_F(Fills, AndCopiesAndWritesAmongLaunchesKeepTheirOrder) {
    add.prepare();
    const Words x = rt.buffer(ramp(n));
    const Words y = rt.buffer(Values(n, 1));
    const auto pairs = rt.buffer<std::array<std::uint32_t, 2>>(n / 2);
    const Words pattern = pairs.as<std::uint32_t>();
    rt.launch(fold, n, x, pattern, 0).wait();
    Values expected(n, 1);
    for (std::uint32_t round = 0; round < 50; ++round) {
        rt.launch(fold, n, pattern, y, 1);
        pairs.fill({round, 2 * round});
        pattern.slice(3, 1).write(Values{7});
        rt.copy(pattern.slice(2, 3), pattern.slice(9, 3));
        rt.launch(fold, n, pattern, y, 3);
        pattern.as<std::uint8_t>().slice(0, 4 * n).fill(0);
        for (std::size_t i = 0; i < n; ++i) {
            const std::size_t from = i >= 9 && i < 12 ? i - 7 : i;
            const std::uint32_t filled = from == 3 ? 7 : round * (1 + from % 2);
            expected[i] = 3 * (expected[i] + (round == 0 ? i : 0)) + filled;
        }
    }
    EXPECT_TRUE(same(y.read(), expected));
}

} // namespace
