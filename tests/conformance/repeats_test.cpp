// Calls that a program makes again and again are planned once.
#include "conformance/fixture.hpp"

namespace {

using RepeatedCalls = OneDevice;

TEST_F(RepeatedCalls, ReuseTheirPlanAndTakeTheNewValues) {
    if (!merges_freely()) {
        GTEST_SKIP() << "no launch is brief on a simulator";
    }
    const Words x = zeros(n);
    const Words y = zeros(n);
    const Counting counted(rt);
    std::uint32_t expected_x = 0;
    std::uint32_t expected_y = 0;
    // A round is replayed only if its calls come without a pause, which a busy host may not allow.
    for (std::uint32_t round = 1; counted(&Stats::replayed_launches) < 40; ++round) {
        ASSERT_LT(round, 5000U);
        for (std::uint32_t link = 0; link < 2; ++link) {
            const std::uint32_t amount = round / 2 + link;
            rt.launch(add, n, x, amount);
            rt.launch(fold, n, x, y, 3);
            expected_x += amount;
            expected_y = expected_y * 3 + expected_x;
        }
        ASSERT_TRUE(all_are(y.read(), expected_y)) << "round " << round;
    }
}

} // namespace
