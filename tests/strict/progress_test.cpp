// Promises 2 and 3 without timing: a command is held, and other work finishes or waits.
#include "execute/queues/echo.hpp"
#include "strict/fixture.hpp"

#include <future>
#include <thread>

namespace {

class HeldWork : public testing::TestWithParam<strict::Pose>, public StrictRig {
protected:
    HeldWork() : StrictRig({.pose = GetParam()}) {}

    Event start_held(const Words& x, const Words& y) {
        driver.hold("slow_copy");
        Event held = rt.launch(slow_copy, n, x, y, many_turns);
        EXPECT_TRUE(driver.await_held());
        return held;
    }
};

TEST_P(HeldWork, AChainOverSeveralQueuesRunsWithNoFurtherCall) {
    const Words x = rt.buffer(ramp(n));
    const Words total = zeros(n);
    for (int branch = 0; branch < 3; ++branch) {
        const Words y = zeros(n);
        rt.launch(offset_copy, n, in(x), y, 0);
        rt.launch(fold, n, y, total, 1);
    }
    EXPECT_TRUE(driver.await("fold", 3));
    EXPECT_TRUE(same(total.read(), ramp(n, 0, 3)));
}

TEST_P(HeldWork, ReadersPassAHeldReaderAndTheWriterWaitsForIt) {
    const Words x = resident(ramp(n));
    const Words slow = resident(Values(n));
    std::vector<Words> ys(7);
    std::ranges::generate(ys, [&] { return resident(Values(n)); });
    const Event held = start_held(x, slow);
    for (const Words& y : ys) {
        rt.launch(fold, n, x, y, 0);
    }
    for (const Words& y : ys) {
        EXPECT_TRUE(same(y.read(), ramp(n)));
    }
    const Event overwritten = rt.launch(add, n, x, 1000);
    rt.launch(add, n, ys[0], 1).wait();
    EXPECT_FALSE(held.done() || overwritten.done());
    driver.let_go();
    EXPECT_TRUE(same(x.read(), ramp(n, 1000)));
    EXPECT_TRUE(same(slow.read(), ramp(n)));
}

TEST_P(HeldWork, APointerThatIsOnlyReadNeedsNoConst) {
    const Words x = resident(ramp(n));
    const Words y = resident(Values(n));
    const Event held = start_held(x, resident(Values(n)));
    rt.launch(offset_copy, n, x, y, 2);
    EXPECT_TRUE(same(y.read(), ramp(n, 2)));
    EXPECT_FALSE(held.done());
}

TEST_P(HeldWork, OtherWorkFinishesBesideIt) {
    const Words x = resident(ramp(n));
    const Event held = start_held(x, resident(Values(n)));
    for (const std::size_t count : {n, std::size_t{1} << 20}) {
        const Words y = rt.buffer(ramp(count));
        rt.launch(add, count, y, 1);
        EXPECT_TRUE(same(y.read(), ramp(count, 1)));
    }
    EXPECT_FALSE(held.done());
}

TEST_P(HeldWork, AForkAndJoinFinishesBesideIt) {
    const Words root = resident(ramp(n));
    const std::array branches{resident(Values(n)), resident(Values(n)), resident(Values(n))};
    const Event held = start_held(resident(ramp(n)), resident(Values(n)));
    rt.launch(add, n, root, 1);
    for (const Words& branch : branches) {
        rt.launch(slow_copy, n, root, branch, many_turns);
    }
    for (const Words& branch : branches) {
        rt.launch(fold, n, branch, root, 1);
    }
    EXPECT_TRUE(same(root.read(), ramp(n, 4, 4)));
    EXPECT_FALSE(held.done());
}

TEST_P(HeldWork, AnotherThreadWaitsForItsOwnWorkOnly) {
    const Words y = resident(ramp(n));
    const Event held = start_held(resident(ramp(n)), resident(Values(n)));
    const std::jthread patient([&] { held.wait(); });
    for (int i = 0; i < 20; ++i) {
        rt.launch(add, n, y, 1).wait();
    }
    EXPECT_FALSE(held.done());
    driver.let_go();
}

// A thread that waits alone does so in the driver, where it can start nothing.
TEST_P(HeldWork, LaterWorkMovesOnWhileTheOnlyWaitingThreadIsStuck) {
    const Words x = resident(ramp(n));
    const Words y = resident(Values(n));
    const Words z = resident(ramp(n));
    driver.hold("slow_copy");
    const std::jthread stuck([&] {
        rt.launch(slow_copy, n, x, y, many_turns);
        rt.wait();
    });
    EXPECT_TRUE(driver.await_held());
    rt.launch(add, n, y, 5);
    rt.launch(add, n, z, 1);
    rt.host([](std::span<std::uint32_t> values) { values[0] = 77; }, z);
    rt.launch(offset_copy, n, z, zeros(n), 0);
    EXPECT_TRUE(driver.await("offset_copy"));
    driver.let_go();
    EXPECT_TRUE(same(y.read(), ramp(n, 5)));
    EXPECT_EQ(z.get(0), 77U);
}

TEST_P(HeldWork, ALaunchThatFillsTheDevicePassesOneThatWaitsForATask) {
    constexpr std::size_t many = std::size_t{1} << 22;
    const Words x = zeros(many);
    const Words by_task = zeros(many);
    const Words beside = zeros(many);
    for (const Words& each : {x, by_task, beside}) {
        rt.launch(add, many, each, 1).wait();
    }
    std::promise<void> release;
    driver.hold("add");
    rt.launch(add, many, x, 1);
    rt.host([open = release.get_future().share()](std::span<std::uint32_t>) { open.wait(); },
            by_task);
    const Event blocked = rt.launch(fold, many, x, by_task, 1);
    const Event passing = rt.launch(offset_copy, many, x, beside, 5);
    EXPECT_FALSE(passing.done());
    driver.let_go();
    EXPECT_TRUE(driver.await("offset_copy"));
    EXPECT_FALSE(blocked.done());
    release.set_value();
    EXPECT_EQ(beside.get(many - 1), 7U);
}

TEST_P(HeldWork, KeepsTheMemoryOfADroppedBuffer) {
    const Words result = resident(Values(n));
    start_held(resident(Values(n, 7)), result);
    const Words fresh = zeros(n);
    fresh.fill(9);
    rt.launch(add, n, fresh, 0).wait();
    driver.let_go();
    EXPECT_TRUE(all_are(result.read(), 7));
}

TEST_P(HeldWork, DoesNotDelayTheValuesThatAWriteTakes) {
    const Words x = resident(ramp(n));
    const Words y = resident(Values(n));
    start_held(x, y);
    Values host(n, 1);
    x.write(host);
    std::ranges::fill(host, 2);
    driver.let_go();
    EXPECT_TRUE(all_are(x.read(), 1));
    EXPECT_TRUE(same(y.read(), ramp(n)));
}

INSTANTIATE_TEST_SUITE_P(Posing, HeldWork,
                         testing::Values(strict::Pose::Themselves, strict::Pose::Nvidia),
                         [](const auto& test) { return test.index == 0 ? "itself" : "nvidia"; });

TEST(StrictReads, AValueThatHidesItsEchoIsReadToo) {
    const StrictRig rig({.pose = strict::Pose::Nvidia});
    const Words x = rig.resident(Values(n, clmulti::detail::Echo::unlikely_word - 2));
    for (std::uint32_t round = 1; round <= 3; ++round) {
        rig.rt.launch(rig.add, n, x, 1);
        EXPECT_EQ(x.get(5), clmulti::detail::Echo::unlikely_word - 2 + round);
    }
}

TEST(StrictResources, AWaitOnCpuDevicesLeavesTheirCoresAlone) {
    using namespace std::chrono_literals;
    if (first_device().kind != DeviceKind::Cpu) {
        GTEST_SKIP() << "the device is no CPU";
    }
    StrictRig rig({}, several_devices());
    const Words x = rig.resident(ramp(n));
    const Words y = rig.resident(Values(n));
    rig.driver.hold("slow_copy");
    rig.rt.launch(rig.slow_copy, n, x, y, 1);
    ASSERT_TRUE(rig.driver.await_held());

    const std::size_t polls_before = rig.driver.polls();
    const auto start = std::chrono::steady_clock::now();
    const std::jthread releaser([&] {
        std::this_thread::sleep_for(50ms);
        rig.driver.let_go();
    });
    rig.rt.wait();
    // A slow machine only waits longer, and so is allowed more.
    const auto allowed = 20 + (std::chrono::steady_clock::now() - start) / 4ms;
    EXPECT_LT(rig.driver.polls() - polls_before, static_cast<std::size_t>(allowed));
    EXPECT_TRUE(same(y.read(), ramp(n)));
}

TEST(StrictResources, EventsStayFewAndAnIdleRuntimeCallsNothing) {
    const StrictRig rig({}, one_device());
    constexpr std::size_t outputs = 500;
    const std::size_t rounds = rig.fold.prepare() ? 400 : 10;
    const Words x = rig.rt.buffer(Values(8, 1));
    const Words ys = rig.zeros(8 * outputs);
    for (std::size_t i = 0; i < rounds * outputs; ++i) {
        rig.rt.launch(rig.fold, 8, x, ys.slice(i % outputs * 8, 8), 1);
    }
    EXPECT_TRUE(all_are(ys.read(), rounds));
    EXPECT_LT(rig.driver.most_live_events(), 5000U);

    rig.rt.wait();
    const auto activity = [&] { return rig.driver.calls() + rig.driver.polls(); };
    bool idle = false;
    for (int attempt = 0; attempt < 100 && !idle; ++attempt) {
        const std::size_t before = activity();
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        idle = activity() == before;
    }
    EXPECT_TRUE(idle);
}

} // namespace
