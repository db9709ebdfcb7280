// Which launches and transfers share a step, and the table that a batch becomes.
#include "rig.hpp"

#include "execute/launch/table.hpp"

namespace clmulti::detail::simulation {
namespace {

class Batches : public testing::Test {
protected:
    /// A launch of any range that writes a byte of its own.
    Command shaped(FakeKernel& kernel, const Range& range, const Slice& input = {}) {
        Command command = launch_of(kernel, input, {y, next_byte, next_byte + 1});
        ++next_byte;
        std::get<Launch>(command.action).range = range;
        return command;
    }

    std::uint64_t driver_launches() {
        rig.close();
        return rig.stats().driver_launches;
    }

    Rig rig;
    BufferState& x = rig.filled(1);
    BufferState& y = rig.filled(2);
    std::size_t next_byte = 0;
};

TEST_F(Batches, FormLevelByLevelFromPipelinesSubmittedOneByOne) {
    FakeKernel& other = rig.new_kernel();
    for (std::size_t at = 0; at < unit; at += 64) {
        rig.launch({}, {x, at, at + 64});
        rig.submit(launch_of(other, {x, at, at + 64}, {y, at, at + 64}));
        rig.launch({}, {y, at, at + 64});
    }
    EXPECT_EQ(driver_launches(), 3U);
    EXPECT_EQ(rig.read(y), Bytes(unit, (2 * 3 + 4 + 1) * 3 + 1));
}

TEST_F(Batches, NeverHoldLaunchesThatConflict) {
    rig.launch({x, 0, 8}, {y, 0, 8});
    rig.launch({}, {x, 7, 15});
    rig.launch({}, {x, 14, 22});
    EXPECT_EQ(driver_launches(), 3U);
}

TEST_F(Batches, LeaveOutLaunchesThatFillTheDevice) {
    for (const std::size_t items : {std::size_t{8}, roomy_device.filling_items, std::size_t{9}}) {
        rig.submit(shaped(rig.kernel, items));
    }
    EXPECT_EQ(driver_launches(), 2U);
    EXPECT_EQ(rig.kernel.counts.too_large, 1U);
}

TEST_F(Batches, WaitForTheBatchedForm) {
    rig.kernel.group_limit = 0;
    rig.submit(shaped(rig.kernel, 8));
    rig.submit(shaped(rig.kernel, 8));
    EXPECT_EQ(driver_launches(), 2U);
    EXPECT_EQ(rig.unfinished().size(), 2U);
}

TEST_F(Batches, KeepTheLocalSizeThatAKernelCanSee) {
    Signature signature = FakeKernel::usual_signature();
    signature.sees_groups = true;
    FakeKernel& kernel = rig.new_kernel(signature);
    const Ticket first = rig.submit(shaped(kernel, Range(96).local(48)));
    rig.submit(shaped(kernel, Range(96).local(32)));
    rig.submit(shaped(kernel, Range(480).local(48)));
    EXPECT_EQ(driver_launches(), 2U);
    EXPECT_EQ(std::get<Merged>(rig.step(first).launches()->plan.at(0)).local,
              (Range::Sizes{48, 1, 1}));
}

TEST_F(Batches, ShareOneConstantPointer) {
    Signature signature = FakeKernel::usual_signature();
    signature.parameters[FakeKernel::X].kind = Parameter::Kind::Constant;
    FakeKernel& kernel = rig.new_kernel(signature);
    for (const std::size_t begin : {0, 8, 0, 8}) {
        rig.submit(shaped(kernel, 1, {x, begin, begin + 8}));
    }
    EXPECT_EQ(driver_launches(), 2U);
}

TEST_F(Batches, KeepWorkThatFollowsATaskApartFromOtherWork) {
    const Ticket task = rig.submit(host_task_of(x));
    rig.submit(on(0, {{}, Prefetch{}, {Slice(x).access(Mode::Read)}}));
    rig.close();
    rig.launch({}, x);
    rig.launch({}, y);
    rig.fail(task);
    EXPECT_EQ(rig.read(y), Bytes(unit, 7));
}

TEST_F(Batches, StillFormBehindSeveralTasks) {
    rig.submit(host_task_of(x));
    rig.submit(host_task_of(y));
    for (int i = 0; i < 50; ++i) {
        rig.submit(shaped(rig.kernel, 1, x));
    }
    EXPECT_LE(driver_launches(), 2U);
}

TEST_F(Batches, OfSmallTransfersFormToo) {
    std::vector<Bytes> results(16);
    for (std::size_t i = 0; i < results.size(); ++i) {
        const Slice slice{x, 8 * i, 8 * i + 8};
        rig.submit(write_of(slice, Bytes(8, static_cast<std::uint8_t>(i))));
        rig.launch({}, slice);
        rig.submit(read_of(slice, results[i]));
    }
    rig.close();
    EXPECT_EQ(rig.unfinished().size(), 3U);
    rig.finish();
    for (std::size_t i = 0; i < results.size(); ++i) {
        EXPECT_EQ(results[i], Bytes(8, static_cast<std::uint8_t>(3 * i + 1)));
    }
}

class BatchTables : public Batches {
protected:
    /// A member's `y` pointer, and one of its work-groups.
    using WorkGroup = std::pair<Word, std::array<std::size_t, 3>>;

