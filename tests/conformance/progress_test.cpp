// Promises 3 and 4: work starts by itself, and handles suit any thread and order of destruction.
#include "conformance/fixture.hpp"
#include "support/sanitizers.hpp"

#if defined(__linux__)
#include <unistd.h>
#endif

#include <fstream>
#include <thread>

namespace {

using namespace std::chrono_literals;

/// Nothing where the system does not say, or where a sanitizer holds on to freed memory.
std::optional<std::size_t> resident_bytes() {
#if defined(__linux__)
    if (support::has_sanitizer) {
        return std::nullopt;
    }
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
#else
    return std::nullopt;
#endif
}

using Progress = OneDevice;

TEST_F(Progress, WorkRunsWithNoFurtherCall) {
    const Words y = zeros(n);
    const auto seen = std::make_shared<std::promise<std::uint32_t>>();
    auto value = seen->get_future();
    rt.launch(add, n, y, 3);
    rt.host([seen](std::span<const std::uint32_t> data) { seen->set_value(data[0]); }, in(y));
    EXPECT_EQ(value.get(), 3U);
}

TEST_F(Progress, PollingAloneSeesAForkAndJoinFinish) {
    const Words x = rt.buffer(Values(n, 1));
    const Words total = zeros(n);
    Event last;
    for (int branch = 0; branch < 3; ++branch) {
        const Words y = zeros(n);
        rt.launch(slow_copy, n, x, y, 10);
        last = rt.launch(fold, n, y, total, 2);
    }
    while (!last.done()) {
        std::this_thread::yield();
    }
    EXPECT_TRUE(all_are(total.read(), 7));
}

TEST_F(Progress, CallsReturnWhileEarlierWorkIsHeldUp) {
    const Words y = zeros(n);
    Gate gate;
    gate.block(rt, y);
    const Words x = rt.buffer(Values(n, 2));
    y.slice(0, 1).write(Values{0});
    const Event launched = rt.launch(fold, n, x, y, 1);
    const auto later = y.read_async();
    EXPECT_FALSE(launched.done());
    EXPECT_FALSE(later.done());
    gate.open();
    EXPECT_TRUE(all_are(later.get(), 2));
    EXPECT_TRUE(launched.done());
}

TEST_F(Progress, AWaitDoesNotCoverUnrelatedOrLaterWork) {
    const Words held = zeros(n);
    const Words y = zeros(n);
    Gate gate;
    gate.block(rt, held);
    rt.launch(add, n, held, 1);
    const Event launched = rt.launch(add, n, y, 1);
    const Event later = gate.block(rt, y);
    launched.wait();
    EXPECT_FALSE(later.done());
}

TEST_F(Progress, EarlierWorkNeverWaitsForALaterTask) {
    add.prepare();
    const Words sent = zeros(n);
    const Words received = zeros(n);
    for (std::uint32_t round = 1; round <= 20; ++round) {
        const auto wire = std::make_shared<std::promise<std::uint32_t>>();
        for (int i = 0; i < 4; ++i) {
            rt.launch(add, n, sent, 1);
        }
        rt.host([wire](auto data) { wire->set_value(data[0]); }, in(sent));
        rt.host([value = wire->get_future().share()](
                    auto data) { std::ranges::fill(data, value.get()); },
                discard(received));
        rt.launch(add, n, received, 1);
        EXPECT_TRUE(all_are(received.read(), 4 * round + 1));
    }
}

TEST_F(Progress, WaitingForAllLeavesOutWorkSubmittedMeanwhile) {
    // Nothing shows that the other thread has begun to wait, so it gets longer and longer to.
    bool returned = false;
    for (auto delay = 20ms; delay < 10s && !returned; delay *= 4) {
        std::future<void> waiter;
        Gate first;
        Gate second;
        first.block(rt, zeros(1));
        waiter = std::async(std::launch::async, [&] { rt.wait(); });
        EXPECT_EQ(waiter.wait_for(delay), std::future_status::timeout);
        second.block(rt, zeros(1));
        first.open();
        returned = waiter.wait_for(delay) == std::future_status::ready;
    }
    EXPECT_TRUE(returned);
}

TEST_F(Progress, MemoryStaysFlatOverAMillionReadersOfOneBuffer) {
    const std::size_t outputs = scaled(500, 20);
    // The full million is only worth its time where launches batch and memory can be measured.
    const std::size_t rounds = scaled(fold.prepare() && resident_bytes() ? 2000 : 40, 2);
    const Words x = rt.buffer(Values(n, 1));
    const Words ys = zeros(outputs * n);
    std::optional<std::size_t> early;
    for (std::size_t round = 0; round < rounds; ++round) {
        early = round == rounds / 4 ? resident_bytes() : early;
        for (std::size_t i = 0; i < outputs; ++i) {
            rt.launch(fold, scaled(n, 1), x, ys.slice(i * n, n), 1);
        }
    }
    if (early) {
        EXPECT_LT(resident_bytes(), *early + (32 << 20));
    }
    EXPECT_TRUE(all_are(ys.slice(0, scaled(ys.size(), 1)).read(), rounds));
}

using Lifetimes = OneDevice;

TEST_F(Lifetimes, DefaultHandlesAreHarmless) {
    EXPECT_TRUE(Event().done());
    Event().wait();
    Graph().run().wait();
    EXPECT_TRUE(Words().read().empty());
    EXPECT_TRUE(Readback<int>().get().empty());
    EXPECT_EQ(Pinned<int>().size(), 0U);
    EXPECT_ERROR(rt.launch(Kernel(), n), "ernel");
    EXPECT_ERROR(Program().kernel("add"), "rogram");
    EXPECT_ERROR(Device().launch(add, n, zeros(n), 1), "evice");
}

TEST_F(Lifetimes, HandlesOutliveTheirThreadAndRuntime) {
    Words y;
    Event launched;
    Kernel kernel;
    Graph graph;
    Pinned<std::uint32_t> pinned;
    on_threads(1, [&](std::size_t) {
        const Rig own(one_device());
        kernel = own.add;
        y = own.rt.buffer(ramp(n));
        pinned = own.rt.pinned<std::uint32_t>(n);
        graph = own.rt.record([&] { own.rt.launch(kernel, n, y, 10); });
        launched = own.rt.launch(kernel, n, y, 1);
    });
    launched.wait();
    EXPECT_EQ(kernel.name(), "add");
    EXPECT_TRUE(same(y.read(), ramp(n, 1)));
    graph.run();
    y.read_into(pinned);
    EXPECT_TRUE(same(pinned, ramp(n, 11)));
}

TEST_F(Lifetimes, ADroppedBufferIsNotReusedWhileAKernelReadsIt) {
    for (const std::size_t count : {n, scaled(4 << 20, 2 * n)}) {
        const Words result = zeros(n);
        rt.launch(slow_copy, n, rt.buffer(Values(count, 7)), result, scaled(100'000, 5));
        zeros(count).fill(9).wait();
        EXPECT_TRUE(all_are(result.read(), 7));
    }
}

TEST_F(Lifetimes, AKernelAndAReadbackMayBeDroppedInFlight) {
    const Words y = zeros(n);
    Gate gate;
    gate.block(rt, y);
    rt.launch(Rig(rt).add, n, y, 4);
    y.read_async();
    gate.open();
    EXPECT_TRUE(all_are(y.read(), 4));
}

TEST_F(Lifetimes, ThreadsShareOneKernel) {
    const std::size_t launches = scaled(5000, 20);
    add.prepare();
    on_threads(8, [&](std::size_t thread) {
        const Words own = zeros(n);
        for (std::size_t i = 0; i < launches; ++i) {
            rt.launch(add, n, own, thread);
        }
        EXPECT_TRUE(all_are(own.read(), launches * thread));
    });
}

TEST_F(Lifetimes, ThreadsShareOneBuffer) {
    const Words shared = zeros(n);
    on_threads(4, [&](std::size_t) {
        for (int i = 0; i < 25; ++i) {
            rt.launch(add, n, shared, 1);
            const Values snapshot = shared.read();
            EXPECT_TRUE(all_are(snapshot, snapshot[0]));
        }
    });
    EXPECT_TRUE(all_are(shared.read(), 100));
}

TEST_F(Lifetimes, ThreadsMakeARuntimeEachAtOnce) {
    const std::vector<DeviceInfo> devices = select_devices(first_device().platform);
    on_threads(3, [&](std::size_t thread) {
        const Rig own({.devices = std::to_string(devices[thread % devices.size()].index)});
        const Words y = own.rt.buffer(ramp(n));
        own.rt.launch(own.add, n, y, thread);
        EXPECT_TRUE(same(y.read(), ramp(n, thread)));
    });
}

} // namespace
