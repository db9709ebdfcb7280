// Notices runs of launches that a program makes again and again, and keeps them as graphs.
#pragma once

#include "schedule/model/device_traits.hpp"
#include "schedule/replay/graph_state.hpp"

#include <unordered_map>
#include <unordered_set>

namespace clmulti::detail {

/// A run that has recurred. Its commands hold the argument values that it was last seen with.
struct Repeat {
    GraphState graph;
    /// The commands only point to these.
    std::vector<std::shared_ptr<KernelState>> kernels;
    /// Hashes: of how it begins, and of all of it.
    std::uint64_t key = 0;
    std::uint64_t hash = 0;
    /// On the clock of Repeats, which counts launches.
    std::uint64_t last_use = 0;
    /// It was cut short by a wait. Where more launches follow, it is only a part of a run.
    bool ends_at_wait = false;

    std::size_t size() const { return graph.commands.size(); }
};

/// Null unless the command is a launch that can be part of a run.
const Launch* repeatable_launch(const Command& command);

/// Cuts the program's launches into *runs*. The cuts depend on the calls alone, never on timing, so
/// that the same calls are cut alike each time. After a wait the runs are short, so that the device
/// soon has work, and then they grow. Any call but a launch ends a run.
///
/// Until a run has recurred, only its hash is kept.
class Repeats {
public:
    using Known = std::vector<std::unique_ptr<Repeat>>;

    explicit Repeats(const Devices& devices) : devices_(devices) {}

    /// If the next command begins a run: the repeats that may begin so, the longest first. Else
    /// null. They stay valid until another member is called.
    const Known* beginning_with(const Command& command);
    /// The next command has been planned; the next commands have been, as this repeat.
    void note(const Command& command);
    void note(Repeat& repeat);
    /// The program waits, after all commands so far.
    void note_wait();

    void forget(const Repeat& repeat);
    /// Forgets the repeats that name the buffer.
    void forget(const BufferState& buffer);

private:
    struct Sightings {
        std::uint64_t count = 0;
        /// The count at which to keep it; 0 until it has been kept once.
        std::uint64_t keep_at = 0;
    };

    std::uint64_t key_of(std::uint64_t first_launch) const;
    bool ends_before(const Command& command) const;
    void end_run(bool at_wait);
    void keep_recording();
    void begin_anew(unsigned stage, bool follows_other_call);
    template <class Predicate> void forget_if(const Predicate& is_unwanted);

    const Devices& devices_;

    /// The present run. Its *stage* counts the runs since the last wait, up to a limit.
    unsigned stage_ = 0;
    bool follows_other_call_ = false;
    std::size_t length_ = 0;
    std::uint64_t first_launch_ = 0;
    std::uint64_t hash_ = 0;
    /// Another kind of call has come since its last launch.
    bool is_interrupted_ = false;
    /// Its commands, if it begins like a run that is worth keeping.
    std::unique_ptr<Repeat> recording_;

    std::unordered_map<std::uint64_t, Sightings> sightings_;
    /// The keys of runs to record when they next come.
    std::unordered_set<std::uint64_t> wanted_;
    std::unordered_map<std::uint64_t, Known> known_;
    std::size_t known_launches_ = 0;
    std::uint64_t clock_ = 0;
};

} // namespace clmulti::detail
