// Several runners as one: for work divided by hand among devices or threads.
#include "launch/runner.hpp"

#include <atomic>
#include <barrier>
#include <thread>

namespace clmulti::bench {
namespace {

class Team : public Runner {
public:
    explicit Team(std::vector<RunnerPtr> members) : members_(std::move(members)) {
        for_all(&Runner::join_team);
    }

    void load() override { for_all(&Runner::load); }
    void start() override { for_all(&Runner::start); }
    void wait() override { for_all(&Runner::wait); }
    void before_round() override { for_all(&Runner::before_round); }
    void after_round() override { for_all(&Runner::after_round); }
    void configure(Rounds& rounds) const override { member(0).configure(rounds); }
    void add_counters(Result& result) override { member(0).add_counters(result); }

    std::vector<float> read() override {
        std::vector<float> all;
        for (const RunnerPtr& runner : members_) {
            const std::vector<float> values = runner->read();
            all.insert(all.end(), values.begin(), values.end());
        }
        return all;
    }

protected:
    std::size_t size() const { return members_.size(); }
    Runner& member(std::size_t index) const { return *members_[index]; }

private:
    void for_all(void (Runner::*action)()) const {
        for (const RunnerPtr& runner : members_) {
            (*runner.*action)();
        }
    }

    std::vector<RunnerPtr> members_;
};

/// The caller starts the first member. The other threads sleep between rounds, and are woken before
/// the clock starts.
class ThreadedTeam final : public Team {
public:
    explicit ThreadedTeam(std::vector<RunnerPtr> members)
        : Team(std::move(members)), errors_(size()), alarm_(static_cast<std::ptrdiff_t>(size())) {
        for (std::size_t index = 1; index < size(); ++index) {
            threads_.emplace_back([this, index] { serve(index); });
        }
    }

    ~ThreadedTeam() override {
        stopping_ = true;
        alarm_.arrive_and_wait();
    }

    void before_round() override {
        Team::before_round();
        awake_ = 0;
        finished_ = 0;
        alarm_.arrive_and_wait();
        spin_until(awake_, threads_.size());
    }

    void start() override {
        take_part(0);
        spin_until(finished_, size());
        for (const std::exception_ptr& error : errors_) {
            if (error) {
                std::rethrow_exception(error);
            }
        }
    }

private:
    static void spin_until(const std::atomic<std::size_t>& count, std::size_t wanted) {
        while (count < wanted) {
            std::this_thread::yield();
        }
    }

    /// All begin at the moment when the last of them, the caller of start(), arrives.
    void take_part(std::size_t index) {
        ++awake_;
        spin_until(awake_, size());
        try {
            member(index).start();
        } catch (...) {
            errors_[index] = std::current_exception();
        }
        ++finished_;
    }

    void serve(std::size_t index) {
        for (alarm_.arrive_and_wait(); !stopping_; alarm_.arrive_and_wait()) {
            take_part(index);
        }
    }

    std::vector<std::exception_ptr> errors_;
    std::barrier<> alarm_;
    std::atomic<std::size_t> awake_ = 0;
    std::atomic<std::size_t> finished_ = 0;
    std::atomic<bool> stopping_ = false;
    std::vector<std::jthread> threads_;
};

} // namespace

RunnerPtr run_together(std::vector<RunnerPtr> members) {
    return std::make_unique<Team>(std::move(members));
}

RunnerPtr run_from_threads(std::vector<RunnerPtr> members) {
    return std::make_unique<ThreadedTeam>(std::move(members));
}

} // namespace clmulti::bench
