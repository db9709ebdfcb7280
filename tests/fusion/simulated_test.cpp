// Small merged launches for Oclgrind, which checks every access for races and bounds. It reports on
// the standard error stream, where CMakeLists.txt looks.
#include "workbench.hpp"

namespace clmulti::detail::test {
namespace {

const Source checked_links{R"(
    kernel void own(const global uint* x, global uint* y) {
        const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        y[i] += 3 * x[i];
    }
    kernel void reverse(const global uint* x, global uint* y) {
        y[get_global_id(0)] = x[get_global_size(0) - 1 - get_global_id(0)] + 1;
    }
    kernel void in_groups(const global uint* x, global uint* y) {
        local uint seen[16];
        seen[get_local_id(0)] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[get_global_id(0)] = seen[15 - get_local_id(0)] + get_group_id(0);
    })",
                           ""};

class Checked : public WithWorkbench {
protected:
    /// Enough for a slab of its own, since it is a slab's bounds that are checked.
    static constexpr std::size_t words = 16384;
    static constexpr std::size_t group = 16;

    /// Goes to and fro between the two arrays that end at `end`.
    static std::vector<Call> chain(Workbench& bench, const std::vector<std::string>& names,
                                   const Range& range, std::size_t end) {
        const std::size_t items = volume_of(range.global_size());
        std::array<At, 2> arrays{At{end - 2 * items}, At{end - items}};
        std::vector<Call> calls;
        for (const std::string& name : names) {
            calls.push_back(
                bench.call(bench.kernel(checked_links, name), range, arrays[0], arrays[1]));
            std::swap(arrays[0], arrays[1]);
        }
        return calls;
    }

    static Contents batched(Workbench& bench, const std::vector<Call>& calls) {
        EXPECT_TRUE(calls.front().kernel->built->prepare_batched());
        const LaunchList list = bench.list_of({calls});
        Merged batch = Workbench::plan_of({calls}, nullptr, Way::SideBySide, group);
        return bench.after([&] { bench.run(list, batch); });
    }
};

// The first chain of each test ends with the memory, so that one work-item too many is found.

TEST_P(Checked, FusedLaunchesKeepToTheirOwnBytes) {
    Workbench bench(GetParam(), words);
    const Parts own{chain(bench, {"own", "own", "own"}, 37, words),
                    chain(bench, {"own", "own"}, Range(5, 7), 500)};
    Parts far{chain(bench, {"reverse", "own", "reverse"}, 37, words)};
    if (GetParam() != Making::Loops) {
        far.push_back(chain(bench, {"in_groups", "reverse"}, Range(48).local(group), 500));
    }
    const auto form = bench.fuse({own[0], own[1], far.front(), far.back()});
    EXPECT_TRUE(bench.agrees(own, form, Way::OwnElement, group));
    EXPECT_TRUE(bench.agrees(far, form, Way::OneGroup, group));
    EXPECT_TRUE(bench.agrees({{far[0][0], own[1][0]}}, form, Way::SideBySide, group));
}

TEST_P(Checked, BatchesKeepToTheirOwnBytes) {
    Workbench bench(GetParam(), words);
    for (const auto& [name, larger, smaller] :
         {std::tuple("own", Range(70), Range(19)),
          {"in_groups", Range(48).local(group), Range(32).local(group)}}) {
        std::vector<Call> calls{chain(bench, {name}, smaller, words)[0],
                                chain(bench, {name}, larger, 500)[0]};
        calls[1].kernel = calls[0].kernel;
        EXPECT_EQ(batched(bench, calls),
                  bench.after([&] { bench.run_alone(bench.list_of({calls})); }));
    }
}

INSTANTIATE_TEST_SUITE_P(Fusing, Checked,
                         testing::Values(Making::Loops, Making::Groups, Making::GroupsByValue),
                         name_of_making);

/// Plans that are wrong on purpose, to show that the checks can fail.
class Faulty : public Checked {
protected:
    void SetUp() override {
        if (test_devices()[first_device].info.kind != DeviceKind::Simulator) {
            GTEST_SKIP() << "only a simulator is sure to survive this";
        }
    }
};

TEST_P(Faulty, AChainWithoutItsBarriersRaces) {
    Workbench bench(GetParam(), words);
    const Parts far{chain(bench, {"reverse", "reverse"}, 37, words)};
    EXPECT_FALSE(bench.agrees(far, bench.fuse(far), Way::OwnElement, group));
}

TEST_P(Faulty, ARowThatIsTooLongLeavesItsSlab) {
    Workbench bench(GetParam(), words);
    Call call = chain(bench, {"own"}, 19, words)[0];
    call.range = 20;
    EXPECT_NE(batched(bench, {call}), bench.start);
}

INSTANTIATE_TEST_SUITE_P(Fusing, Faulty, testing::Values(Making::Groups), name_of_making);

} // namespace
} // namespace clmulti::detail::test
