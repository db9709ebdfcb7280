// Facts about the host, and the instructions that make waiting and streaming on it cheap.
#pragma once

#include <cstddef>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace clmulti::detail {

std::size_t host_memory_bytes();

/// One turn of a spin loop.
inline void relax() {
#if defined(__x86_64__) || defined(_M_X64)
    _mm_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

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
