// Made-up addresses for `cl_mem`s, on devices without SVM.
//
// A *slab* is a `cl_mem` that has a number, and that is taken to lie at that number shifted left by
// `slab_bits`. The scheduler plans with such addresses just as with SVM's. A kernel that finds one
// in a table is also given the slabs and their numbers: see cl/library/table.cl.
#pragma once

#include <cstddef>
#include <cstdint>

namespace clmulti::detail {

inline constexpr unsigned slab_bits = sizeof(void*) == 8 ? 40 : 24;
/// The other half of its addresses is for pointers that lie before a slab, as a streamed part's do.
inline constexpr std::size_t largest_slab_bytes = std::size_t{1} << (slab_bits - 1);
inline constexpr std::size_t most_slabs_in_a_launch = 8;

/// 0 is that of the null pointer.
constexpr std::uint32_t slab_number(std::uintptr_t address) {
    return static_cast<std::uint32_t>((address + largest_slab_bytes) >> slab_bits);
}
inline std::uint32_t slab_number(const void* address) {
    return slab_number(reinterpret_cast<std::uintptr_t>(address));
}

/// How a table holds a pointer that was derived from an address in `allocation`. With 32 bits, a
/// pointer may lie so far before its slab that it seems to be in another. So there the upper half
/// of the word has the slab's number.
inline std::uint64_t table_word(std::uintptr_t pointer, const void* allocation) {
    return sizeof pointer == 8 ? pointer : std::uint64_t{slab_number(allocation)} << 32U | pointer;
}

} // namespace clmulti::detail
