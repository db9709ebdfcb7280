// Which launches their caller starts itself.
#include "engine/head_start.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail {
namespace {

class HeadStartTest : public testing::Test {
protected:
    static constexpr std::size_t many_items = 1 << 24;

    /// Makes the launches between two waits, and returns how many the caller starts.
    int spell(std::size_t items, int launches = 100) {
        Launch launch;
        launch.kernel = &kernel;
        launch.range = Range(items);
        launch.effort = 10;
        int taken = 0;
        for (int i = 0; i < launches; ++i) {
            taken += head_start.takes(launch) ? 1 : 0;
        }
        head_start.note_idle();
        return taken;
    }

    KernelState kernel{Signature{}};
    HeadStart head_start{DeviceTraits{}};
};

TEST_F(HeadStartTest, TakesTheFirstLongLaunchesAfterEachWaitButTheFirst) {
    EXPECT_EQ(spell(many_items), 0);
    EXPECT_EQ(spell(many_items), HeadStart::launches);
    EXPECT_EQ(spell(many_items, 1), 1);
    EXPECT_EQ(spell(1000), 0);
}

TEST_F(HeadStartTest, LeavesLaunchesWhoseLikeHasBeenMerged) {
    spell(many_items);
    kernel.most_items_merged = many_items;
    EXPECT_EQ(spell(many_items), 0);
    EXPECT_EQ(spell(2 * many_items), HeadStart::launches);
}

TEST_F(HeadStartTest, PausesEvenWhereOtherWaitsComeBetween) {
    spell(many_items);
    unsigned pauses = 0;
    for (unsigned round = 0; round < 3 * HeadStart::spells_between_pauses; ++round) {
        spell(1000);
        pauses += spell(many_items) == 0 ? 1 : 0;
    }
    EXPECT_EQ(pauses, 3U);
}

} // namespace
} // namespace clmulti::detail
