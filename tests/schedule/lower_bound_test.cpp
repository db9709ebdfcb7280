// How near placement comes to the best possible time on simulated devices of unequal speed.
#include "simulation/scenes.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail::simulation {
namespace {

struct ChainsOnMachines {
    Chains chains;
    unsigned machines = 0;
};

class LowerBound : public testing::TestWithParam<ChainsOnMachines> {};

TEST_P(LowerBound, IsMissedByAQuarterAtMostOnceSpeedsAreLearned) {
    for (unsigned seed = 0; seed < GetParam().machines; ++seed) {
        std::mt19937 random(seed);
        const Scene scene(GetParam().chains, random);
        EXPECT_LE(scene.simulate(5).back(), 1.25 * scene.least_seconds()) << "seed " << seed;
    }
}

// The fewer the chains, the more each choice matters.
INSTANTIATE_TEST_SUITE_P(Placing, LowerBound,
                         testing::Values(ChainsOnMachines{{256, 1}, 1},
                                         ChainsOnMachines{{64, 4, true}, 2},
                                         ChainsOnMachines{{32, 8}, 8},
                                         ChainsOnMachines{{32, 32}, 2}));

} // namespace
} // namespace clmulti::detail::simulation
