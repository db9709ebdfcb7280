// Decides which commands are worth deferring. It calls no driver and reads no clock.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <unordered_map>

namespace clmulti::detail::layer {

/// A command that could be deferred.
struct Candidate {
    enum class Kind : std::uint8_t { SmallLaunch, LargeLaunch, Transfer, LargeTransfer };

    Kind kind = Kind::Transfer;
    /// Equal for commands that are much alike.
    std::size_t key = 0;
};

/// A *stretch* is the commands between two waits. Programs repeat theirs, so a stretch is taken to
/// be like the last one that began the same way. One with several small launches is deferred.
/// Now and then a *trial* times both ways, and the faster is kept.
class Policy {
public:
    enum class Verdict : std::uint8_t { Defer, TooFew, Interrupted, FasterForwarded };
    /// What verdicts follow from. With Nothing, all is deferred.
    enum class Basis : std::uint8_t { Times, OrderOfCalls, Nothing };

    explicit Policy(Basis basis = Basis::Times) : basis_(basis) {}

    bool uses_times() const { return basis_ == Basis::Times; }

    /// `clock()` gives the time in seconds, and is called only if that is needed.
    template <class Clock> Verdict judge(const Candidate& command, const Clock& clock) {
        if (habit_ == nullptr) {
            begin_stretch(command);
            stretch_.began_at = stretch_.is_timed ? clock() : 0;
        }
        return judge_within_stretch(command);
    }
    void note_deferred() { ++stretch_.deferred; }
    /// A command had to be forwarded. Changing ways is dear, so that makes deferring less likely.
    void note_forced();
    /// The stretch did not run as it will once all is set up, so its time is ignored.
    void note_unready() { stretch_.is_timed = false; }
    void end_stretch(double time);
    /// Between stretches: how many compiles have ended. Each may have made deferring faster.
    void note_compiles(std::uint64_t count);

    /// Small launches in a row that start deferring.
    static constexpr std::size_t shortest_run = 4;

private:
    enum Way : std::uint8_t { Forward, Defer };

    /// What is known of stretches that begin alike.
    struct Habit {
        /// Of the longest recent ones.
        std::size_t launches = 0;
        std::size_t commands = 0;
        bool has_large_transfer = false;
        bool looks_promising = false;

        // The rest is for those that may gain.
        std::optional<Way> way;
        /// What its stretches must take before it starts a trial.
        double seconds_to_trial = 0;
        /// Seconds between trials for each second that the last one lost.
        double patience = 0;

        bool may_gain() const { return launches >= 2 || has_large_transfer; }
    };

    /// Stretches share their data, which would have to move if they went different ways. So a trial
    /// covers all that occur in it. It times them as they are, and then all going one way.
    struct Trial {
        struct Timing {
            /// The least seconds for a command, in each of the two halves.
            std::array<double, 2> best{unknown, unknown};
            std::size_t commands = 0;
        };
        static constexpr double unknown = std::numeric_limits<double>::infinity();

        /// The habit that started it.
        Habit* leader = nullptr;
        Way way = Forward;
        bool is_second_half = false;
        // Of the present half.
        std::size_t leaders_stretches = 0;
        std::size_t stretches = 0;
        double seconds = 0;
        std::unordered_map<Habit*, Timing> timings{};

        /// What the second half's commands take at the best pace of each half.
        std::array<double, 2> totals() const;
        bool is_half_over() const;
    };

    struct Stretch {
        double began_at = 0;
        bool is_timed = false;
        std::size_t commands = 0;
        std::size_t launches = 0;
        std::size_t small_launches = 0;
        bool has_large_transfer = false;
        /// It was chosen to be forwarded, up to this many commands.
        std::size_t forward_until = 0;
        bool is_deferring = false;
        bool was_interrupted = false;
        /// Since the last command that was forwarded.
        std::size_t deferred = 0;
        /// While not deferring: small launches in a row, and how many it takes to start.
        std::size_t run = 0;
        std::size_t run_needed = shortest_run;
    };

    void begin_stretch(const Candidate& first);
    Verdict judge_within_stretch(const Candidate& command);
    void note_time(Habit& habit, double seconds);
    void end_trial();

    Basis basis_;
    std::unordered_map<std::size_t, Habit> habits_;
    Habit* habit_ = nullptr;
    Stretch stretch_;
    std::optional<Trial> trial_;
    std::size_t last_key_ = 0;
    std::uint64_t compiles_ = 0;
    /// So many more stretches that cannot gain go the way of the last one that could.
    std::size_t followers_left_ = 0;
    Way last_way_ = Forward;
};

} // namespace clmulti::detail::layer
