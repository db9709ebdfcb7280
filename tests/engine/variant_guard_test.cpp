// Which launches of one kernel may run at once on PoCL before version 7.
#include "execute/launch/variant_guard.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail {
namespace {

class Variants : public testing::Test {
protected:
    std::shared_ptr<void> start(std::size_t queue, std::size_t width, std::size_t kernel = 1) {
        const VariantGuard::Shape shape{{kernel, nullptr, true, {64, 1, 1}}, {width, 1, 1}};
        return guard.enter({&shape, 1}, &queues.at(queue));
    }

    VariantGuard guard;
    std::array<int, 3> queues{};
};

TEST_F(Variants, AWiderLaunchWaitsForThoseOfOtherQueues) {
    auto narrow = start(0, 64);
    EXPECT_EQ(start(1, 128), nullptr);
    EXPECT_NE(start(1, 64), nullptr);
    EXPECT_NE(start(1, 128, 2), nullptr);
    narrow.reset();
    EXPECT_NE(start(1, 128), nullptr);
}

TEST_F(Variants, LaunchesThatALoadedVariantAllowsOverlap) {
    start(0, 256);
    const auto first = start(0, 64);
    EXPECT_NE(start(1, 128), nullptr);
}

TEST_F(Variants, ALaunchMayNotOvertakeItsTwinThatStillQueuesBehindAnotherShape) {
    const auto narrow = start(0, 64);
    const auto wide = start(0, 128);
    ASSERT_NE(wide, nullptr);
    EXPECT_EQ(start(1, 128), nullptr);
}

TEST_F(Variants, AVariantThatOthersMayHavePushedOutIsNotReliedOn) {
    start(0, 256);
    for (std::size_t i = 1; i <= 128; ++i) {
        start(0, 64 * i, 2);
    }
    const auto first = start(0, 128);
    EXPECT_EQ(start(1, 256), nullptr);
}

TEST_F(Variants, NorIsAnyAfterLaunchesThatItDidNotSee) {
    start(0, 256);
    guard.forget_variants();
    const auto first = start(0, 128);
    EXPECT_EQ(start(1, 256), nullptr);
}

} // namespace
} // namespace clmulti::detail
