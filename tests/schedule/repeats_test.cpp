// Live launches that recur: their plan is used again, and their results are those of program order.
#include "rig.hpp"

namespace clmulti::detail::simulation {
namespace {

Devices fusing_by_counters(std::size_t capacity_bytes = roomy_device.capacity_bytes) {
    Devices devices = devices_of(1, capacity_bytes);
    devices.front().fusing = {.has_counters = true};
    return devices;
}

Command brief_launch(FakeKernel& kernel, const Slice& x, const Slice& y, Word factor = 1) {
    Command command = launch_of(kernel, x, y, factor);
    std::get<Launch>(command.action).effort = 20;
    return command;
}

class Repeating : public testing::Test {
protected:
    static constexpr int rounds_to_learn = 4;

    Repeating() { rig.kernel.family = other.family = 1; }

    /// With a factor of 1 each link adds 1. The kernels alternate.
    Ticket chain(const Slice& bytes, int links, Word factor = 1) {
        Ticket last{};
        for (int link = 0; link < links; ++link) {
            last = rig.submit(brief_launch(link % 2 == 0 ? rig.kernel : other, {}, bytes, factor));
        }
        return last;
    }

    /// Makes the calls and waits. Gives the launches that were replayed.
    std::uint64_t round(const std::function<void()>& calls) {
        const std::uint64_t before = rig.stats().replayed_launches;
        calls();
        EXPECT_EQ(rig.unordered_conflict(), "");
        rig.scheduler.note_wait();
        rig.finish();
        return rig.stats().replayed_launches - before;
    }

    /// Leaves `x` all zeros.
    void learn(const std::function<void()>& calls, int rounds = rounds_to_learn) {
        round([] {});
        for (; rounds > 0; --rounds) {
            round(calls);
        }
        round([&] { rig.submit(fill_of(x, 0)); });
    }

    bool x_is(int value) { return rig.read(x) == Bytes(x.bytes, static_cast<std::uint8_t>(value)); }

