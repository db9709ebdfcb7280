#include "core/rectangles.hpp"

#include "copy_rectangle.cl.hpp"
#include "core/launch/launch.hpp"
#include "core/transfers.hpp"

#include <cstring>

namespace clmulti::detail {
namespace {

/// A transfer for each row costs less than a launch if the rows are this few, and little beside
/// the copying if they are this long.
constexpr std::size_t most_rows_one_by_one = 8;
constexpr std::size_t least_row_one_by_one = 256 * kib;
/// Up to this many bytes from row to row, moving all that lies between costs less than a transfer
/// for each.
constexpr std::size_t most_pitch_in_bands = 4 * kib;
/// One size for all, as some drivers compile a kernel again for each.
constexpr std::size_t rectangle_group_size = 64;
constexpr const char* byte_kernel = "clmulti_copy_rectangle_uchar";
constexpr const char* word_kernel = "clmulti_copy_rectangle_uint";

bool is_unbroken(const Pitches& pitches, const BoxSize& size) {
    return pitches.extent_of(size) == size.bytes();
}

/// From the box's first byte to its last.
Bytes span_of(const BufferBox& box, const BoxSize& size) {
    return {box.buffer, {box.first_byte, box.first_byte + box.pitches.extent_of(size)}};
}

/// Calls `visit(offset in from, offset in to)` for each row.
template <class Visit>
void for_each_pair_of_rows(const Pitches& from, const Pitches& to, const BoxSize& size,
                           const Visit& visit) {
    for (std::size_t z = 0; z < size.slices; ++z) {
        for (std::size_t y = 0; y < size.rows; ++y) {
            visit(from.offset_of(y, z), to.offset_of(y, z));
        }
    }
}

void copy_rows_on_host(const void* from, const Pitches& from_pitches, void* to,
                       const Pitches& to_pitches, const BoxSize& size) {
    for_each_pair_of_rows(from_pitches, to_pitches, size, [&](std::size_t in, std::size_t out) {
        std::memcpy(static_cast<std::byte*>(to) + out, static_cast<const std::byte*>(from) + in,
                    size.width);
    });
}

Receipt submit_task_on(const Bytes& bytes, Mode mode, std::function<void(void*)> task) {
    auto call = std::make_shared<HostCall>(
        HostCall{[work = std::move(task)](std::span<const std::span<std::byte>> data) {
                     work(data.front().data());
                 },
                 {bytes.size()}});
    Submission submission(*bytes.buffer->core);
    submission.touch(bytes, mode, 0);
    submission.command().action = std::move(call);
    return submission.commit();
}

/// One for each slice. The pitch of rows must fit Stripes.
Parts parts_of(const BufferBox& box, const BoxSize& size) {
    const BoxSize slice{size.width, size.rows};
    const Stripes stripes = is_unbroken(box.pitches, slice)
                                ? Stripes{}
                                : Stripes{static_cast<std::uint32_t>(size.width),
                                          static_cast<std::uint32_t>(box.pitches.row)};
    Parts parts;
    for (std::size_t z = 0; z < size.slices; ++z) {
        const std::size_t first = box.first_byte + z * box.pitches.slice;
        parts.push_back({{first, first + box.pitches.extent_of(slice)}, stripes});
    }
    return parts;
}

/// A new buffer that holds a box with no gaps.
struct PackedBox {
    PackedBox(const std::shared_ptr<Core>& core, const BoxSize& size)
        : bytes(new_bytes(core, size.bytes())), box{bytes.buffer.get(), 0, Pitches::dense(size)} {}

