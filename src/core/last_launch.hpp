// Remembers what a kernel's last launch touched, to spare a like one the footprint's evaluation.
#pragma once

#include "core/launch.hpp"

namespace clmulti::detail {

/// Launches are alike if they agree in the kernel, the range, the values that the footprint depends
/// on, and the size and mode of each buffer. Like launches touch the same part of each buffer.
class LastLaunch {
public:
    /// Each thread has one for each of a few kernels.
    static LastLaunch& of(const KernelHandle& kernel) {
        constinit thread_local std::array<LastLaunch, 16> launches{};
        return launches[kernel.number % launches.size()];
    }

    /// Begins a launch: gives its range as settle_range() leaves it.
    const Range& settle(const KernelHandle& kernel, const Range& range,
                        std::optional<DeviceIndex> device) {
        if (kernel_ != kernel.number || device_ != device.value_or(the_host) || !is_given(range)) {
            kernel_ = 0;
            settled_ = given_ = range;
            settle_range(kernel, settled_, device);
            kernel_ = kernel.number;
            device_ = device.value_or(the_host);
            count_ = SIZE_MAX;
        }
        return settled_;
    }

    /// If the launch that has begun is like the last, narrows its accesses, one to each whole
    /// argument, in the same way and returns true.
    bool repeat(const KernelHandle& kernel, Launch& launch, std::span<Access> accesses) const {
        if (count_ != accesses.size()) {
            return false;
        }
        const Word* fact = facts_.data();
        for (const Access& access : accesses) {
            if (*fact++ != fact_of(access)) {
                return false;
            }
        }
        for (const std::size_t word : kernel.footprint_words) {
            if (*fact++ != launch.words[word]) {
                return false;
            }
        }
        launch.effort = effort_;
        for (const Change* change = changes_.data(); change->range.end != 0; ++change) {
            Access& access = accesses[change->index];
            access.range = {access.base + change->range.begin, access.base + change->range.end};
            access.mode = change->mode;
            access.stripes = change->stripes;
        }
        return true;
    }

    /// Remembers the launch, if each of the accesses that it was `given` became one of `touched`.
    void remember(const KernelHandle& kernel, const Launch& launch, std::span<const Access> given,
                  std::span<const Access> touched) {
        const auto is_part = [](const Access& whole, const Access& part) {
            return whole.buffer == part.buffer && whole.parameter == part.parameter;
        };
        if (given.size() + kernel.footprint_words.size() > facts_.size() ||
            given.size() >= changes_.size() || !std::ranges::equal(given, touched, is_part)) {
            return;
        }
        count_ = given.size();
        effort_ = launch.effort;
        std::ranges::transform(kernel.footprint_words,
                               std::ranges::transform(given, facts_.data(), fact_of).out,
                               [&](std::size_t word) { return launch.words[word]; });
        Change* change = changes_.data();
        for (std::size_t i = 0; i < given.size(); ++i) {
            const Access& part = touched[i];
            if (part.range != given[i].range || part.mode != given[i].mode ||
                !part.stripes.is_solid()) {
                *change++ = {{part.range.begin - part.base, part.range.end - part.base},
                             part.stripes,
                             std::uint16_t(i),
                             part.mode};
            }
        }
        *change = {};
    }

private:
    /// An argument that is not touched whole. `range` counts from its pointer.
    struct Change {
        ByteRange range;
        Stripes stripes;
        std::uint16_t index = 0;
        Mode mode = Mode::Read;
    };

    /// Buffers are far smaller than 2^46 bytes, so this loses nothing.
    static Word fact_of(const Access& argument) {
        return (argument.range.size() << 16 | argument.parameter) * 4 + Word(argument.mode);
    }

    /// Range's own comparison calls memcmp(), which takes twice as long.
    bool is_given(const Range& other) const {
        const auto same = [](const Range::Sizes& a, const Range::Sizes& b) {
            return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
        };
        return same(given_.global_size(), other.global_size()) &&
               same(given_.global_offset(), other.global_offset()) &&
               given_.dimensions() == other.dimensions() &&
               given_.has_local() == other.has_local() &&
               (!other.has_local() || same(given_.local_size(), other.local_size()));
    }

    std::uint64_t kernel_ = 0;
    DeviceIndex device_ = the_host;
    Range given_;
    Range settled_;
    /// The rest holds for a launch over that range with this many accesses.
    std::size_t count_ = SIZE_MAX;
    float effort_ = 0;
    std::array<Word, 20> facts_{};
    /// Ends with an empty one.
    std::array<Change, 12> changes_{};
};

} // namespace clmulti::detail
