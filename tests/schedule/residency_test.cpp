// Where data lies, what is moved, and what is evicted.
#include "rig.hpp"

namespace clmulti::detail::simulation {
namespace {

class Replicas : public testing::Test {
protected:
    Ticket launch_on(std::size_t device, const Slice& input, const Slice& output, Word factor = 3) {
        return rig.submit(on(device, launch_of(rig.kernel, input, output, factor)));
    }

    Rig rig{devices_of(2)};
    BufferState& x = rig.new_buffer(unit);
    BufferState& y = rig.new_buffer(unit);
};

TEST_F(Replicas, ReadAsZerosUntilWrittenWithNothingUploaded) {
    launch_on(1, {}, {x, 8, 16});
    Bytes expected(unit, 0);
    std::fill_n(expected.begin() + 8, 8, 1);
    EXPECT_EQ(rig.read(x), expected);
    EXPECT_EQ(rig.stats().bytes_to_devices, 0U);
}

TEST_F(Replicas, FetchOnlyTheBytesThatHaveChanged) {
    launch_on(0, {}, x);
    launch_on(1, x, y);
    launch_on(1, x, y);
    EXPECT_EQ(rig.stats().bytes_between_devices, unit);
    launch_on(0, {}, {x, 0, 8});
    launch_on(1, x, y, 0);
    EXPECT_EQ(rig.stats().bytes_between_devices, unit + 8);
    EXPECT_EQ(rig.read({y, 7, 9}), (Bytes{5, 2}));
}

TEST_F(Replicas, FetchNothingThatIsDiscarded) {
    launch_on(0, {}, x);
    launch_on(1, {}, x, 0);
    EXPECT_EQ(rig.stats().bytes_between_devices, 0U);
}

TEST_F(Replicas, TakeDisjointWritesOnTwoDevicesAtOnce) {
    const Ticket left = launch_on(0, {}, {x, 0, 8}, 0);
    const Ticket right = launch_on(1, {}, {x, 8, 16}, 0);
    EXPECT_FALSE(rig.is_before(left, right));
    EXPECT_EQ(rig.read({x, 0, 16}), Bytes(16, 1));
}

TEST_F(Replicas, AreNamedOnlyByTheirOwnDevicesQueues) {
    launch_on(0, {}, x);
    launch_on(1, {}, x);
    rig.close();
    std::size_t svm_ends = 0;
    for (const Step* step : rig.unfinished()) {
        const auto* moves = std::get_if<Moves>(step->work.get());
        for (const Move& move : moves != nullptr ? moves->moves : std::vector<Move>()) {
            for (const Place& end : {move.from, move.to}) {
                svm_ends += end.kind == MemoryKind::Svm ? 1 : 0;
                EXPECT_TRUE(end.kind != MemoryKind::Svm || end.device == step->device);
            }
        }
    }
    EXPECT_GE(svm_ends, 2U);
}

TEST_F(Replicas, ThatAreManyAndSmallCrossInAFewSteps) {
    std::vector<BufferState*> buffers(100);
    for (BufferState*& buffer : buffers) {
        buffer = &rig.new_buffer(unit);
        launch_on(0, {}, *buffer, 0);
    }
    for (BufferState* buffer : buffers) {
        launch_on(1, {}, *buffer);
    }
    rig.close();
    EXPECT_LT(rig.unfinished().size(), 25U);
    EXPECT_EQ(rig.unordered_conflict(), "");
    for (BufferState* buffer : buffers) {
        EXPECT_EQ(rig.read(*buffer), Bytes(unit, 4));
    }
    EXPECT_EQ(rig.stats().bytes_between_devices, buffers.size() * unit);
}

TEST_F(Replicas, KeepAUsersBufferCurrent) {
    Bytes users(unit, 1);
    x.adopt({{MemoryKind::Plain, device_at(0), users.data(), 0}, nullptr});
    const Ticket elsewhere = launch_on(1, {}, x);
    while (!rig.is_done(elsewhere)) {
        rig.complete(*rig.ready().front());
    }
    EXPECT_EQ(users, Bytes(unit, 4));
}

TEST_F(Replicas, MoveIntoAPlainBufferForANativeTask) {
    launch_on(0, {}, x);
    const Step& task = rig.step(rig.submit(on(0, native_task_of(x))));
    const auto* memory = reinterpret_cast<const std::uint8_t*>(
        std::get<NativeWork>(*task.work).arguments.front().memory);
    rig.finish();
    EXPECT_EQ(Bytes(memory, memory + unit), Bytes(unit, 1));
    EXPECT_EQ(rig.allocator.free_bytes(device_at(0)), roomy_device.capacity_bytes - unit);
}

class Eviction : public testing::Test {
protected:
    std::size_t free_bytes() const { return rig.allocator.free_bytes(device_at(0)); }

