// Which bytes of its buffers a launch touches, as read from the kernel's source.
#pragma once

#include <clmulti/kernel.hpp>
#include <clmulti/range.hpp>

#include "common/stripes.hpp"

#include <boost/container/small_vector.hpp>

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace clmulti::detail {

/// A launch's arguments are packed as 64-bit words, in order. See words_for().
using Word = std::uint64_t;

/// Bytes that a launch may read, or may write, through one `global` or `constant` pointer.
struct Region {
    /// Counted from the pointer, so they may lie outside its buffer. Never empty.
    std::int64_t begin = 0;
    std::int64_t end = 0;
    Stripes stripes{};
    std::uint16_t parameter = 0;
    /// For Footprint::site().
    std::uint16_t site = 0;
    bool writes = false;
    /// If false, the region is the whole buffer, and `begin`, `end` and `stripes` mean nothing.
    bool is_proved = false;
};

using Regions = boost::container::small_vector<Region, 16>;

/// Where in the source an access is made.
struct AccessSite {
    /// Empty, and line 0, where the source could not be read.
    std::string file;
    std::uint32_t line = 0;
    /// Its index was loaded from memory, so no analysis could bound it.
    bool index_from_memory = false;
};

/// The work-item that is (x, y, z) from the first of its launch touches only the `size` bytes at
/// `base + x * strides[0] + y * strides[1] + z * strides[2]`, and only if it lies from `first` to
/// `last`. The elements of those work-items do not meet. A stride is 0 where `last` is.
struct OwnElement {
    std::int64_t base = 0;
    std::array<std::int64_t, 3> strides{};
    std::int64_t size = 0;
    std::array<std::int64_t, 3> first{};
    std::array<std::int64_t, 3> last{};

    friend bool operator==(const OwnElement&, const OwnElement&) = default;
};

/// What holds of two sets of accesses together, with bases counted from the same byte. Empty unless
/// each byte that they touch is touched by one work-item only.
std::optional<OwnElement> joined(const OwnElement& a, const OwnElement& b);

inline bool is_buffer(const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::Global || parameter.kind == Parameter::Kind::Constant;
}

/// Some of a launch's work-items: those from `begin` to before `end` along its last dimension,
/// counted without the offset. They still see the sizes and the offset of the whole launch.
struct Stretch {
    std::size_t begin = 0;
    std::size_t end = std::numeric_limits<std::size_t>::max();
};

/// The compiled form of a kernel's accesses.
struct Formulas;

/// Cheap to copy. In every member, `range` has at least one work-item, and `words` are all of the
/// launch's argument words; those of pointers are not looked at.
class Footprint {
public:
    /// Of a kernel that has no pointers.
    Footprint();
    /// Of a kernel of which only `reads` and `writes` are known: nothing is proved.
    explicit Footprint(std::span<const Parameter> parameters);
    explicit Footprint(Formulas formulas);

    const Formulas& formulas() const { return *formulas_; }

    /// Replaces `regions` by those of a launch, in order of parameter. A parameter has at most
    /// most_regions for reading and as many for writing, which may overlap, and none if this launch
    /// leaves it alone. Bytes that are written may be read too without a region that says so. A
    /// region that is written is not known to be written in full.
    ///
    /// Returns a rough upper estimate of the operations that one work-item does, or infinity if a
    /// loop cannot be bounded. A kernel whose estimate is finite cannot wait for other work-items.
    float evaluate(const Range& range, std::span<const Word> words, Regions& regions,
                   Stretch items = {}) const;
    static constexpr std::size_t most_regions = 8;

    /// The argument words that any answer depends on, in rising order. All depend on the range.
    std::span<const std::uint16_t> words_used() const;

    /// A byte outside `[begin, end)` that the launch is certain to write through the parameter.
    /// Slower than evaluate(): ask when a proved, written region lies outside the buffer.
    std::optional<std::int64_t> certain_write_outside(std::size_t parameter, std::int64_t begin,
                                                      std::int64_t end, const Range& range,
                                                      std::span<const Word> words) const;

    /// How all writes, or else all reads, through the parameter follow the work-items. Empty if
    /// they do not, or if there are none. Slower than evaluate().
    std::optional<OwnElement> own_element(std::size_t parameter, bool writes, const Range& range,
                                          std::span<const Word> words) const;

    /// An access that made the region: for an unproved one, an access that could not be bounded.
    const AccessSite& site(const Region& region) const;

private:
    std::shared_ptr<const Formulas> formulas_;
};

} // namespace clmulti::detail
