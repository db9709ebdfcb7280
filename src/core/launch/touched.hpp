// What a launch touches, kept to spare like launches the evaluation of the kernel's footprint.
#pragma once

#include "schedule/model/command.hpp"

#include <boost/container_hash/hash.hpp>

#include <array>
#include <mutex>
#include <unordered_map>

namespace clmulti::detail {

/// A launch before it is narrowed, when it has one access to the whole of each argument.
///
/// Launches of one kernel over one range are *alike* if they agree in their *facts*: the values
/// that the footprint depends on, and the size and mode of each buffer. They touch the same part of
/// each.
struct Unnarrowed {
    Launch& launch;
    decltype(Command::accesses)& accesses;
    std::span<const std::uint16_t> footprint_words;

    /// Stops at the first fact for which `visit` returns false.
    template <class Visit> bool all_facts(const Visit& visit) const {
        for (const Access& argument : accesses) {
            // Buffers are far smaller than 2^46 bytes, so this loses nothing.
            if (!visit((argument.range.size() << 16 | argument.parameter) * 4 +
                       Word(argument.mode))) {
                return false;
            }
        }
        return std::ranges::all_of(footprint_words,
                                   [&](std::size_t word) { return visit(launch.words[word]); });
    }
};

class Touched {
public:
    /// Takes the launch's facts. False if they are too many.
    bool begin(const Unnarrowed& given) {
        if (given.accesses.size() + given.footprint_words.size() > facts_.size()) {
            return false;
        }
        arguments_ = given.accesses.size();
        Word* fact = facts_.data();
        return given.all_facts([&](Word each) {
            *fact++ = each;
            return true;
        });
    }

    /// Adds an access to the argument `whole` at `index`. Every argument needs one at least, and
    /// they come in order. False if the accesses are too many.
    bool add(std::size_t index, const Access& whole, const Access& part) {
        if (count_ == parts_.size()) {
            return false;
        }
        is_whole_ &= index == count_ && part.range == whole.range && part.mode == whole.mode &&
                     part.stripes.is_solid();
        has_rectangles |= !part.stripes.is_solid();
        parts_[count_++] = {{part.range.begin - part.base, part.range.end - part.base},
                            part.stripes,
                            std::uint16_t(index),
                            part.mode};
        return true;
    }

    /// If the launch, which has this one's kernel and range, is alike, narrows it and returns true.
    bool narrow(const Unnarrowed& given) const {
        const Word* fact = facts_.data();
        if (arguments_ != given.accesses.size() ||
            !given.all_facts([&](Word each) { return *fact++ == each; })) {
            return false;
        }
        given.launch.effort = effort;
        if (!is_whole_) {
            apply_parts(given.accesses);
        }
        return true;
    }

    void forget() { arguments_ = SIZE_MAX; }

    float effort = 0;
    bool has_rectangles = false;

private:
    /// `range` counts from the argument's pointer.
    struct Piece {
        ByteRange range;
        Stripes stripes;
        std::uint16_t argument = 0;
        Mode mode = Mode::Read;
    };

    /// From the last, so that no argument is overwritten while it is still needed.
    void apply_parts(decltype(Command::accesses)& accesses) const {
        accesses.resize(count_);
        for (std::size_t i = count_; i-- > 0;) {
            const Piece& part = parts_[i];
            Access& access = accesses[i] = accesses[part.argument];
            access.range = {access.base + part.range.begin, access.base + part.range.end};
            access.mode = part.mode;
            access.stripes = part.stripes;
        }
    }

    std::size_t arguments_ = SIZE_MAX;
    std::size_t count_ = 0;
    bool is_whole_ = true;
    std::array<Word, 20> facts_{};
    std::array<Piece, 12> parts_{};
};

/// What the recent launches of one kernel touched. Programs mostly repeat them at each time step.
/// Any thread may use it; one that finds it busy does without.
class TouchedBefore {
public:
    static std::size_t key_of(const Unnarrowed& given) {
        const Range& range = given.launch.range;
        std::size_t key = boost::hash_value(std::tie(range.global_size(), range.global_offset()));
        given.all_facts([&](Word fact) {
            boost::hash_combine(key, fact);
            return true;
        });
        return key;
    }

    /// If a like launch is known, narrows this one, copies what it touched and returns true.
    bool narrow(std::size_t key, const Unnarrowed& given, Touched& copy) {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock) {
            return false;
        }
        const auto known = known_.find(key);
        if (known == known_.end() || known->second.first != given.launch.range ||
            !known->second.second.narrow(given)) {
            return false;
        }
        copy = known->second.second;
        return true;
    }

    void remember(std::size_t key, const Range& range, const Touched& touched) {
        if (const std::unique_lock lock{mutex_, std::try_to_lock}) {
            if (known_.size() == most_known) {
                known_.clear();
            }
            known_.insert_or_assign(key, std::pair(range, touched));
        }
    }

private:
    /// They take about 700 bytes each.
    static constexpr std::size_t most_known = 1024;

    std::mutex mutex_;
    std::unordered_map<std::size_t, std::pair<Range, Touched>> known_;
};

} // namespace clmulti::detail