    HeldBytes bytes;
    BufferBox box;
};

Receipt copy_by_kernel(const BufferBox& from, const BufferBox& to, const BoxSize& size,
                       std::optional<DeviceIndex> device) {
    std::size_t all_sizes = size.width;
    for (const BufferBox* box : {&from, &to}) {
        all_sizes |= box->first_byte | box->pitches.row | box->pitches.slice;
    }
    const std::size_t unit = all_sizes % sizeof(std::uint32_t) == 0 ? sizeof(std::uint32_t) : 1;
    const std::shared_ptr<KernelHandle> kernel = to.buffer->core->library_kernel(
        kernels::copy_rectangle, "", unit == 1 ? byte_kernel : word_kernel);
    const std::size_t group =
        std::min({rectangle_group_size, kernel->limits.group_size, kernel->limits.local[0]});

    LaunchSubmission launch(*kernel, Range(size.bytes() / unit).local(group).round_up(), device,
                            {});
    std::size_t parameter = 0;
    const auto pass_number = [&](Word number) { *launch.words(parameter++) = number; };
    for (const auto& [box, mode] : {std::pair(&from, Mode::Read), {&to, Mode::ReadWrite}}) {
        launch.pass(parameter, span_of(*box, size), mode);
        launch.limit(parameter, parts_of(*box, size));
        pass_number(0);
        pass_number(box->pitches.row / unit);
        pass_number(box->pitches.slice / unit);
    }
    pass_number(size.width / unit);
    pass_number(size.rows);
    pass_number(size.slices);
    return launch.commit();
}

/// The two do not overlap.
Receipt copy_apart(const BufferBox& from, const BufferBox& to, const BoxSize& size,
                   std::optional<DeviceIndex> device);

Receipt copy_in_two_bands(const BufferBox& from, const BufferBox& to, const BoxSize& size,
                          std::optional<DeviceIndex> device) {
    const bool by_slices = size.slices > 1;
    const auto count = by_slices ? &BoxSize::slices : &BoxSize::rows;
    const auto pitch = by_slices ? &Pitches::slice : &Pitches::row;
    BoxSize first = size;
    BoxSize second = size;
    first.*count /= 2;
    second.*count -= first.*count;
    const auto rest_of = [&](BufferBox box) {
        box.first_byte += first.*count * box.pitches.*pitch;
        return box;
    };
    return submit_together(*to.buffer->core, [&] {
        copy_apart(from, to, first, device);
        copy_apart(rest_of(from), rest_of(to), second, device);
    });
}

Receipt copy_apart(const BufferBox& from, const BufferBox& to, const BoxSize& size,
                   std::optional<DeviceIndex> device) {
    if (is_unbroken(from.pitches, size) && is_unbroken(to.pitches, size)) {
        return submit_copy(span_of(from, size), span_of(to, size), device);
    }
    // A launch needs all that lies between the rows on its device too.
    const Bytes source = span_of(from, size);
    const Bytes target = span_of(to, size);
    const std::size_t bytes_at_once =
        (source.buffer->state == target.buffer->state ? source.range.hull(target.range).size()
                                                      : source.size() + target.size()) +
        4 * storage_alignment;
    const std::size_t rows = size.rows * size.slices;
    if (rows > most_rows_one_by_one && size.width < least_row_one_by_one &&
        std::max(from.pitches.row, to.pitches.row) <= UINT32_MAX) {
        if (bytes_at_once <= to.buffer->core->bytes_that_always_fit) {
            return copy_by_kernel(from, to, size, device);
        }
        if (bytes_at_once / rows <= most_pitch_in_bands) {
            return copy_in_two_bands(from, to, size, device);
        }
    }
    const auto row_of = [&](const BufferBox& box, std::size_t offset) {
        return Bytes{box.buffer, {box.first_byte + offset, box.first_byte + offset + size.width}};
    };
    return submit_together(*to.buffer->core, [&] {
        for_each_pair_of_rows(from.pitches, to.pitches, size, [&](std::size_t in, std::size_t out) {
            submit_copy(row_of(from, in), row_of(to, out), device);
        });
    });
}

} // namespace

Receipt submit_copy(const BufferBox& from, const BufferBox& to, const BoxSize& size,
                    std::optional<DeviceIndex> device) {
    if (!span_of(from, size).overlaps(span_of(to, size))) {
        return copy_apart(from, to, size, device);
    }
    return submit_together(*to.buffer->core, [&] {
        const PackedBox between(to.buffer->core, size);
        copy_apart(from, between.box, size, device);
        copy_apart(between.box, to, size, device);
    });
}

// A write or a read passes through a packed buffer, so that one transfer carries all its rows.

Receipt submit_write(const BufferBox& to, const void* from, const Pitches& host,
                     const BoxSize& size, std::optional<DeviceIndex> device) {
    Recording::refuse(to.buffer->core->engine(), "write()");
    const PackedBox packed(to.buffer->core, size);
    if (is_unbroken(host, size)) {
        submit_write(packed.bytes, from);
    } else {
        submit_task_on(packed.bytes, Mode::Overwrite, [=](void* data) {
            copy_rows_on_host(from, host, data, Pitches::dense(size), size);
        });
    }
    return copy_apart(packed.box, to, size, device);
}

std::optional<Receipt> submit_write_of_copy(const BufferBox& to, const void* from,
                                            const Pitches& host, const BoxSize& size) {
    if (size.bytes() > largest_small_transfer) {
        return std::nullopt;
    }
    const PackedBox packed(to.buffer->core, size);
    std::vector<std::byte> rows(size.bytes());
    copy_rows_on_host(from, host, rows.data(), packed.box.pitches, size);
    if (!submit_write_of_copy(packed.bytes, rows.data())) {
        return std::nullopt;
    }
    return copy_apart(packed.box, to, size, {});
}

Receipt submit_read(const BufferBox& from, void* to, const Pitches& host, const BoxSize& size) {
    Recording::refuse(from.buffer->core->engine(), "read()");
    const PackedBox packed(from.buffer->core, size);
    copy_apart(from, packed.box, size, {});
    if (is_unbroken(host, size)) {
        return submit_read(packed.bytes, to);
    }
    return submit_task_on(packed.bytes, Mode::Read, [=](void* data) {
        copy_rows_on_host(data, Pitches::dense(size), to, host, size);
    });
}

} // namespace clmulti::detail
