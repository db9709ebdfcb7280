// Promise 7: batches form, and kernels cannot tell.
#include "conformance/fixture.hpp"

namespace {

constexpr std::size_t answers_per_item = 22;

constexpr const char* observer_source = R"(kernel void observe(global uint* out) {
    size_t item = 0;
    for (int d = 2; d >= 0; --d) {
        item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    }
    out += 22 * item;
    *out++ = get_work_dim();
    for (uint d = 0; d < 3; ++d) {
        *out++ = get_global_id(d); *out++ = get_global_size(d); *out++ = get_global_offset(d);
        *out++ = get_local_id(d); *out++ = get_local_size(d);
        *out++ = get_group_id(d); *out++ = get_num_groups(d);
    }
})";

using Batching = OneDevice;

TEST_F(Batching, LiveLaunchesMergeAndKeepTheirOwnArguments) {
    if (!merges_freely()) {
        GTEST_SKIP() << "too many work-items for a simulator";
    }
    ASSERT_TRUE(add.prepare()) << rt.explain();
    constexpr std::size_t launches = 3000;
    const Words ys = zeros(launches * n);
    const Counting counting(rt);
    // A launch that finds the runtime idle starts alone, which is right when the caller is slow. So
    // this counts the best of a few bursts: a busy machine can slow the caller, but not every time.
    constexpr std::size_t most_bursts = 10;
    std::uint64_t fewest = launches;
    for (std::size_t burst = 0; burst < most_bursts && fewest > launches / 20; ++burst) {
        const Counting in_burst(rt);
        ys.fill(0);
        for (std::size_t i = 0; i < launches; ++i) {
            rt.launch(add, n, ys.slice(i * n, n), i);
        }
        EXPECT_EQ(in_burst(&Stats::launches), launches);
        fewest = std::min(fewest, in_burst(&Stats::driver_launches));
    }
    Values expected;
    for (std::size_t i = 0; i < launches; ++i) {
        expected.insert(expected.end(), n, i);
    }
    EXPECT_TRUE(same(ys.read(), expected));
    EXPECT_LE(fewest, launches / 20);
    EXPECT_EQ(counting(&Stats::driver_launches) + counting(&Stats::batched_launches),
              counting(&Stats::launches) + counting(&Stats::batches));
}

TEST_F(Batching, InterleavedPipelinesMergeLevelByLevel) {
    ASSERT_TRUE(add.prepare() && group_sum.prepare()) << rt.explain();
    constexpr std::size_t pipelines = 40;
    const Words sums = zeros(4 * pipelines);
    Values expected;
    const Graph graph = rt.record([&] {
        for (std::size_t i = 0; i < pipelines; ++i) {
            const Words x = zeros(n);
            rt.launch(add, n, x, i);
            rt.launch(group_sum, Range(n).local(64), x, sums.slice(4 * i, 4),
                      Local<std::uint32_t>(64));
            expected.insert(expected.end(), 4, 64 * i);
        }
    });
    const Counting counting(rt);
    graph.run();
    EXPECT_TRUE(same(sums.read(), expected));
    if (merges_freely()) {
        EXPECT_EQ(counting(&Stats::batched_launches), 2 * pipelines);
        EXPECT_LT(counting(&Stats::driver_launches), pipelines / 2);
    }
}

TEST_F(Batching, WorkItemFunctionsAnswerAsInALoneLaunch) {
    const Kernel observe = rt.build(observer_source).kernel("observe");
    ASSERT_TRUE(observe.prepare()) << rt.explain();
    const std::vector<Range> ranges{Range(60), Range(8).local(4).offset(5), Range(24).local(4),
                                    Range(4, 6).local(4, 1).offset(1, 2),
                                    Range(4, 2, 3).local(4, 1, 1).offset(1, 2, 3)};
    constexpr std::size_t room = 60 * answers_per_item;
    const Words alone = zeros(ranges.size() * room);
    const std::array merged{zeros(alone.size()), zeros(alone.size())};
    const auto launch_alone = [&] {
        for (std::size_t i = 0; i < ranges.size(); ++i) {
            rt.launch(observe, ranges[i], alone.slice(i * room, room)).wait();
        }
    };
    if (const DeviceInfo device = first_device();
        device.platform != "Portable Computing Language" ||
        !device.driver_version.starts_with("7.")) {
        launch_alone();
    } else if (throws_error(launch_alone)) {
        GTEST_SKIP() << "PoCL 7 fails this kernel as it was written";
    }
    const Counting counting(rt);
    const auto launch_all = [&] {
        for (std::size_t i = 0; i < 2 * ranges.size(); ++i) {
            rt.launch(observe, ranges[i / 2], merged[i % 2].slice(i / 2 * room, room));
        }
    };
    rt.record(launch_all).run().wait();
    EXPECT_EQ(counting(&Stats::batched_launches), 2 * ranges.size());
    for (const Words& answers : merged) {
        EXPECT_TRUE(same(answers.read(), alone.read()));
    }
    EXPECT_TRUE(same(alone.slice(room, 8).read(), Values{1, 5, 8, 5, 0, 4, 0, 2}));
}

} // namespace
