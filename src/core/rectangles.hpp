// Copying, writing and reading rectangles of bytes.
//
// Each call is ordered only with work that uses the rectangle's own bytes, not those between its
// rows. It is built from plain transfers, or where those would be many and small, from a launch.
#pragma once

#include "core/submission.hpp"

namespace clmulti::detail {

/// `slices` rectangles, each of `rows` rows of `width` bytes. None of the three is 0.
struct BoxSize {
    std::size_t width = 1;
    std::size_t rows = 1;
    std::size_t slices = 1;

    std::size_t bytes() const { return width * rows * slices; }
};

/// The bytes from the start of one row to that of the next, and the same for slices. Rows and
/// slices do not overlap.
struct Pitches {
    std::size_t row = 0;
    std::size_t slice = 0;

    /// With no gap between rows or slices.
    static Pitches dense(const BoxSize& size) { return {size.width, size.width * size.rows}; }

    std::size_t offset_of(std::size_t y, std::size_t z) const { return y * row + z * slice; }
    /// From the first byte of a box to the end of its last row.
    std::size_t extent_of(const BoxSize& size) const {
        return offset_of(size.rows - 1, size.slices - 1) + size.width;
    }
};

/// Where a box lies in a buffer, which must hold all of it.
struct BufferBox {
    BufferHandle* buffer = nullptr;
    std::size_t first_byte = 0;
    Pitches pitches;
};

/// The two may overlap. With a `device`, it is the copy of `to` there that is written.
Receipt submit_copy(const BufferBox& from, const BufferBox& to, const BoxSize& size,
                    std::optional<DeviceIndex> device = {});

/// The host memory is in use until the call is done.
Receipt submit_write(const BufferBox& to, const void* from, const Pitches& host,
                     const BoxSize& size, std::optional<DeviceIndex> device = {});
Receipt submit_read(const BufferBox& from, void* to, const Pitches& host, const BoxSize& size);

/// Leaves the host memory free at once. Does nothing where a copy would take too much memory.
std::optional<Receipt> submit_write_of_copy(const BufferBox& to, const void* from,
                                            const Pitches& host, const BoxSize& size);

} // namespace clmulti::detail
