// Tasks may block, be slow and fail, and none of that concerns other work.
#include "conformance/fixture.hpp"

#include <thread>

namespace {

class Tasks : public OneDevice {
protected:
    /// Unrelated calls start, end and are seen to.
    void expect_progress() const {
        const Words y = rt.buffer(ramp(n));
        const Event launched = rt.launch(add, n, y, 1);
        while (!launched.done()) {
            std::this_thread::yield();
        }
        EXPECT_TRUE(same(y.read(), ramp(n, 1)));
    }

    static bool takes_one_thread() { return on_simulator(); }
};

TEST_F(Tasks, AnyNumberOfLaterOnesMayBlockOnAnEarlierOne) {
    const std::size_t count = 40 + 4 * std::size_t{std::thread::hardware_concurrency()};
    const Words source = zeros(n);
    const Words results = zeros(count);
    std::promise<std::uint32_t> message;
    std::atomic<std::size_t> blocked = 0;
    Gate gate;
    gate.block(rt, source);
    rt.launch(add, n, source, 7);
    rt.host([&](auto data) { message.set_value(data[0]); }, in(source));
    const auto arrived = message.get_future().share();
    for (std::size_t i = 0; i < count; ++i) {
        rt.host(
            [&blocked, arrived](auto data) {
                ++blocked;
                data[0] = arrived.get();
            },
            results.slice(i, 1));
    }
    // With the gate's, that is as many as may run at once.
    while (blocked + 1 < std::max(16U, 2 * std::thread::hardware_concurrency())) {
        std::this_thread::yield();
    }
    const Words large = rt.buffer(ramp(scaled(1 << 20, n)));
    EXPECT_TRUE(same(large.read(), ramp(large.size())));
    gate.open();
    EXPECT_TRUE(all_are(results.read(), 7));
}

TEST_F(Tasks, ASlowNativeOneHoldsUpNoOtherWork) {
    if (takes_one_thread()) {
        GTEST_SKIP() << "nothing else may enter this driver meanwhile";
    }
    std::promise<void> entered;
    std::promise<void> leave;
    const Event earlier = rt.launch(add, n, zeros(n), 1);
    const Event slow = rt.native([&](_cl_command_queue*) {
        entered.set_value();
        leave.get_future().wait();
    });
    entered.get_future().wait();
    earlier.wait();
    expect_progress();
    EXPECT_FALSE(slow.done());
    leave.set_value();
    slow.wait();
}

TEST_F(Tasks, NorDoesASlowDestructorOfWhatOneCaptured) {
    if (takes_one_thread()) {
        GTEST_SKIP() << "nothing else may enter this driver meanwhile";
    }
    const Words spoilt = zeros(n);
    EXPECT_THROW(rt.host([](auto) { throw std::runtime_error("no"); }, spoilt).wait(),
                 std::runtime_error);
    using Captured = std::shared_ptr<void>;
    const std::vector<std::function<void(Captured)>> ways{
        [&](Captured held) { rt.host([held = std::move(held)] {}); },
        [&](Captured held) { rt.host([held = std::move(held)](auto) {}, spoilt); },
        [&](Captured held) { rt.native([held = std::move(held)](_cl_command_queue*) {}); },
        [&](Captured held) { rt.record([&] { rt.host([kept = std::move(held)] {}); }).run(); },
    };
    for (const auto& submit : ways) {
        const auto entered = std::make_shared<std::promise<void>>();
        std::promise<void> leave;
        submit({nullptr, [entered, left = leave.get_future().share()](void*) {
                    entered->set_value();
                    left.wait();
                }});
        entered->get_future().wait();
        expect_progress();
        leave.set_value();
    }
    EXPECT_THROW(rt.wait(), std::runtime_error);
}

TEST_F(Tasks, AFailureIsKeptOnlyWhileItsEventOrItsDataLives) {
    struct Counted : std::runtime_error {
        explicit Counted(std::shared_ptr<int> count)
            : runtime_error("no"), copy(std::move(count)) {}
        std::shared_ptr<int> copy;
    };
    const auto alive = std::make_shared<int>();
    const auto fail = [&](const Words& data) {
        Event failed = rt.host([&](auto) { throw Counted(alive); }, data);
        EXPECT_THROW(failed.wait(), Counted);
        return failed;
    };
    const auto carry_on = [&] {
        for (int i = 0; i < 1000; ++i) {
            rt.host([] {}).wait();
        }
    };
    Event kept_event = fail(zeros(1));
    Words kept_data = zeros(1);
    fail(kept_data);
    for (int i = 0; i < 1000; ++i) {
        fail(zeros(1));
    }
    carry_on();
    EXPECT_LT(alive.use_count(), 100);
    EXPECT_THROW(kept_event.wait(), Counted);
    EXPECT_THROW(kept_data.read(), Counted);

    kept_event = {};
    kept_data.fill(0);
    for (int round = 0; round < 100 && alive.use_count() > 1; ++round) {
        carry_on();
    }
    EXPECT_EQ(alive.use_count(), 1);
}

} // namespace