    Rig rig{fusing_by_counters()};
    FakeKernel& other = rig.new_kernel();
    BufferState& x = rig.filled(0, 16);
    BufferState& y = rig.filled(0, 16);
};

TEST_F(Repeating, RoundsAreReplayedOnceTheyHaveRecurred) {
    round([] {});
    for (int seen = 0; seen < rounds_to_learn; ++seen) {
        EXPECT_EQ(round([&] { chain(x, 100); }), 0U);
    }
    const std::uint64_t launches = rig.stats().launches;
    EXPECT_EQ(round([&] { chain(x, 100); }), 100U);
    EXPECT_EQ(rig.stats().launches, launches + 100);
    EXPECT_TRUE(x_is(100 * (rounds_to_learn + 1)));
}

TEST_F(Repeating, TheFirstLaunchesStartBeforeTheRestHaveCome) {
    learn([&] { chain(x, 100); });
    chain(x, 40);
    EXPECT_TRUE(rig.scheduler.has_steps());
}

TEST_F(Repeating, ArgumentValuesMayChangeWhileEarlierRunsAreInFlight) {
    learn([&] { chain(x, 2); });
    const std::uint64_t before = rig.stats().replayed_launches;
    for (const Word factor : {2, 3}) {
        chain(x, 2, factor);
        rig.close();
        rig.scheduler.note_wait();
    }
    EXPECT_EQ(rig.stats().replayed_launches, before + 4);
    EXPECT_TRUE(x_is((3 * 3 + 1) * 3 + 1));
}

TEST_F(Repeating, ALoopThatNeverWaitsIsReplayedToo) {
    EXPECT_GT(round([&] { chain(x, 12'000); }), 6'000U);
    EXPECT_TRUE(x_is(12'000));
}

TEST_F(Repeating, LaunchesThatPartFromARepeatArePlannedAfterAll) {
    learn([&] { chain(x, 10); });
    EXPECT_EQ(round([&] {
                  chain(x, 6);
                  rig.submit(brief_launch(rig.kernel, x, y));
                  chain(x, 3);
              }),
              0U);
    EXPECT_TRUE(x_is(9));
    EXPECT_EQ(rig.read(y), Bytes(y.bytes, 7));
}

TEST_F(Repeating, AWindowThatClosesWithinARepeatHoldsTheLaunchesSoFar) {
    learn([&] { chain(x, 10); });
    const Ticket last = chain(x, 6);
    EXPECT_EQ(rig.step(last).launches()->list.members.size(), 6U);
    EXPECT_TRUE(x_is(6));
}

TEST_F(Repeating, RunsThatBeginAlikeAreToldApart) {
    const auto parting = [&] {
        chain(x, 4);
        chain(y, 4);
    };
    learn([&] { chain(x, 10); });
    learn([&] { chain(x, 6); });
    learn(parting);
    EXPECT_EQ(round([&] { chain(x, 6, 1); }), 6U);
    EXPECT_EQ(round(parting), 8U);
    EXPECT_EQ(round([&] { chain(x, 10); }), 10U);
    EXPECT_TRUE(x_is(20));
}

TEST_F(Repeating, ARunThatAWaitEndedDoesNotCutUpALongerOne) {
    learn([&] { chain(x, 2); }, 20);
    const std::uint64_t before = rig.stats().driver_launches;
    EXPECT_EQ(round([&] { chain(x, 12); }), 0U);
    EXPECT_EQ(rig.stats().driver_launches, before + 1);
}

TEST_F(Repeating, ReleasingABufferEndsItsRepeats) {
    BufferState& doomed = rig.filled(1, 16);
    const auto calls = [&](BufferState& from, int count) {
        for (; count > 0; --count) {
            rig.submit(brief_launch(rig.kernel, from, x));
        }
    };
    learn([&] { calls(doomed, 8); });
    calls(doomed, 5);
    rig.release(doomed);
    EXPECT_TRUE(x_is(10));
    BufferState& successor = rig.filled(2, 16);
    round([] {});
    EXPECT_EQ(round([&] { calls(successor, 8); }), 0U);
    EXPECT_TRUE(x_is(10 + 24));
}

TEST_F(Repeating, ADroppedKernelIsLetGoWhenAnotherRunIsKept) {
    FakeKernel& dropped = rig.new_kernel();
    const auto holders = [&] { return dropped.weak_from_this().use_count(); };
    const auto at_first = holders();
    const auto launch_twice = [&](FakeKernel& kernel) {
        rig.submit(brief_launch(kernel, {}, x));
        rig.submit(brief_launch(kernel, {}, x));
    };
    learn([&] { launch_twice(dropped); });
    ASSERT_GT(holders(), at_first);
    dropped.is_dropped = true;
    learn([&] { launch_twice(other); });
    EXPECT_EQ(holders(), at_first);
}

TEST_F(Repeating, NoLaunchComesToWaitForATaskThatItDoesNotNeed) {
    Ticket on_x{};
    const auto calls = [&] {
        on_x = chain(x, 4);
        chain(y, 4);
    };
    learn(calls);
    const Ticket task = rig.submit(host_task_of(y));
    rig.close();
    rig.scheduler.note_wait();
    calls();
    EXPECT_FALSE(rig.is_before(task, on_x));
}

TEST_F(Repeating, ARunDoesNotQueueBehindMuchUnrelatedWork) {
    learn([&] { chain(x, 16); });
    learn([&] { chain(y, 16); });
    const auto replay = [&](BufferState& buffer) {
        const Ticket last = chain(buffer, 16);
        rig.close();
        rig.scheduler.note_wait();
        return last;
    };
    Ticket backlog{};
    for (double seconds = 0; seconds < 2e-3; seconds += rig.step(backlog).launches()->seconds()) {
        backlog = replay(x);
    }
    const std::uint64_t before = rig.stats().replayed_launches;
    const Ticket unrelated = replay(y);
    EXPECT_EQ(rig.stats().replayed_launches, before + 16);
    EXPECT_TRUE(rig.step(unrelated).waits.empty());
}

TEST_F(Repeating, AFailureSpoilsWhatUsesTheResults) {
    learn([&] { chain(x, 8); });
    const Ticket last = chain(x, 8);
    rig.close();
    EXPECT_EQ(rig.stats().replayed_launches, 8U);
    const FailurePtr failure = rig.fail(last);
    rig.scheduler.note_wait();
    EXPECT_EQ(rig.failure_of(last), failure);
    const Ticket later = chain(x, 8);
    rig.finish();
    EXPECT_EQ(rig.failure_of(later), failure);
    EXPECT_EQ(rig.read(y), Bytes(y.bytes, 0));
}

TEST_F(Repeating, AFailureThatIsSeenWhileLaunchesAreHeldSpoilsThem) {
    learn([&] { chain(x, 8); });
    Step& doomed = rig.step(rig.submit(write_of(x, Bytes(x.bytes, 1))));
    rig.scheduler.note_wait();
    const Ticket last = chain(x, 8);
    ASSERT_EQ(rig.scheduler.held_launches(), 8U);
    const FailurePtr failure = new_failure();
    rig.end(doomed, failure);
    rig.finish();
    EXPECT_EQ(rig.failure_of(last), failure);
}

TEST_F(Repeating, LongLaunchesAreNotReplayed) {
    const auto calls = [&] {
        for (BufferState* buffer : {&x, &y}) {
            Command command = launch_of(rig.kernel, {}, *buffer);
            std::get<Launch>(command.action).effort = 1e6;
            rig.submit(command);
        }
    };
    learn(calls, 3 * rounds_to_learn);
    EXPECT_EQ(rig.stats().replayed_launches, 0U);
}

/// Plays a few random loop bodies again and again, now and then disturbed, beside a model.
class RandomRepeats {
public:
    RandomRepeats(unsigned seed, std::size_t capacity_bytes)
        : random_(seed),
          rig_(fusing_by_counters(capacity_bytes), {.batching = seed % 4 != 0}, seed) {
        rig_.kernel.family = 1;
        std::ranges::generate(buffers_, [&] { return new_buffer(); });
        std::ranges::generate(bodies_, [&] { return new_body(); });
    }

    std::uint64_t play() {
        for (int round = 0; round < 60; ++round) {
            for (const Call& call : bodies_[below(bodies_.size())]) {
                disturb();
                launch(call);
            }
            EXPECT_EQ(rig_.unordered_conflict(), "");
            rig_.scheduler.note_wait();
            if (below(2) == 0) {
                rig_.finish();
            }
        }
        for (BufferState* buffer : buffers_) {
            EXPECT_EQ(rig_.read(*buffer), model_[buffer]);
        }
        return rig_.stats().replayed_launches;
    }

private:
    static constexpr std::size_t part = 32;

    /// Its buffers, as positions, and the first byte in each.
    struct Call {
        std::size_t from, from_byte, to, to_byte;
    };

    std::size_t below(std::size_t bound) { return random_() % bound; }

    BufferState* new_buffer() {
        BufferState& buffer = rig_.new_buffer(4 * part);
        model_[&buffer] = Bytes(buffer.bytes);
        return &buffer;
    }

    Call any_call() {
        const std::size_t from = below(buffers_.size());
        return {from, below(3 * part), (from + 1 + below(2)) % buffers_.size(), part * below(4)};
    }

    /// All begin alike.
    std::vector<Call> new_body() {
        std::vector<Call> body(below(3), Call{0, 0, 1, 0});
        std::generate_n(std::back_inserter(body), 2 + below(40), [&] { return any_call(); });
        return body;
    }

    void launch(const Call& call) {
        const Word factor = below(4) == 0 ? 1 + 2 * below(8) : 3;
        BufferState& from = *buffers_[call.from];
        BufferState& to = *buffers_[call.to];
        fake_kernel(&model_[&from][call.from_byte], {&model_[&to][call.to_byte], part}, factor);
        rig_.submit(brief_launch(rig_.kernel, {from, call.from_byte, call.from_byte + part},
                                 {to, call.to_byte, call.to_byte + part}, factor));
    }

    void disturb() {
        BufferState*& buffer = buffers_[below(buffers_.size())];
        const std::size_t kind = below(1000);
        if (kind < 4) {
            rig_.close();
        } else if (kind < 8) {
            launch(any_call());
        } else if (kind < 12) {
            model_[buffer].assign(buffer->bytes, 7);
            rig_.submit(fill_of(*buffer, 7));
        } else if (kind < 14) {
            fake_kernel(nullptr, model_[buffer], 5);
            rig_.submit(host_task_of(*buffer));
        } else if (kind < 16) {
            // It takes the room of another, where there is little.
            BufferState& visitor = rig_.new_buffer(4 * part);
            rig_.submit(on(0, fill_of(visitor, 1)));
            rig_.release(visitor);
        } else if (kind < 17) {
            rig_.release(*buffer);
            buffer = new_buffer();
        }
    }

    std::mt19937 random_;
    Rig rig_;
    std::array<BufferState*, 4> buffers_{};
    std::array<std::vector<Call>, 3> bodies_;
    std::map<const BufferState*, Bytes> model_;
};

TEST(RandomlyRepeating, GivesTheResultsOfProgramOrder) {
    for (const std::size_t capacity_bytes : {roomy_device.capacity_bytes, std::size_t{512}}) {
        std::uint64_t replayed = 0;
        for (unsigned seed = 1; seed <= 8 && !HasFailure(); ++seed) {
            SCOPED_TRACE(testing::Message() << "seed " << seed << " in " << capacity_bytes);
            replayed += RandomRepeats(seed, capacity_bytes).play();
        }
        EXPECT_GT(replayed, 1000U);
    }
}

} // namespace
} // namespace clmulti::detail::simulation
