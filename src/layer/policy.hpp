// Decides which commands are worth deferring. It calls no driver and reads no clock.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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
/// Where that does not plainly win, the other way is timed now and then, and the faster is kept.
class Policy {
public:
    enum class Verdict : std::uint8_t { Defer, TooFew, Interrupted, FasterForwarded };

    /// What verdicts follow from. With Nothing, all is deferred.
    enum class Basis : std::uint8_t { Times, OrderOfCalls, Nothing };

    explicit Policy(Basis basis = Basis::Times) : basis_(basis) {}

    bool uses_times() const { return basis_ == Basis::Times; }
    bool is_in_stretch() const { return habit_ != nullptr; }
    void begin_stretch(const Candidate& first, double time);
    /// Within a stretch.
    Verdict judge(const Candidate& command);
    void note_deferred() { ++stretch_.deferred; }
    /// A command had to be forwarded. Changing ways is dear, so that makes deferring less likely.
    void note_forced();
    /// The stretch did not run as it will once its kernels are compiled, so its time is ignored.
    void note_unready() { stretch_.is_typical = false; }
    void end_stretch(double time);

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

        /// From here on only for those that have something to gain.
        bool has_way = false;
        Way way = Forward;
        /// By way; 0 until it is timed.
        std::array<double, 2> seconds_per_command{};
        /// Stretches that are still to run the other way, as a trial.
        unsigned trial_left = 0;
        double lost_in_trial = 0;
        /// What must pass before the next trial.
        double seconds_to_trial = 0;
        unsigned stretches_to_trial = 0;
        /// Seconds between trials for each second that the last one lost.
        double patience = 0;

        bool may_gain() const { return launches >= 2 || has_large_transfer; }
        Way next_way() const { return trial_left > 0 ? Way(way == Forward) : way; }
        void note_time(double seconds, std::size_t count);
    };

    struct Stretch {
        double began_at = 0;
        std::size_t commands = 0;
        std::size_t launches = 0;
        std::size_t small_launches = 0;
        bool has_large_transfer = false;
        bool is_typical = true;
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

    Basis basis_;
    std::unordered_map<std::size_t, Habit> habits_;
    Habit* habit_ = nullptr;
    Stretch stretch_;
    std::size_t last_key_ = 0;
};

} // namespace clmulti::detail::layer
