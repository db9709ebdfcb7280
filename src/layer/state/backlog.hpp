// The deferred commands of a context that are not known to have ended.
#pragma once

#include "schedule/model/ids.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <deque>

namespace clmulti::detail::layer {

struct Queue;

/// A point in a queue. The scheduler orders commands by their data alone, but OpenCL promises that
/// all before this point have ended once it is reached: the queue's own commands before `own`, and
/// those of any queue before `any`.
struct Mark {
    const Queue* queue = nullptr;
    Ticket own{};
    Ticket any{};

    Ticket end() const { return std::max(own, any); }
};

class Backlog {
public:
    /// Consecutive tickets of one queue.
    struct Run {
        Ticket begin{};
        Ticket end{};
        const Queue* queue = nullptr;
    };
    using Runs = boost::container::small_vector<Run, 4>;

    /// Gives the queue all tickets from end() to `last`.
    void add(const Queue* queue, Ticket last) {
        if (runs_.empty() || runs_.back().queue != queue || runs_.back().end != end_) {
            runs_.push_back({end_, end_, queue});
        }
        runs_.back().end = end_ = advanced(last, 1);
    }

    bool empty() const { return runs_.empty(); }
    std::size_t run_count() const { return runs_.size(); }
    /// All commands before this have ended.
    Ticket begin() const { return runs_.empty() ? end_ : runs_.front().begin; }
    Ticket end() const { return end_; }

    Runs before(const Mark& mark) const {
        Runs found;
        for (auto run = runs_.begin(); run != runs_.end() && run->begin < mark.end(); ++run) {
            if (const Ticket end = end_within(*run, mark); run->begin < end) {
                found.push_back({run->begin, end, run->queue});
            }
        }
        return found;
    }

    /// For a result of before().
    bool is_all(const Runs& runs) const {
        return runs.size() == runs_.size() &&
               std::ranges::equal(runs, runs_, {}, &Run::end, &Run::end);
    }

    void remove_before(const Mark& mark) {
        auto run = runs_.begin();
        for (; run != runs_.end() && run->begin < mark.end(); ++run) {
            run->begin = std::max(run->begin, end_within(*run, mark));
        }
        runs_.erase(std::remove_if(runs_.begin(), run,
                                   [](const Run& each) { return each.begin == each.end; }),
                    run);
    }

private:
    static Ticket end_within(const Run& run, const Mark& mark) {
        return std::min(run.end, run.queue == mark.queue ? mark.end() : mark.any);
    }

    std::deque<Run> runs_;
    Ticket end_{};
};

} // namespace clmulti::detail::layer
