// What Runtime::explain() says when a transfer ends a run of launches that could have been fused.
#include "fixture.hpp"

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

} // namespace
