// Facts about the host, and the instruction that makes spinning on it cheap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace clmulti::detail {

/// An amount of memory, or as much of it as one object can have in a program of 32 bits.
constexpr std::size_t saturated_size(std::uint64_t bytes) {
    return static_cast<std::size_t>(std::min<std::uint64_t>(bytes, PTRDIFF_MAX));
}

std::size_t host_memory_bytes();

/// A hint that makes the first touch of large memory several times cheaper.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// One turn of a spin loop.
inline void relax() {
#if defined(__x86_64__) || defined(_M_X64)
    _mm_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

} // namespace clmulti::detail
