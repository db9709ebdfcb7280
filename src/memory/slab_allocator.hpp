// Cuts blocks from a few large allocations, because drivers take a millisecond to make one.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

namespace clmulti::detail {

struct Block {
    std::byte* slab = nullptr;
    std::size_t offset = 0;
    std::size_t bytes = 0;
};

/// Best fit, with free neighbours merged. It never touches the memory, and is not thread-safe.
class SlabAllocator {
public:
    /// Gives memory that is freed with the pointer, or null.
    using Source = std::function<std::shared_ptr<void>(std::size_t bytes)>;

    struct Sizes {
        /// Shared slabs double from one to the other; a larger block gets a slab of its own size.
        std::size_t smallest_slab = 0;
        std::size_t largest_slab = 0;
        /// Empty slabs are kept for reuse up to this total.
        std::size_t most_idle = 0;
        /// If smaller than `smallest_slab`, they start here instead, and grow at once to suit any
        /// block that one of `smallest_slab` would share.
        std::size_t first_slab = SIZE_MAX;
    };

    SlabAllocator(Source source, Sizes sizes) : source_(std::move(source)), sizes_(sizes) {}

    /// Empty if the source fails, or if the slabs would come to more than `most_reserved`.
    std::optional<Block> allocate(std::size_t bytes, std::size_t most_reserved);
    void free(const Block& block);
    /// Gives empty slabs back until they total at most `most_idle`.
    void trim(std::size_t most_idle);

    bool contains(const void* address, std::size_t bytes) const;
    std::size_t reserved() const { return reserved_; }
    std::size_t used() const { return used_; }
    /// May be read from any thread.
    std::size_t slabs_given_back() const { return given_back_; }

private:
    struct Slab {
        std::shared_ptr<void> memory;
        std::size_t bytes = 0;
        bool is_shared = false;
        std::size_t used = 0;
    };

    /// Size and address.
    using Gap = std::pair<std::size_t, std::byte*>;

    /// Returns the new slab as a gap, or a null one.
    Gap grow(std::size_t bytes, std::size_t most_reserved);
    void add_gap(std::byte* address, std::size_t bytes);
    void remove_gap(std::byte* address, std::size_t bytes);

    Source source_;
    Sizes sizes_;
    std::size_t next_shared_ = std::min(sizes_.first_slab, sizes_.smallest_slab);
    std::map<std::byte*, Slab> slabs_;
    std::map<std::byte*, std::size_t> gaps_;
    std::set<Gap> gaps_by_size_;
    std::size_t reserved_ = 0;
    std::size_t used_ = 0;
    std::size_t idle_ = 0;
    std::atomic<std::size_t> given_back_ = 0;
};

} // namespace clmulti::detail
