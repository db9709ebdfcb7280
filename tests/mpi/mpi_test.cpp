// <clmulti/mpi.hpp> on a ring of three ranks. Every rank runs every test.
#include <clmulti/mpi.hpp>

#include <gtest/gtest.h>

#include <numeric>
#include <thread>

namespace {

using namespace clmulti;
using Ints = std::vector<int>;

testing::AssertionResult throws(const std::function<void()>& call, std::string_view words) {
    try {
        call();
    } catch (const std::exception& error) {
        return testing::AssertionResult(std::string_view(error.what()).find(words) !=
                                        std::string_view::npos)
               << error.what();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

class Ring : public testing::Test {
protected:
    Buffer<int> holding(int value) const { return rt.buffer(Ints{value}); }

    void fail_on_rank_one(const Buffer<int>& buffer) const {
        if (rank == 1) {
            rt.host([](std::span<int>) { throw std::runtime_error("bad input"); }, buffer);
        }
    }

    void expect_messages_still_work() const {
        const Buffer<int> count = holding(1);
        world.all_reduce(count, Reduction::Sum);
        world.send_receive(count, next, count, previous);
        EXPECT_EQ(count.get(0), size);
    }

    const Runtime rt{Options{.devices = mpi::devices_for_rank(MPI_COMM_WORLD)}};
    const mpi::Communicator world{rt, MPI_COMM_WORLD};
    const int rank = world.rank();
    const int size = world.size();
    const int next = (rank + 1) % size;
    const int previous = (rank + size - 1) % size;
};

TEST_F(Ring, RanksTakeTheDevicesInTurn) {
    const std::vector<DeviceInfo> all = select_devices("all");
    const std::vector<DeviceInfo> own =
        select_devices(mpi::devices_for_rank(MPI_COMM_WORLD, "all"));
    EXPECT_EQ(own.front().index, all[rank % all.size()].index);
    EXPECT_EQ(select_devices(mpi::devices_for_rank(MPI_COMM_SELF, "all")).size(), all.size());
}

TEST_F(Ring, MessagesKeepProgramOrderWhenTheirDataIsReadyInAnotherOrder) {
    std::vector<Buffer<int>> received;
    for (int i = 0; i < 12; ++i) {
        const Buffer<int> sent = rt.buffer<int>(1);
        rt.host(
            [value = 100 * rank + i, slow = i % size == rank](std::span<int> data) {
                std::this_thread::sleep_for(std::chrono::milliseconds(slow ? 5 : 0));
                data[0] = value;
            },
            sent);
        world.send_receive(sent, next, received.emplace_back(rt.buffer<int>(1)), previous);
    }
    for (int i = 0; i < 12; ++i) {
        EXPECT_EQ(received[i].get(0), 100 * previous + i);
    }
}

TEST_F(Ring, KernelsRunWhileAMessageWaitsForItsPeer) {
    const Kernel twice = rt.build("kernel void twice(global int* x) { *x *= 2; }").kernel("twice");
    const Buffer<int> shared = holding(1);
    const Buffer<int> own = holding(21);
    if (rank != 0) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    rt.launch(twice, 1, shared);
    const Event message = world.all_reduce(shared, Reduction::Sum);
    rt.launch(twice, 1, shared);
    rt.launch(twice, 1, own);
    EXPECT_EQ(own.get(0), 42);
    if (rank == 0) {
        EXPECT_FALSE(message.done());
        MPI_Barrier(MPI_COMM_WORLD);
    }
    EXPECT_EQ(shared.get(0), 4 * size);
}

TEST_F(Ring, AMissingNeighbourLeavesTheBufferAlone) {
    const Buffer<int> received = holding(-1);
    world.send_receive(holding(rank), next > 0 ? next : MPI_PROC_NULL, received,
                       rank > 0 ? previous : MPI_PROC_NULL);
    EXPECT_EQ(received.get(0), rank - 1);
}

TEST_F(Ring, SentAndReceivedBuffersMayOverlap) {
    const Buffer<int> data = rt.buffer(Ints{rank, rank + 10, rank + 20});
    world.send_receive(data.slice(0, 2), next, data.slice(1, 2), previous);
    EXPECT_EQ(data.read(), (Ints{rank, previous, previous + 10}));
}

TEST_F(Ring, EmptyBuffersAreMessagesToo) {
    world.send_receive(Buffer<int>(), next, rt.buffer<int>(0), previous).wait();
    world.all_reduce(Buffer<float>(), Reduction::Max).wait();
    expect_messages_still_work();
}

TEST_F(Ring, ReducesEachKindOfNumber) {
    const Buffer<double> sum = rt.buffer(std::array{0.5, 1.0 * rank});
    const Buffer<std::int8_t> least = rt.buffer(std::array{static_cast<std::int8_t>(1 - rank)});
    const Buffer<unsigned> most = rt.buffer(std::array{rank == 1 ? UINT32_MAX : 7U});
    world.all_reduce(sum, Reduction::Sum);
    world.all_reduce(least, Reduction::Min);
    world.all_reduce(most, Reduction::Max);
    EXPECT_EQ(sum.read(), (std::vector{0.5 * size, 0.5 * size * (size - 1)}));
    EXPECT_EQ(least.get(0), 2 - size);
    EXPECT_EQ(most.get(0), UINT32_MAX);
}

TEST_F(Ring, LargeMessagesArriveWhole) {
    const std::size_t count = mpi::detail::piece_bytes / sizeof(int) + 3;
    const auto length_from = [&](int sender) { return sender == 1 ? 5 : count; };
    Ints values(count);
    std::iota(values.begin(), values.end(), 0);
    const Buffer<int> data = rt.buffer(values);
    const Buffer<int> received = rt.buffer<int>(length_from(previous));
    world.all_reduce(data, Reduction::Sum);
    world.send_receive(data.slice(0, length_from(rank)), next, received, previous);
    values.resize(received.size());
    for (int& value : values) {
        value *= size;
    }
    EXPECT_TRUE(received.read() == values);
}

TEST_F(Ring, AFailedSenderFailsItsReceiverAlone) {
    const Buffer<int> sent = holding(rank);
    const Buffer<int> received = holding(-1);
    fail_on_rank_one(sent);
    world.send_receive(sent, next, received, previous);
    if (rank == 1 || previous == 1) {
        EXPECT_TRUE(throws([&] { received.read(); }, rank == 1 ? "bad input" : "rank 1 has no"));
    } else {
        EXPECT_EQ(received.get(0), previous);
    }
    expect_messages_still_work();
}

TEST_F(Ring, OneFailedRankFailsAReductionOnAll) {
    const Buffer<int> data = holding(1);
    fail_on_rank_one(data);
    world.all_reduce(data, Reduction::Sum);
    EXPECT_TRUE(throws([&] { data.read(); }, rank == 1 ? "bad input" : "rank 1 has no"));
    expect_messages_still_work();
}

TEST_F(Ring, RanksThatDisagreeAreTold) {
    const Buffer<int> uneven = rt.buffer<int>(rank + 1);
    EXPECT_TRUE(throws([&] { world.send_receive(uneven, next, uneven, previous).wait(); },
                       "bytes from rank " + std::to_string(previous)));
    EXPECT_TRUE(throws([&] { world.all_reduce(rt.buffer<int>(rank), Reduction::Sum).wait(); },
                       "on every rank"));
    const Reduction own = rank == 0 ? Reduction::Min : Reduction::Max;
    EXPECT_TRUE(throws([&] { world.all_reduce(holding(1), own).wait(); }, "on every rank"));
    expect_messages_still_work();
}

TEST_F(Ring, MisuseThrowsAtTheCall) {
    const Buffer<int> data = holding(1);
    EXPECT_TRUE(throws([&] { world.send_receive(data, size, data, 0); }, "'to'"));
    EXPECT_TRUE(throws([&] { world.send_receive(data, 0, data, MPI_ANY_SOURCE); }, "'from'"));
    EXPECT_TRUE(throws([&] { world.all_reduce(Runtime().buffer<int>(1), Reduction::Sum); },
                       "of this Runtime"));
    EXPECT_TRUE(throws([&] { mpi::Communicator(rt, MPI_COMM_NULL).rank(); }, "MPI_COMM_NULL"));
    expect_messages_still_work();
}

TEST_F(Ring, RecordedMessagesRepeatAndPassFailuresOn) {
    const Buffer<int> data = holding(1);
    const Graph sum = rt.record([&] { world.all_reduce(data, Reduction::Sum); });
    sum.run();
    sum.run();
    EXPECT_EQ(data.get(0), size * size);
    fail_on_rank_one(data);
    sum.run();
    EXPECT_TRUE(throws([&] { data.read(); }, rank == 1 ? "bad input" : "rank 1 has no"));
    expect_messages_still_work();
}

TEST_F(Ring, ACommunicatorFinishesItsMessagesAndLeavesNoneToRunLater) {
    const Buffer<int> data = holding(1);
    Graph late;
    Event message;
    {
        const mpi::Communicator brief(rt, MPI_COMM_WORLD);
        late = rt.record([&] { brief.all_reduce(data, Reduction::Sum); });
        message = brief.all_reduce(data, Reduction::Sum);
    }
    EXPECT_TRUE(message.done());
    EXPECT_EQ(data.get(0), size);
    EXPECT_TRUE(throws([&] { late.run().wait(); }, "Communicator had gone"));
}

/// Ends MPI, so it is no test of the suite, whose order may be shuffled.
void expect_finalize_to_finish_messages() {
    const Runtime rt;
    const mpi::Communicator world(rt, MPI_COMM_WORLD);
    const Buffer<int> count = rt.buffer<int>(1);
    rt.host(
        [](std::span<int> data) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            data[0] = 1;
        },
        count);
    world.all_reduce(count, Reduction::Sum);
    MPI_Finalize();
    EXPECT_EQ(count.get(0), world.size());
    EXPECT_TRUE(throws([&] { world.all_reduce(count, Reduction::Sum); }, "MPI_Finalize"));
}

} // namespace

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    EXPECT_TRUE(throws([] { mpi::devices_for_rank(MPI_COMM_WORLD); }, "MPI_Init_thread"));
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    const int status = RUN_ALL_TESTS();
    EXPECT_NO_THROW(expect_finalize_to_finish_messages());
    return testing::UnitTest::GetInstance()->Failed() ? 1 : status;
}