    static Table table_for(const Launches& launches) {
        return table_of(OpenDevice{}, launches.list, std::get<Merged>(launches.plan.at(0)));
    }

    /// How often the table runs each group that lies inside its member's range.
    static std::map<WorkGroup, int> groups_run(const Launches& launches) {
        const Table table = table_for(launches);
        const Range::Sizes local = table.use.range.local_size();
        const std::size_t width = table.use.range.global_size()[0] / local[0];
        const std::size_t height = table.use.range.global_size()[1] / local[1];
        std::map<WorkGroup, int> runs;
        for (std::size_t r = 0; r < table.use.range.global_size()[2] / local[2]; ++r) {
            const Word* row = &table.words()[r * (1 + FakeKernel::ArgumentCount + shape_words)];
            const Word* shape = row + 1 + FakeKernel::ArgumentCount;
            const auto low = [](Word word) { return word & UINT32_MAX; };
            for (std::size_t i = 0; i < width * height; ++i) {
                const std::array<std::size_t, 3> id{low(shape[1]) + i % width,
                                                    (shape[1] >> 32) + i / width, low(shape[2])};
                if (id[0] * local[0] < low(row[0]) && id[1] * local[1] < low(shape[0]) &&
                    id[2] * local[2] < shape[0] >> 32) {
                    ++runs[{row[1 + FakeKernel::Y], id}];
                }
            }
        }
        return runs;
    }

    static Range::Sizes global_size_of(const Launches& launches) {
        return table_for(launches).use.range.global_size();
    }

    static bool each_once(const std::map<WorkGroup, int>& runs) {
        return std::ranges::all_of(runs, [](const auto& run) { return run.second == 1; });
    }

    const Launches& batch_of(const std::vector<Range>& ranges) {
        Ticket last{};
        for (const Range& range : ranges) {
            last = rig.submit(shaped(rig.kernel, range));
        }
        return *rig.step(last).launches();
    }
};

TEST_F(BatchTables, GiveEqualMembersOneRowEach) {
    const Launches& batch = batch_of(std::vector<Range>(5, 1000));
    EXPECT_EQ(global_size_of(batch), (Range::Sizes{1024, 1, 5}));
}

TEST_F(BatchTables, DoNotPadSmallMembersToTheSizeOfALargeOne) {
    std::vector<Range> ranges(500, 100);
    ranges.emplace_back(60'000);
    const Range::Sizes global = global_size_of(batch_of(ranges));
    EXPECT_LT(global[0] * global[2], ranges.size() * 60'000 / 8);
}

TEST_F(BatchTables, RunEveryGroupOfUnequalMembersExactlyOnce) {
    std::mt19937 random(1);
    for (int round = 0; round < 30; ++round) {
        std::vector<Range> ranges(2 + random() % 20);
        std::ranges::generate(ranges, [&] {
            const std::size_t scale = random() % 4 == 0 ? 140 : 20;
            return round % 2 == 0
                       ? Range(1 + random() % (400 * scale))
                       : Range(1 + random() % scale, 1 + random() % scale, 1 + random() % 3);
        });
        const Launches& batch = batch_of(ranges);
        ASSERT_EQ(batch.list.members.size(), ranges.size());
        const Range::Sizes local = table_for(batch).use.range.local_size();
        std::size_t groups = 0;
        for (const Range& range : ranges) {
            const Range::Sizes& size = range.global_size();
            groups += divide_up(size[0], local[0]) * divide_up(size[1], local[1]) * size[2];
        }
        const std::map<WorkGroup, int> runs = groups_run(batch);
        EXPECT_EQ(runs.size(), groups) << "round " << round;
        EXPECT_TRUE(each_once(runs)) << "round " << round;
    }
}

TEST_F(BatchTables, RunOnlyTheShareOfASplitLaunchHoweverTall) {
    for (const std::size_t groups : {3, 70'000}) {
        Command command = shaped(rig.kernel, Range(32, 1'000'000));
        std::get<Launch>(command.action).share = std::make_shared<const Share>(
            Share{.by_table = true, .part = Stretch{16, 16 + 8 * groups}});
        const Launches& share = *rig.step(rig.submit(command)).launches();
        const std::map<WorkGroup, int> runs = groups_run(share);
        EXPECT_EQ(runs.begin()->first.second[1], 2U);
        EXPECT_EQ(runs.rbegin()->first.second[1], 2 + groups - 1);
        EXPECT_TRUE(runs.size() == groups && each_once(runs));
        EXPECT_LE(global_size_of(share)[1] / table_for(share).use.range.local_size()[1], 65'535U);
    }
}

} // namespace
} // namespace clmulti::detail::simulation
