// The untyped core, used without the typed interface.
#include "core/launch/launch.hpp"
#include "core/transfers.hpp"
#include "schedule/data/residency.hpp"

#include <gtest/gtest.h>

namespace {

class UntypedCore : public testing::Test {
protected:
    using Mode = clmulti::detail::Mode;
    using Launching = clmulti::detail::LaunchSubmission;

    clmulti::detail::Receipt set(const clmulti::Range& range, std::uint32_t value) const {
        Launching launch(*kernel, range, {}, {});
        *launch.words(0) = 0;
        launch.pass(0, bytes, Mode::ReadWrite);
        *launch.words(1) = value;
        return launch.commit();
    }

    std::shared_ptr<clmulti::detail::Core> core = clmulti::detail::Core::start({});
    std::shared_ptr<clmulti::detail::KernelHandle> kernel =
        std::make_shared<clmulti::detail::ProgramHandle>(
            core,
            clmulti::detail::Source{"kernel void set(global uint* y, uint value) {"
                                    "    if (get_global_id(0) < 2) y[get_global_id(0)] = value;"
                                    "}",
                                    {}})
            ->kernel("set");
    clmulti::detail::HeldBytes bytes = clmulti::detail::new_bytes(core, 16);
};

TEST_F(UntypedCore, RunsALaunchFromWordsAndBytes) {
    using Four = std::array<std::uint32_t, 4>;
    const Four before{1, 2, 3, 4};
    Four after{};
    submit_write(bytes, before.data());
    set(2, 9);
    submit_read(bytes, after.data()).wait();
    EXPECT_EQ(after, (Four{9, 9, 3, 4}));
}

TEST_F(UntypedCore, NeverLeavesTheLocalSizeOfAHugeRangeToTheDriver) {
    constexpr std::size_t huge = (std::size_t{1} << 32) + 1000;
    const clmulti::detail::Recording recording(core->engine());
    const auto settled = [&](const clmulti::Range& range) {
        set(range, 1);
        return std::get<clmulti::detail::Launch>(recording.content.commands.back().action).range;
    };
    EXPECT_FALSE(settled(UINT32_MAX).has_local());
    for (const clmulti::Range& range : {clmulti::Range(huge), {2, huge}, {2, 1, huge}}) {
        const clmulti::Range given = settled(range);
        const std::size_t axis = range.dimensions() - 1;
        EXPECT_TRUE(given.has_local());
        EXPECT_GT(given.local_size()[axis], 1U);
        EXPECT_EQ(huge % given.local_size()[axis], 0U);
        EXPECT_EQ(given.global_size(), range.global_size());
    }
}

TEST(BufferIds, DifferAfterFourBillionBuffers) {
    using namespace clmulti::detail;
    BufferState early(BufferId{1}, 16);
    BufferState late(advanced(early.id, std::uint64_t{1} << 32), 16);
    const std::array<Access, 3> accesses{{{&early, {0, 4}}, {&late, {0, 4}}, {&early, {4, 8}}}};
    EXPECT_NE(early.id, late.id);
    EXPECT_EQ(demands_of(accesses, false).size(), 2U);
}

} // namespace
