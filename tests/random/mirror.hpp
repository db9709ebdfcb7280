// Buffers with a copy on the host, and calls that can be made on either.
#pragma once

#include "support/rig.hpp"

#include <functional>
#include <memory>
#include <random>
#include <string>

namespace random_program {

using support::Values;
using support::Words;

/// Nearly all launches have this local size, since PoCL compiles again for each.
inline constexpr std::size_t group = 8;

/// The common kernels, and those of unhinted_step().
struct Rig : support::Rig {
    explicit Rig(const clmulti::Options& options);
    bool prepare() const {
        return support::Rig::prepare() && mix_line.prepare() && mix_box.prepare();
    }

    clmulti::Kernel mix_line;
    clmulti::Kernel mix_box;
};

/// A buffer or a slice of one, with what it must hold.
struct Mirror {
    std::string name;
    Words buffer;
    std::shared_ptr<Values> whole;
    std::size_t first = 0;

    std::size_t size() const { return buffer.size(); }
    std::span<std::uint32_t> model() const { return std::span(*whole).subspan(first, size()); }

    Mirror slice(std::size_t from, std::size_t count) const {
        return {name, buffer.slice(from, count), whole, first + from};
    }

    bool overlaps(const Mirror& other) const {
        return whole == other.whole && first < other.first + other.size() &&
               other.first < first + size();
    }

    std::string text() const {
        return name + "[" + std::to_string(first) + "+" + std::to_string(size()) + "]";
    }
};

/// One call, or a few, that could be recorded.
struct Step {
    std::string text;
    std::function<clmulti::Event()> submit;
    std::function<void()> simulate;
};

/// What the kernels `add` and `fold` do.
void add_on_host(const Mirror& y, std::uint32_t amount);
void fold_on_host(std::span<const std::uint32_t> x, std::span<std::uint32_t> y,
                  std::uint32_t factor);

Step sum_groups_step(const Rig& rig, const clmulti::Launcher& on, const Mirror& x,
                     const Mirror& sums);
Step in_sequence(std::vector<Step> steps);

/// The random choices of one program, and what it has to choose from.
class Chooser {
public:
    Chooser(const Rig& on, std::uint64_t seed) : rig(on), random_(seed) {}

    /// From `low` to `high`, both included.
    std::size_t between(std::size_t low, std::size_t high) {
        return low + random_() % (high - low + 1);
    }
    bool one_in(std::size_t n) { return between(1, n) == 1; }
    std::uint32_t value() { return static_cast<std::uint32_t>(random_()); }
    Values values(std::size_t count) {
        const std::uint32_t start = value();
        return support::ramp(count, start, value());
    }
    template <class List> auto& among(List& list) { return list[between(0, list.size() - 1)]; }

    /// A slice of some buffer that is large enough. Every buffer has `least_size` elements.
    Mirror slice(std::size_t count);
    /// Of any size: tiny, or up to a whole buffer.
    Mirror slice();
    /// Of the size of `other`, which is at most `least_size`, and disjoint from it.
    Mirror slice_apart_from(const Mirror& other);
    /// The runtime, or one of its devices.
    std::pair<clmulti::Launcher, std::string> launcher();

    static constexpr std::size_t least_size = 256;

    const Rig& rig;
    bool has_native_tasks = true;
    std::vector<Mirror> buffers;
    std::array<clmulti::Param<std::uint32_t>, 2> params;

private:
    std::mt19937_64 random_;
};

Step random_step(Chooser& choose);
/// Launches on parts of one buffer, which only their kernels' source tells apart.
Step unhinted_step(Chooser& choose);
/// Copies a rectangle.
Step rectangle_step(Chooser& choose);
/// Chains and graphs of brief launches of unlike kernels.
Step fusable_step(Chooser& choose);
/// Has the fused form of those kernels compiled, where there can be one, and uses it in each way.
/// On a CPU only a wide chain is ordered by counters.
void warm_up_fusion(const Rig& rig, bool with_wide_chain);

} // namespace random_program
