// Recorded work and its parameters.
#include "conformance/fixture.hpp"

namespace {

using Graphs = OneDevice;

TEST_F(Graphs, RunNothingUntilAskedAndOrderWithLiveWorkAndThemselves) {
    const Words x = zeros(n);
    const Words y = zeros(n);
    const Words z = zeros(n);
    const Graph graph = rt.record([&] {
        rt.launch(fold, n, x, y, 3);
        rt.copy(y, z);
        x.fill(1);
    });
    EXPECT_TRUE(all_are(x.read(), 0));
    std::uint32_t expected = 0;
    for (std::uint32_t round = 0; round < 10; ++round) {
        rt.launch(add, n, x, round);
        graph.run();
        graph.run();
        expected = (expected * 3 + round + (round > 0 ? 1 : 0)) * 3 + 1;
    }
    const auto result = z.read_async();
    z.fill(0);
    EXPECT_TRUE(all_are(result.get(), expected));
}

TEST_F(Graphs, AParamChangesLaterRunsOnly) {
    add.prepare();
    constexpr std::size_t parts = 4;
    const Words y = zeros(parts * n);
    const Param<int> amount(1);
    const Graph graph = rt.record([&] {
        for (std::size_t i = 0; i < parts; ++i) {
            rt.launch(add, n, y.slice(i * n, n), amount);
        }
    });
    Gate gate;
    gate.block(rt, y);
    for (const int value : {10, 200, 3000}) {
        graph.run();
        amount.set(value);
    }
    rt.launch(add, parts * n, y, amount);
    amount.set(5);
    gate.open();
    EXPECT_TRUE(all_are(y.read(), 3211));
    EXPECT_EQ(amount.get(), 5);
}

TEST_F(Graphs, AParamThatNoLongerFitsIsRefusedAtTheRun) {
    const Words y = zeros(n);
    const Param<int> amount(1);
    const Graph graph = rt.record([&] { rt.launch(add, n, y, amount); });
    amount.set(-1);
    EXPECT_ERROR(graph.run(), "add", "amount", "-1");
    EXPECT_TRUE(all_are(y.read(), 0));
}

TEST_F(Graphs, KeepTheirBuffersAndMayBeDroppedInFlight) {
    const Words y = zeros(n);
    Words x = rt.buffer(ramp(n));
    Graph graph = rt.record([&] { rt.launch(fold, n, x, y, 1); });
    x = {};
    zeros(n).fill(9).wait();
    graph.run();
    const Event last = graph.run();
    graph = {};
    last.wait();
    EXPECT_TRUE(same(y.read(), ramp(n, 0, 2)));
}

TEST_F(Graphs, HoldHostTasks) {
    const Words y = zeros(n);
    const Graph graph = rt.record([&] {
        rt.launch(add, n, y, 1);
        rt.host([](std::span<std::uint32_t> data) { data[0] *= 10; }, y);
    });
    graph.run();
    graph.run();
    EXPECT_TRUE(same(y.slice(0, 2).read(), Values{110, 2}));
}

TEST_F(Graphs, RefuseReadsWritesWaitsAndNesting) {
    const Words y = zeros(n);
    const Event earlier = y.fill(1);
    const std::vector<std::function<void()>> calls{
        [&] { y.read(); },  [&] { y.read_async(); }, [&] { y.write(Values(n)); },
        [&] { rt.wait(); }, [&] { earlier.wait(); }, [&] { rt.record([] {}); }};
    for (const auto& call : calls) {
        EXPECT_ERROR(rt.record(call), "record");
    }
    EXPECT_TRUE(all_are(y.read(), 1));
}

TEST_F(Graphs, AnExceptionDiscardsTheRecording) {
    const Words y = zeros(n);
    const auto calls = [&] {
        rt.launch(add, n, y, 100);
        throw std::range_error("stop");
    };
    EXPECT_THROW(rt.record(calls), std::range_error);
    rt.launch(add, n, y, 1);
    EXPECT_TRUE(all_are(y.read(), 1));
}

TEST_F(Graphs, CaptureTheCallingThreadOnly) {
    const Words y = zeros(n);
    const Graph graph = rt.record([&] {
        rt.launch(add, n, y, 100);
        on_threads(1, [&](std::size_t) { rt.launch(add, n, y, 1).wait(); });
    });
    EXPECT_TRUE(all_are(y.read(), 1));
    on_threads(3, [&](std::size_t) { graph.run(); });
    EXPECT_TRUE(all_are(y.read(), 301));
}

} // namespace
