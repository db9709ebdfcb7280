// What a launch touches, kept to spare like launches the evaluation of the kernel's footprint.
#pragma once

#include "schedule/model/command.hpp"

#include <array>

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

} // namespace clmulti::detail
