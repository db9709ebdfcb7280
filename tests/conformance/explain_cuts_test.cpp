// What Runtime::explain() says when a transfer ends a run of launches that could have been fused.
#include "fixture.hpp"

#include <thread>

namespace {

class InterruptedRun : public testing::Test, public Rig {
protected:
    InterruptedRun() : Rig(one_device()) {}

    void SetUp() override {
        if (!add.prepare() || on_simulator()) {
            GTEST_SKIP() << "these launches are not fused on this device";
        }
    }

    /// The explanation of a chain with `interrupt` after each link, none of which has ended.
    std::string explain_chain(const std::function<void()>& interrupt) {
        rt.launch(add, n, y, 1).wait();
        Gate gate;
        gate.block(rt, y);
        for (int link = 0; link < 8; ++link) {
            rt.launch(add, n, y, 1);
            interrupt();
        }
        return rt.explain();
    }

    static constexpr std::string_view finding =
        "launches of 'add' were not fused with earlier ones";
    const Words y = zeros(n);
};

TEST_F(InterruptedRun, BlamesARead) {
    std::vector<Readback<std::uint32_t>> reads;
    EXPECT_TRUE(
        mentions(explain_chain([&] { reads.push_back(y.read_async()); }), {finding, "A read"}));
}

TEST_F(InterruptedRun, BlamesAFillOfOddBytes) {
    EXPECT_TRUE(mentions(explain_chain([&] { y.as<std::uint8_t>().slice(1, 3).fill(7); }),
                         {finding, "fill"}));
}

TEST_F(InterruptedRun, BlamesNoTransferWhereThereIsNone) {
    EXPECT_FALSE(mentions(explain_chain([] {}), {finding}));
}

using ClashingPrograms = InterruptedRun;

TEST_F(ClashingPrograms, AreSaidNotToFuseTogether) {
    const auto kernel_after = [&](const std::string& declaration) {
        return rt
            .build(declaration +
                   "kernel void k(global uint* y) { y[get_global_id(0)] += sizeof(packed); }")
            .kernel("k");
    };
    const Kernel first =
        kernel_after("typedef struct __attribute__((packed)) { char a; int b; } packed;");
    const Kernel second = kernel_after("typedef int packed;");
    std::uint32_t sum = 0;
    // The attempt is made in the background.
    for (int round = 0; !mentions(rt.explain(), {"No fused kernel could be made"}); ++round) {
        ASSERT_LT(round, 3000) << rt.explain();
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        for (int link = 0; link < 32; ++link, sum += 5 + 4) {
            rt.launch(first, n, y);
            rt.launch(second, n, y);
        }
        ASSERT_EQ(y.get(0), sum);
    }
}

} // namespace
