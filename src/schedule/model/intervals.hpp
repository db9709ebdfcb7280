// Sets of numbers, and failures by number, kept as merged intervals.
#pragma once

#include "schedule/model/byte_range.hpp"
#include "schedule/model/failure.hpp"

#include <boost/icl/interval_map.hpp>
#include <boost/icl/interval_set.hpp>
#include <boost/icl/right_open_interval.hpp>

namespace clmulti::detail {

/// Of 64 bits everywhere, because tickets and steps are numbered for as long as a runtime lives.
using Interval = boost::icl::right_open_interval<std::uint64_t>;
using ByteSet = boost::icl::interval_set<std::uint64_t, std::less, Interval>;
using FailureMap =
    boost::icl::interval_map<std::uint64_t, FailurePtr, boost::icl::partial_absorber, std::less,
                             boost::icl::inplace_identity, boost::icl::inter_section, Interval>;

inline Interval interval_of(const ByteRange& range) { return {range.begin, range.end}; }
inline ByteRange range_of(const Interval& interval) {
    return {static_cast<std::size_t>(interval.lower()), static_cast<std::size_t>(interval.upper())};
}

/// Any failure within `interval`, or null.
inline FailurePtr failure_in(const FailureMap& map, const Interval& interval) {
    const auto found = map.find(interval);
    return found == map.end() ? nullptr : found->second;
}

/// For a range that is not empty. One search, where the library's contains() takes several.
inline bool covers(const ByteSet& set, ByteRange range) {
    const auto first = set.lower_bound(interval_of(range));
    return first != set.end() && first->lower() <= range.begin && first->upper() >= range.end;
}

inline bool meets(const ByteSet& set, ByteRange range) {
    const auto first = set.lower_bound(interval_of(range));
    return first != set.end() && first->lower() < range.end;
}

} // namespace clmulti::detail
