// What a context knows of the program's own memory.
#pragma once

#include "schedule/model/ids.hpp"
#include "schedule/model/intervals.hpp"

#include <map>

namespace clmulti::detail::layer {

inline ByteRange addresses_of(const void* pointer, std::size_t size) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    return {address, address + size};
}

/// The scheduler orders commands by the buffers that they touch. But a read into host memory and a
/// write from it need an order too, which the layer gives them by waiting.
class HostHazards {
public:
    /// The end of the transfers that a new one must follow.
    Ticket last_conflict(ByteRange addresses, bool fills_them) const {
        // A bad call may name no bytes, or so many that its end wraps around.
        if (addresses.end <= addresses.begin) {
            return {};
        }
        return Ticket{std::max(latest_in(filled_, addresses),
                               fills_them ? latest_in(drawn_on_, addresses) : 0)};
    }

    void add(ByteRange addresses, bool fills_them, Ticket end) {
        (fills_them ? filled_ : drawn_on_).add({interval_of(addresses), number(end)});
        end_ = end;
    }

    /// Of all the transfers.
    Ticket end() const { return end_; }
    std::size_t size() const { return filled_.iterative_size() + drawn_on_.iterative_size(); }

    void forget_before(Ticket ended) {
        if (end_ <= ended) {
            filled_.clear();
            drawn_on_.clear();
        }
    }

private:
    using Ends = boost::icl::interval_map<std::size_t, std::uint64_t, boost::icl::partial_absorber,
                                          std::less, boost::icl::inplace_max,
                                          boost::icl::inter_section, Interval>;

    static std::uint64_t latest_in(const Ends& ends, ByteRange addresses) {
        std::uint64_t latest = 0;
        for (auto [each, last] = ends.equal_range(interval_of(addresses)); each != last; ++each) {
            latest = std::max(latest, each->second);
        }
        return latest;
    }

    Ends filled_;
    Ends drawn_on_;
    Ticket end_{};
};

/// Memory that the driver has handed to the program.
class Regions {
public:
    void add(const void* pointer, std::size_t size) {
        const ByteRange addresses = addresses_of(pointer, size);
        ends_.emplace(addresses.begin, addresses.end);
    }

    /// Gives its size, or 0 if no region begins there.
    std::size_t remove(const void* pointer) {
        const auto region = ends_.extract(addresses_of(pointer, 0).begin);
        return region ? region.mapped() - region.key() : 0;
    }

    bool contains(std::uintptr_t address) const {
        const auto after = ends_.upper_bound(address);
        return after != ends_.begin() && address < std::prev(after)->second;
    }

private:
    std::multimap<std::uintptr_t, std::uintptr_t> ends_;
};

} // namespace clmulti::detail::layer
