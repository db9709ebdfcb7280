// A half-open range of bytes in a buffer.
#pragma once

#include <algorithm>
#include <cstddef>

namespace clmulti::detail {

struct ByteRange {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - begin; }
    bool contains(const ByteRange& other) const { return begin <= other.begin && other.end <= end; }
    bool overlaps(const ByteRange& other) const { return begin < other.end && other.begin < end; }

    /// The smallest range that holds both.
    ByteRange hull(const ByteRange& other) const {
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }

    friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

} // namespace clmulti::detail
