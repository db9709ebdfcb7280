// Copying, writing and reading rectangles of elements.
#include "core/rectangles.hpp"

#include "api/submission.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

bool is_empty(const Rectangle& part) { return part.width == 0 || part.height == 0; }

BoxSize size_of(const Rectangle& part, const AnyBuffer& buffer) {
    return {part.width * buffer.element_type().size, part.height};
}

/// Where a checked rectangle lies, in bytes.
struct Placing {
    Placing(const Rectangle& part, std::size_t element_bytes)
        : first_byte((part.y * part.pitch + part.x) * element_bytes),
          pitches{(part.height > 1 ? part.pitch : part.width) * element_bytes} {}

    std::size_t first_byte;
    Pitches pitches;
};

BufferBox box_in(const AnyBuffer& buffer, const Rectangle& part, std::string_view call) {
    const Placing placing(checked_rectangle(part, buffer.size(), call, "the buffer"),
                          buffer.element_type().size);
    const Bytes bytes = Handles::bytes(buffer);
    return {bytes.buffer, bytes.range.begin + placing.first_byte, placing.pitches};
}

void check_same_shape(const Rectangle& a, const Rectangle& b, std::string_view call) {
    if (a.width != b.width || a.height != b.height) {
        throw Error(fmt::format("{}: expected rectangles of equal size, given {} x {} and {} x {}",
                                call, a.width, a.height, b.width, b.height));
    }
}

Placing placing_on_host(const AnyBuffer& buffer, const Rectangle& part, std::size_t host_bytes,
                        const std::optional<Rectangle>& host_part, std::string_view call) {
    const std::size_t element_bytes = buffer.element_type().size;
    const std::size_t count = host_bytes / element_bytes;
    if (!host_part && count != part.width * part.height) {
        throw Error(fmt::format("{}: expected {} elements, as many as the rectangle has, given {}",
                                call, part.width * part.height, count));
    }
    const Rectangle on_host =
        host_part.value_or(Rectangle{0, 0, part.width, part.height, part.width});
    check_same_shape(part, on_host, call);
    return {checked_rectangle(on_host, count, call, "the host array"), element_bytes};
}

} // namespace

Event Runtime::copy_rectangle(const AnyBuffer& from, const Rectangle& from_part,
                              const AnyBuffer& to, const Rectangle& to_part) const {
    own_bytes(Handles::core(*this), from, "copy");
    own_bytes(Handles::core(*this), to, "copy");
    check_same_shape(from_part, to_part, "copy");
    const BufferBox source = box_in(from, from_part, "copy");
    const BufferBox target = box_in(to, to_part, "copy");
    return is_empty(to_part) ? Event()
                             : Handles::event(submit_copy(source, target, size_of(to_part, to)));
}

Event AnyBuffer::write_rectangle(const Rectangle& part, std::span<const std::byte> from,
                                 const std::optional<Rectangle>& host_part) const {
    const BufferBox to = box_in(*this, part, "write");
    const auto [first, pitches] = placing_on_host(*this, part, from.size(), host_part, "write");
    return is_empty(part) ? Event() : write_now(to, &from[first], pitches, size_of(part, *this));
}

void AnyBuffer::read_rectangle(const Rectangle& part, std::span<std::byte> to,
                               const std::optional<Rectangle>& host_part) const {
    const BufferBox from = box_in(*this, part, "read_into");
    const auto [first, pitches] = placing_on_host(*this, part, to.size(), host_part, "read_into");
    if (!is_empty(part)) {
        submit_read(from, &to[first], pitches, size_of(part, *this)).wait();
    }
}

} // namespace clmulti
