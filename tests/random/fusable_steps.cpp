// Rounds of brief launches of unlike kernels, which a runtime may fuse. They all use the same few
// kernels, since each set of kernels is compiled anew.
#include "random/mirror.hpp"
#include "support/scoped.hpp"

#include <algorithm>

namespace random_program {
namespace {

using namespace clmulti;

/// Launches on equal, disjoint arrays, whose size is a multiple of `group`.
class Rounds {
public:
    Rounds(const Rig& rig, Launcher on) : rig_(rig), on_(std::move(on)) {}

    /// Each work-item needs only its own elements.
    void by_element(const Mirror& a, const Mirror& b) {
        add(a);
        fold(a, b);
        fold(b, a);
    }
    /// Each needs what its neighbours wrote.
    void by_neighbours(const Mirror& a, const Mirror& b) {
        stencil(a, b);
        add(b);
        fold(b, a);
    }
    void with_barriers(const Mirror& a, const Mirror& b) {
        sum_groups(a, b);
        fold(b, a);
    }
    /// None needs another.
    void side_by_side(const Mirror& a, const Mirror& b) {
        for (std::size_t first = 0; first + 2 * group <= a.size(); first += 2 * group) {
            add(a.slice(first, group));
            fold(a.slice(first + group, group), b.slice(first, group));
        }
    }

    std::vector<Step> steps;

private:
    static Range range_over(const Mirror& any) { return Range(any.size()).local(group); }

    void add(const Mirror& y) {
        steps.push_back({"add",
                         [y, on = on_, kernel = rig_.add] {
                             return on.launch(kernel, range_over(y), y.buffer, 5);
                         },
                         [y] { add_on_host(y, 5); }});
    }
    void fold(const Mirror& x, const Mirror& y) {
        steps.push_back({"fold",
                         [x, y, on = on_, kernel = rig_.fold] {
                             return on.launch(kernel, range_over(y), x.buffer, y.buffer, 3);
                         },
                         [x, y] { fold_on_host(x.model(), y.model(), 3); }});
    }
    void stencil(const Mirror& x, const Mirror& y) {
        const std::size_t height = x.size() / group;
        steps.push_back({"stencil",
                         [x, y, height, on = on_, kernel = rig_.stencil] {
                             return on.launch(kernel, Range(group, height).local(group, 1),
                                              x.buffer, y.buffer, group, height);
                         },
                         [x, y] {
                             std::ranges::copy(support::stencil_of(x.model(), group),
                                               y.model().begin());
                         }});
    }
    void sum_groups(const Mirror& x, const Mirror& sums) {
        steps.push_back(sum_groups_step(rig_, on_, x, sums));
    }

    const Rig& rig_;
    Launcher on_;
};

constexpr std::array kinds_of_round{&Rounds::by_element, &Rounds::by_neighbours,
                                    &Rounds::with_barriers, &Rounds::side_by_side};

/// Work-items in a launch that is worth sharing among a CPU's cores, and is still brief.
constexpr std::size_t wide = 16384;

} // namespace

Step fusable_step(Chooser& choose) {
    const auto [on, where] = choose.launcher();
    Rounds rounds(choose.rig, on);
    const bool may_be_wide = std::ranges::any_of(
        choose.buffers, [](const Mirror& each) { return each.size() >= 2 * wide; });
    // Several chains, which may share bytes with each other and so form a graph.
    for (std::size_t chains = choose.one_in(2) ? 1 : 3; chains > 0; --chains) {
        const auto round = choose.among(kinds_of_round);
        const bool is_wide = may_be_wide && round != &Rounds::side_by_side;
        // They lie close together, lest a memory limit refuse one launch after others have run.
        const Mirror both = choose.slice(is_wide ? 2 * wide : Chooser::least_size);
        const std::size_t size = is_wide ? wide / choose.between(1, 2)
                                         : group * choose.between(2, choose.one_in(2) ? 8 : 15);
        const Mirror a = both.slice(0, size);
        const Mirror b = both.slice(choose.between(size, both.size() - size), size);
        const std::size_t first = rounds.steps.size();
        for (std::size_t count = round == &Rounds::side_by_side ? 1 : choose.between(2, 6);
             count > 0; --count) {
            (rounds.*round)(a, b);
        }
        rounds.steps[first].text =
            "between " + a.text() + " and " + b.text() + where + ": " + rounds.steps[first].text;
    }
    return in_sequence(std::move(rounds.steps));
}

void warm_up_fusion(const Rig& rig, bool with_wide_chain) {
    for (std::size_t device = 0; device < rig.rt.device_count(); ++device) {
        const Mirror a{"a", rig.zeros(8 * group), nullptr};
        const Mirror b{"b", rig.zeros(8 * group), nullptr};
        Rounds rounds(rig, rig.rt.device(device));
        for (int count = 0; count < 8; ++count) {
            rounds.by_element(a, b);
            rounds.by_neighbours(a, b);
        }
        rounds.with_barriers(a, b);
        const Step all = in_sequence(std::move(rounds.steps));
        // A set of kernels is compiled once it has come back.
        for (int run = 0; run < 3; ++run) {
            rig.rt.record(all.submit).run().wait();
        }
        rig.add.prepare();
        // Random programs may by chance hold too few of one kind, so each runs once by itself.
        // Runs are not timed while a task is in flight. Timing them could take the set out of use.
        support::Gate gate;
        gate.block(rig.rt, a.buffer);
        const auto run_alone = [&](auto round, const Mirror& x, const Mirror& y) {
            Rounds alike(rig, rig.rt.device(device));
            for (int count = round == &Rounds::side_by_side ? 1 : 6; count > 0; --count) {
                (alike.*round)(x, y);
            }
            rig.rt.record(in_sequence(std::move(alike.steps)).submit).run();
        };
        for (const auto round : kinds_of_round) {
            run_alone(round, a, b);
        }
        if (with_wide_chain) {
            run_alone(&Rounds::by_neighbours, {"x", rig.zeros(wide), nullptr},
                      {"y", rig.zeros(wide), nullptr});
        }
        gate.open();
        rig.rt.wait();
    }
}

} // namespace random_program