    Rig rig{devices_of(1, 3 * unit)};
    BufferState& a = rig.filled(1);
    BufferState& b = rig.filled(2);
    BufferState& c = rig.filled(3);
};

TEST_F(Eviction, TakesTheColdestBufferAndBringsItBack) {
    rig.launch({}, a);
    rig.launch({}, rig.new_buffer(unit));
    EXPECT_EQ(rig.stats().bytes_evicted, unit);
    rig.launch(a, c);
    EXPECT_EQ(rig.stats().bytes_to_devices, 0U);
    rig.launch({}, b);
    EXPECT_EQ(rig.stats().bytes_to_devices, unit);
    EXPECT_EQ(rig.read(b), Bytes(unit, 7));
}

TEST(SavingAhead, LetsMostEvictionsGoWithoutAWait) {
    Rig rig(devices_of(1, 32 * unit));
    std::vector<BufferState*> buffers(96);
    std::size_t waits = 0;
    for (BufferState*& buffer : buffers) {
        buffer = &rig.new_buffer(unit);
        const Command launch = launch_of(rig.kernel, {}, *buffer);
        for (; !rig.scheduler.plan(launch); ++waits) {
            rig.finish();
        }
    }
    EXPECT_LT(waits, 32U);
    EXPECT_LE(rig.stats().bytes_evicted, (64 + 8) * unit);
}

TEST_F(Eviction, SparesWhatTheCommandItselfNeeds) {
    BufferState& large = rig.new_buffer(2 * unit);
    rig.launch(a, {large, 0, unit});
    EXPECT_EQ(rig.read({large, 0, unit}), Bytes(unit, 2));
    EXPECT_EQ(rig.stats().bytes_to_devices, 0U);
}

TEST(EvictionForACopy, MayTakeItsSource) {
    Rig rig(devices_of(1, 3 * unit));
    BufferState& large = rig.filled(1, 3 * unit);
    BufferState& part = rig.new_buffer(unit);
    rig.submit(copy_of({large, 0, unit}, part));
    EXPECT_EQ(rig.read(part), Bytes(unit, 1));
}

TEST_F(Eviction, DoesNotDownloadWhatTheHostHas) {
    for (BufferState* buffer : {&a, &b, &c}) {
        rig.submit(host_task_of(*buffer, Mode::Read));
    }
    rig.launch({}, rig.new_buffer(3 * unit));
    EXPECT_EQ(rig.stats().bytes_evicted, 0U);
    EXPECT_EQ(rig.read(b), Bytes(unit, 2));
}

TEST_F(Eviction, IsNotNeededWhenDroppedMemoryIsOnItsWayBack) {
    const Ticket reader = rig.launch(a, b);
    rig.release(a);
    rig.close();
    EXPECT_EQ(free_bytes(), 0U);
    const Command next = launch_of(rig.kernel, {}, rig.new_buffer(unit));
    EXPECT_FALSE(rig.scheduler.plan(next));
    rig.complete(rig.step(reader));
    EXPECT_EQ(free_bytes(), unit);
    EXPECT_TRUE(rig.scheduler.plan(next));
    EXPECT_EQ(rig.stats().bytes_evicted, 0U);
}

TEST_F(Eviction, LetsABufferLargerThanTheDevicePassThroughInSlices) {
    BufferState& large = rig.filled(1, 16 * unit);
    for (std::size_t at = 0; at < large.bytes; at += unit) {
        rig.launch({}, {large, at, at + unit});
    }
    EXPECT_EQ(rig.read(large), Bytes(large.bytes, 4));
    EXPECT_EQ(rig.stats().bytes_to_devices, large.bytes);
}

TEST_F(Eviction, ShrinksACommandsOwnBuffersWhenOnlyItsSlicesFit) {
    BufferState& whole = rig.filled(1, 3 * unit);
    rig.launch({whole, unit, 2 * unit}, a);
    EXPECT_EQ(rig.read(a), Bytes(unit, 5));
    EXPECT_EQ(rig.read(whole), Bytes(whole.bytes, 1));
}

TEST_F(Eviction, GoesBackToWholeBuffersAfterATightCommand) {
    rig.launch({rig.filled(1, 3 * unit), unit, 2 * unit}, a);
    BufferState& sliced = rig.new_buffer(unit);
    for (std::size_t at = 0; at < unit; at += storage_alignment) {
        rig.launch({}, {sliced, at, at + storage_alignment});
    }
    EXPECT_EQ(sliced.replicas.size(), 1U);
}

TEST_F(Eviction, FailsALaunchThatCannotFitAndOnlyWhatItWrites) {
    BufferState& large = rig.filled(1, 4 * unit);
    const FailurePtr failure = rig.failure_of(rig.launch({}, large));
    ASSERT_NE(failure, nullptr);
    EXPECT_THROW(std::rethrow_exception(failure->error), Error);
    EXPECT_EQ(rig.read({large, 0, 1}), Bytes());
    EXPECT_EQ(rig.read(a), Bytes(unit, 1));
    rig.submit(fill_of(large, 9));
    EXPECT_EQ(rig.read(large), Bytes(large.bytes, 9));
}

} // namespace
} // namespace clmulti::detail::simulation
