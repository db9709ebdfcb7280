// Merging on a device without SVM, where buffers share `cl_mem`s. The driver reports any two
// commands that could use one of those at once.
#include "strict/fixture.hpp"
#include "support/scoped.hpp"

#include <thread>

namespace {

class WithoutSvm : public testing::Test, public StrictRig {
protected:
    WithoutSvm() : StrictRig({.pose = strict::Pose::Apple}, one_device()) {}
    void TearDown() override { EXPECT_EQ(driver.take_violations(), std::vector<std::string>()); }

    std::uint64_t driver_launches_for(const std::function<void()>& calls) const {
        const Graph graph = rt.record(calls);
        const std::uint64_t before = rt.stats().driver_launches;
        graph.run().wait();
        return rt.stats().driver_launches - before;
    }
};

TEST_F(WithoutSvm, ABatchTakesAnyNumberOfSmallBuffersAndEightLargeOnes) {
    constexpr std::size_t large = (1 << 18) + 1;
    for (const auto& [size, expected] : {std::pair(n, 1U), {large, 3U}}) {
        std::vector<Words> all(20);
        std::ranges::generate(all, [this, count = size] { return zeros(count); });
        EXPECT_EQ(driver_launches_for([&] {
                      for (std::size_t i = 0; i < all.size(); ++i) {
                          rt.launch(add, n, all[i], i);
                      }
                  }),
                  expected);
        for (std::uint32_t i = 0; i < all.size(); ++i) {
            EXPECT_TRUE(all_are(all[i].slice(0, n).read(), i));
        }
    }
}

TEST_F(WithoutSvm, ABatchSharesASliceAsAConstantAndKeepsNullPointersNull) {
    const Kernel look_up =
        rt.build("kernel void look_up(constant uint* c, global uint* y, const global uint* none) {"
                 "    y[get_global_id(0)] = c[get_global_id(0)] + (none == 0); }")
            .kernel("look_up");
    const Words table = rt.buffer(ramp(2 * n));
    const Words first = zeros(n);
    const Words second = zeros(n);
    EXPECT_EQ(driver_launches_for([&] {
                  rt.launch(look_up, n, table.slice(3, n), first, nullptr);
                  rt.launch(look_up, n, table.slice(3, n), second, table);
              }),
              1U);
    EXPECT_TRUE(same(first.read(), ramp(n, 4)));
    EXPECT_TRUE(same(second.read(), ramp(n, 3)));
}

TEST_F(WithoutSvm, AKernelThatCannotBeRewrittenRunsWithNoCopy) {
    const Words x = resident(ramp(n));
    const Words y = resident(Values(n));
    driver.fail_command("clEnqueueCopyBuffer", 0);
    rt.launch(fold_by_macro, n, x, y, 1);
    EXPECT_TRUE(same(y.read(), ramp(n)));
}

TEST_F(WithoutSvm, WorkBehindATaskLeavesItsSlabToOthersAndThenTakesItsTurn) {
    const Words blocked = resident(Values(n));
    const Words free = resident(Values(n));
    const Words copy = resident(Values(n));
    Gate gate;
    gate.block(rt, blocked);
    rt.launch(add, n, blocked, 1);
    rt.launch(add, n, free, 2);
    EXPECT_TRUE(all_are(free.read(), 2));

    driver.hold("slow_copy");
    rt.launch(slow_copy, n, free, copy, many_turns);
    EXPECT_TRUE(driver.await_held());
    gate.open();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    driver.let_go();
    EXPECT_TRUE(all_are(blocked.read(), 1));
    EXPECT_TRUE(all_are(copy.read(), 2));
}

TEST(LargeWrites, ReachAClMemThroughOneQueueAtATime) {
    // One driver shows ends by events, and the other by signals.
    for (const strict::Pose pose : {strict::Pose::Apple, strict::Pose::Nvidia}) {
        StrictRig rig({.pose = pose, .hide_svm = true});
        const Values values = ramp((5 << 20) + 3);
        const Words buffer = rig.resident(Values(values.size()));
        buffer.write(values);
        EXPECT_TRUE(same(buffer.read(), values));
        EXPECT_EQ(rig.driver.take_violations(), std::vector<std::string>());
    }
}

} // namespace
