// Members with barriers and local memory.
#include "workbench.hpp"

namespace clmulti::detail::test {
namespace {

const Source group_links{R"(
    #define AT(i) sums[i]
    uint sum_of(local uint* sums, uint own) {
        const size_t me = get_local_id(0);
        AT(me) = own;
        for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me < step) {
                AT(me) += AT(me + step);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        return AT(0);
    }
    kernel void with_variables(const global uint* x, global uint* y) {
        local char flag; local uint sums[256], first;
        local uint4 wide[3];
        if (get_local_id(0) == 0) {
            flag = 5;
            first = x[get_global_size(0) - 1 - get_group_id(0)];
            wide[2] = (uint4)(sizeof sums, __LINE__, 2, 3);
        }
        const uint sum = sum_of(sums, x[get_global_id(0)]);
        y[get_global_id(0)] += sum + AT(1) + flag + first + wide[2].x + wide[2].y + __LINE__;
    }
    kernel void with_arguments(const global uint* x, global uint* y, local uint* a, local uint* b) {
        local uint own[256];
        const size_t me = get_local_id(0);
        a[me] = x[get_global_id(0)];
        b[me] = get_group_id(0) * get_num_groups(0) + me;
        own[me] = 7 * me;
        barrier(CLK_LOCAL_MEM_FENCE);
        const size_t other = get_local_size(0) - 1 - me;
        y[get_global_id(0)] = a[other] * 3 + b[other] + own[other];
    }
    __attribute__((reqd_work_group_size(8, 4, 2)))
    kernel void in_a_block(const global uint* x, global uint* y) {
        local uint block[2][4][8];
        const size_t i = ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) +
                          get_global_id(1)) * get_global_size(0) + get_global_id(0);
        block[get_local_id(2)][get_local_id(1)][get_local_id(0)] = x[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        y[i] = block[1 - get_local_id(2)][3 - get_local_id(1)][get_local_id(0) ^ 5] +
               get_group_id(0) + 10 * get_group_id(1) + 100 * get_group_id(2);
    }
    kernel void without_groups(const global uint* x, global uint* y) {
        if (get_global_id(0) % 5 == 0) {
            return;
        }
        y[get_global_id(0)] = x[get_global_size(0) - 1 - get_global_id(0)] + 1;
    })",
                         ""};

using Groups = WithWorkbench;

TEST_P(Groups, BarriersAndLocalMemoryWorkBesideMembersWithout) {
    Workbench bench(GetParam());
    const auto variables = bench.kernel(group_links, "with_variables");
    const auto arguments = bench.kernel(group_links, "with_arguments");
    const auto block = bench.kernel(group_links, "in_a_block");
    const auto plain = bench.kernel(group_links, "without_groups");
    const auto form = bench.fuse({variables, arguments, block, plain});
    ASSERT_EQ(form->state, FusedForm::State::Ready)
        << why_unfused(*variables) << why_unfused(*arguments) << why_unfused(*block);

    const bool is_partial = bench.device().quirks.fusing.has_partial_barriers;
    const std::size_t group = is_partial ? 256 : 64;
    const auto sizes = is_partial ? std::vector<std::size_t>{2, 16, 32, 128, 256, 64}
                                  : std::vector<std::size_t>{64, 64};
    Parts levels;
    std::vector<Call> strand;
    for (const std::size_t size : sizes) {
        const Range range = Range(size * (1 + 7 * strand.size())).local(size);
        const At x{0};
        const At y{32768};
        strand.push_back(bench.call(variables, range, x, y));
        strand.push_back(bench.call(arguments, range, y, x, 4 * size + 4, 4 * size));
        strand.push_back(bench.call(plain, 1001, x, y));
        strand.push_back(bench.call(block, Range(16, 12, 4).local(8, 4, 2).offset(0, 0, 9), y, x));
    }
    std::ranges::transform(strand, std::back_inserter(levels),
                           [](const Call& call) { return std::vector{call}; });
    EXPECT_TRUE(bench.agrees({strand}, form, Way::OneGroup, group));
    EXPECT_TRUE(bench.agrees(levels, form, Way::Counters, group));
    if (is_partial && form->max_group_size >= 1024) {
        EXPECT_TRUE(bench.agrees({strand}, form, Way::OneGroup, 1024));
        EXPECT_TRUE(bench.agrees(levels, form, Way::Counters, 1024));
        // Groups of up to a warp make more teams than there are barriers.
        for (const std::size_t size : {16, 32}) {
            const Call many = bench.call(arguments, Range(100 * size).local(size), At{0}, At{8000},
                                         4 * size, 4 * size);
            EXPECT_TRUE(bench.agrees({{many}}, form, Way::OneGroup, 1024));
        }
    }
    const Parts beside{{bench.call(variables, Range(25600).local(64), At{0}, At{32768}),
                        bench.call(plain, 777, At{0}, At{26000}),
                        bench.call(arguments, Range(640).local(64), At{0}, At{28000},
                                   std::size_t{256}, std::size_t{20000})}};
    EXPECT_TRUE(bench.agrees(beside, form, Way::SideBySide, group));
    if (is_partial) {
        const Call odd = bench.call(arguments, Range(480).local(48), At{0}, At{8000},
                                    std::size_t{192}, std::size_t{192});
        EXPECT_TRUE(bench.agrees({{odd, beside[0][1]}}, form, Way::OneGroup, 48));
    }
}

INSTANTIATE_TEST_SUITE_P(Fusing, Groups, testing::Values(Making::Groups), name_of_making);

TEST(Loops, LeaveOutKernelsThatNeedGroups) {
    if (!Workbench::supports(Making::Loops)) {
        GTEST_SKIP() << "only for CPUs";
    }
    Workbench bench(Making::Loops);
    const auto kernel = bench.kernel(group_links, "with_arguments");
    EXPECT_EQ(bench.family(*kernel), 0);
    EXPECT_TRUE(contains(why_unfused(*kernel), "barriers or local memory"));
}

} // namespace
} // namespace clmulti::detail::test
