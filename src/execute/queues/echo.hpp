// Lets the read of one value show its own end.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

namespace clmulti::detail {

/// Words of pinned memory that a read is about to overwrite. They are set to an unlikely value
/// first, so when all have changed, the read has ended. That spares a Beacon's signal, which takes
/// as long again. If the data holds that very value the echo never comes, and a signal must follow.
class Echo {
public:
    static constexpr std::uint32_t unlikely_word = 0x7FE5'C3A9;

    /// Whole words are written at once, as a signal is.
    static bool suits(std::size_t source_offset, std::size_t bytes) {
        return bytes <= most_bytes && (source_offset | bytes) % sizeof(std::uint32_t) == 0;
    }

    Echo() = default;
    Echo(void* pinned, std::size_t bytes)
        : words_(static_cast<std::uint32_t*>(pinned), bytes / sizeof(std::uint32_t)) {
        std::ranges::fill(words_, unlikely_word);
    }

    explicit operator bool() const { return !words_.empty(); }
    bool has_come() const {
        return std::ranges::none_of(words_, [](std::uint32_t& word) {
            return std::atomic_ref(word).load(std::memory_order_acquire) == unlikely_word;
        });
    }

private:
    static constexpr std::size_t most_bytes = 16;

    std::span<std::uint32_t> words_;
};

} // namespace clmulti::detail
