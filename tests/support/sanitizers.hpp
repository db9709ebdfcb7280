// What tests must know about a build with AddressSanitizer or ThreadSanitizer.
#pragma once

namespace support {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool has_sanitizer = true;
#else
inline constexpr bool has_sanitizer = false;
#endif

/// Why a test skips if its forked child allocates or frees. The C library locks its allocator
/// during fork(). The sanitizers replace it with one that they do not lock.
inline constexpr const char* sanitizer_may_hang_a_child =
    "a sanitizer's malloc hangs in a forked child if another thread was in it during the fork";

} // namespace support
