// Which deferred commands a wait of the layer's covers.
#include "layer/state/backlog.hpp"

#include "layer/state/host_memory.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail::layer {

struct Queue {};

namespace {

std::vector<std::uint64_t> tickets_in(const Backlog::Runs& runs) {
    std::vector<std::uint64_t> tickets;
    for (const Backlog::Run& run : runs) {
        for (std::uint64_t ticket = number(run.begin); ticket < number(run.end); ++ticket) {
            tickets.push_back(ticket);
        }
    }
    return tickets;
}

TEST(BacklogOfLayer, AMarkCoversItsOwnQueueAndWhatThatFollowed) {
    const std::array<Queue, 2> queues;
    Backlog backlog;
    for (std::uint64_t ticket = 0; ticket < 8; ++ticket) {
        backlog.add(&queues[ticket / 2 % 2], Ticket{ticket});
    }
    const Mark mark{&queues[0], Ticket{5}, Ticket{3}};
    EXPECT_EQ(tickets_in(backlog.before(mark)), (std::vector<std::uint64_t>{0, 1, 2, 4}));
    EXPECT_FALSE(backlog.is_all(backlog.before(mark)));

    backlog.remove_before(mark);
    EXPECT_EQ(backlog.begin(), Ticket{3});
    const Backlog::Runs rest = backlog.before({nullptr, {}, backlog.end()});
    EXPECT_EQ(tickets_in(rest), (std::vector<std::uint64_t>{3, 5, 6, 7}));
    EXPECT_TRUE(backlog.is_all(rest));
}

TEST(HostHazardsOfLayer, OnlyTransfersThatBothDrawOnMemoryMayPassEachOther) {
    HostHazards hazards;
    hazards.add({0, 100}, false, Ticket{1});
    hazards.add({100, 200}, true, Ticket{2});
    EXPECT_EQ(hazards.last_conflict({50, 100}, false), Ticket{0});
    EXPECT_EQ(hazards.last_conflict({50, 100}, true), Ticket{1});
    EXPECT_EQ(hazards.last_conflict({50, 101}, false), Ticket{2});
    hazards.forget_before(Ticket{1});
    EXPECT_EQ(hazards.last_conflict({150, 151}, true), Ticket{2});
}

} // namespace
} // namespace clmulti::detail::layer
