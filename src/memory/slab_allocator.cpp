#include "memory/slab_allocator.hpp"

#include "common/arithmetic.hpp"
#include "common/place.hpp"

#include <algorithm>
#include <bit>

namespace clmulti::detail {

std::optional<Block> SlabAllocator::allocate(std::size_t bytes, std::size_t most_reserved) {
    bytes = round_up(bytes, storage_alignment);
    auto gap = gaps_by_size_.lower_bound({bytes, nullptr});
    // A small block would keep a far larger slab, which was made for one buffer, from being given
    // back.
    gap = std::find_if(gap, gaps_by_size_.end(), [&](const auto& each) {
        const Slab& slab = std::prev(slabs_.upper_bound(each.second))->second;
        return slab.is_shared || slab.used > 0 || slab.bytes / 8 <= bytes;
    });
    const auto [gap_bytes, address] =
        gap != gaps_by_size_.end() ? *gap : grow(bytes, most_reserved);
    if (address == nullptr) {
        return std::nullopt;
    }
    remove_gap(address, gap_bytes);
    if (gap_bytes > bytes) {
        add_gap(address + bytes, gap_bytes - bytes);
    }
    auto& [start, slab] = *std::prev(slabs_.upper_bound(address));
    idle_ -= slab.used == 0 ? slab.bytes : 0;
    slab.used += bytes;
    used_ += bytes;
    return Block{start, static_cast<std::size_t>(address - start), bytes};
}

SlabAllocator::Gap SlabAllocator::grow(std::size_t bytes, std::size_t most_reserved) {
    if (bytes <= sizes_.smallest_slab / 2) {
        next_shared_ = std::max(next_shared_, 2 * bytes);
    }
    const std::size_t shared = round_up(next_shared_, storage_alignment);
    // First the size that is best, then the least that will do, with the empty slabs given up.
    // A little to spare lets a block of nearly the same size use the slab next.
    const std::size_t own =
        round_up(bytes, std::max(std::bit_floor(bytes) / 256, storage_alignment));
    const bool shares = bytes <= shared / 2;
    for (const std::size_t size : {shares ? shared : own, bytes}) {
        if (std::shared_ptr<void> memory =
                reserved_ + size <= most_reserved ? source_(size) : nullptr) {
            auto* start = static_cast<std::byte*>(memory.get());
            slabs_[start] = {std::move(memory), size, shares && size == shared};
            add_gap(start, size);
            next_shared_ =
                shares && size == shared ? std::min(2 * size, sizes_.largest_slab) : next_shared_;
            reserved_ += size;
            idle_ += size;
            return {size, start};
        }
        trim(0);
    }
    return {};
}

void SlabAllocator::free(const Block& block) {
    Slab& slab = slabs_.at(block.slab);
    std::byte* begin = block.slab + block.offset;
    std::byte* end = begin + block.bytes;
    if (const auto after = gaps_.find(end);
        after != gaps_.end() && end != block.slab + slab.bytes) {
        end += after->second;
        remove_gap(after->first, after->second);
    }
    if (const auto after = gaps_.lower_bound(begin);
        after != gaps_.begin() && begin != block.slab) {
        if (const auto [address, bytes] = *std::prev(after); address + bytes == begin) {
            begin = address;
            remove_gap(address, bytes);
        }
    }
    add_gap(begin, static_cast<std::size_t>(end - begin));
    slab.used -= block.bytes;
    used_ -= block.bytes;
    idle_ += slab.used == 0 ? slab.bytes : 0;
    trim(sizes_.most_idle);
}

void SlabAllocator::trim(std::size_t most_idle) {
    for (auto at = slabs_.begin(); idle_ > most_idle && at != slabs_.end();) {
        if (at->second.used > 0) {
            ++at;
            continue;
        }
        remove_gap(at->first, at->second.bytes);
        idle_ -= at->second.bytes;
        reserved_ -= at->second.bytes;
        ++given_back_;
        at = slabs_.erase(at);
    }
}

bool SlabAllocator::contains(const void* address, std::size_t bytes) const {
    auto* first = static_cast<std::byte*>(const_cast<void*>(address));
    const auto after = slabs_.upper_bound(first);
    if (after == slabs_.begin()) {
        return false;
    }
    const auto& [start, slab] = *std::prev(after);
    return std::less_equal()(first + bytes, start + slab.bytes);
}

void SlabAllocator::add_gap(std::byte* address, std::size_t bytes) {
    gaps_[address] = bytes;
    gaps_by_size_.emplace(bytes, address);
}

void SlabAllocator::remove_gap(std::byte* address, std::size_t bytes) {
    gaps_.erase(address);
    gaps_by_size_.erase({bytes, address});
}

} // namespace clmulti::detail
