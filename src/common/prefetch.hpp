// Hints that hide cache misses. Any address is harmless, null too.
#pragma once

#include <cstddef>

namespace clmulti::detail {

inline void prefetch_to_read([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
#endif
}

inline void prefetch_to_write([[maybe_unused]] const void* address) {
#if defined(__GNUC__) && defined(__x86_64__)
    // Compilers emit a read prefetch unless they target a recent processor.
    asm volatile("prefetchw (%0)" : : "r"(address));
#elif defined(__GNUC__)
    __builtin_prefetch(address, 1);
#endif
}

/// Calls one of those two for each cache line of the object.
template <class T, class Prefetch> void for_each_line_of(const T& object, Prefetch prefetch) {
    constexpr std::size_t cache_line = 64;
    const auto* bytes = reinterpret_cast<const std::byte*>(&object);
    for (std::size_t offset = 0; offset < sizeof(T); offset += cache_line) {
        prefetch(bytes + offset);
    }
}

} // namespace clmulti::detail
