#include "engine/event_owners.hpp"

namespace clmulti::detail {

void EventOwners::begin_generation(Ticket first) {
    struct alignas(64) Count {
        std::shared_ptr<void> root;
    };
    const auto root = std::make_shared<std::shared_ptr<Engine>>();
    auto shares = std::make_unique<Shares>();
    for (Share& share : *shares) {
        share.engine = {std::make_shared<Count>(Count{root}), engine_};
    }
    generations_.push_back({.first = first, .shares = std::move(shares), .root = root});
    current_ = generations_.back().shares.get();
}

ByteSet EventOwners::tickets_in_use(const PendingList& pending) {
    const std::scoped_lock lock(mutex_);
    if (generations_.empty()) {
        return ByteSet(Interval(0, SIZE_MAX));
    }
    // A call that has claimed its ticket may get either generation, so the two overlap.
    begin_generation(pending.head());
    std::prev(generations_.end(), 2)->end = pending.tail();
    for (Generation& generation : generations_) {
        if (generation.end <= pending.head()) {
            generation.shares.reset();
        }
    }
    std::erase_if(generations_, [](const Generation& each) { return each.root.expired(); });
    ByteSet tickets;
    for (const Generation& generation : generations_) {
        tickets.add(Interval(number(generation.first), number(generation.end)));
    }
    return tickets;
}

void EventOwners::hand_over(const std::shared_ptr<Engine>& engine) {
    const std::scoped_lock lock(mutex_);
    for (Generation& generation : generations_) {
        if (const auto root = generation.root.lock()) {
            *root = engine;
        }
        generation.shares.reset();
    }
    generations_.clear();
}

} // namespace clmulti::detail
