// Hints that hide cache misses. Any address is harmless, null too.
#pragma once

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

} // namespace clmulti::detail
