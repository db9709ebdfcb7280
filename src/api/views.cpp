// Slices and other views of a buffer, which move no data.
#include <clmulti/buffer.hpp>
#include <clmulti/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace clmulti {
namespace {

void check_inside(const Elements& part, std::size_t size, std::string_view call) {
    if (part.first > size || part.count > size - part.first) {
        throw Error(
            fmt::format("{}: expected elements within the buffer's {}, given {} from index {}",
                        call, size, part.count, part.first));
    }
}

} // namespace

AnyBuffer AnyBuffer::sliced(Elements part, std::string_view call) const {
    check_inside(part, count_, call);
    AnyBuffer slice = *this;
    slice.offset_bytes_ += part.first * type_.size;
    slice.count_ = part.count;
    return slice;
}

AnyBuffer AnyBuffer::retyped(ElementType type) const {
    if (size_bytes() % type.size != 0) {
        throw Error(fmt::format("as: expected a whole number of {}-byte elements, given {} bytes",
                                type.size, size_bytes()));
    }
    AnyBuffer view = *this;
    view.type_ = type;
    view.count_ = size_bytes() / type.size;
    return view;
}

std::vector<Elements> AnyBuffer::checked(std::vector<Elements> parts) const {
    for (const Elements& part : parts) {
        check_inside(part, count_, "only");
    }
    return parts;
}

std::vector<Elements> AnyBuffer::rows_of(const Rectangle& rectangle) const {
    const auto [x, y, width, height, pitch] = rectangle;
    if (width == 0 || height == 0) {
        return {};
    }
    const bool within_rows = x <= pitch && width <= pitch - x && x + width <= count_;
    const std::size_t rows = within_rows ? (count_ - x - width) / pitch + 1 : 0;
    if (y > rows || height > rows - y) {
        throw Error(fmt::format("only: expected a rectangle within the buffer's {} elements, given "
                                "{} x {} at ({}, {}) with a pitch of {}",
                                count_, width, height, x, y, pitch));
    }
    if (width == pitch) {
        return {{y * pitch, height * pitch}};
    }
    std::vector<Elements> parts(height);
    for (std::size_t row = 0; row < height; ++row) {
        parts[row] = {(y + row) * pitch + x, width};
    }
    return parts;
}

} // namespace clmulti
