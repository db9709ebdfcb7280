// The order in which jobs get threads.
#include "execute/host_threads.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <future>

namespace clmulti::detail {
namespace {

TEST(HostThreads, JobsThatBlockCannotKeepOutAnEarlierOne) {
    std::promise<void> opened;
    std::promise<void> has_blocked;
    std::atomic<int> ended = 0;
    HostThreads threads(1);
    threads.post(
        [&, gate = opened.get_future().share()] {
            has_blocked.set_value();
            gate.wait();
            ++ended;
        },
        10);
    has_blocked.get_future().wait();
    threads.post([&] { ++ended; }, 11);
    threads.post(
        [&] {
            EXPECT_EQ(ended, 0);
            opened.set_value();
        },
        9);
    threads.wait_until_idle();
    EXPECT_EQ(ended, 2);
}

TEST(HostThreads, OneThreadRunsEqualJobsInOrder) {
    std::vector<int> order;
    HostThreads threads(1, 1e-4);
    for (int i = 0; i < 1000; ++i) {
        threads.post([&order, i] { order.push_back(i); });
    }
    threads.join();
    EXPECT_EQ(order.size(), 1000U);
    EXPECT_TRUE(std::ranges::is_sorted(order));
}

} // namespace
} // namespace clmulti::detail
