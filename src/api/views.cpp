// Slices and other views of a buffer, which move no data.
#include "api/submission.hpp"

#include <fmt/format.h>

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

Rectangle AnyBuffer::checked(const Rectangle& rectangle) const {
    return detail::checked_rectangle(rectangle, count_, "only", "the buffer");
}

Rectangle detail::checked_rectangle(const Rectangle& rectangle, std::size_t count,
                                    std::string_view call, std::string_view holder) {
    const auto [x, y, width, height, pitch] = rectangle;
    if (width == 0 || height == 0) {
        return {};
    }
    const bool within_rows = x <= pitch && width <= pitch - x && x + width <= count;
    const std::size_t rows = within_rows ? (count - x - width) / pitch + 1 : 0;
    if (y > rows || height > rows - y) {
        throw Error(fmt::format("{}: expected a rectangle within {}'s {} elements, given "
                                "{} x {} at ({}, {}) with a pitch of {}",
                                call, holder, count, width, height, x, y, pitch));
    }
    return rectangle;
}

std::optional<detail::Parts> detail::parts_named_by(const AnyUse* use) {
    if (use == nullptr || (!use->only && !use->rectangle)) {
        return std::nullopt;
    }
    const std::size_t size = use->buffer.element_type().size;
    Parts parts;
    const auto add = [&](std::size_t first, std::size_t count, Stripes stripes) {
        const std::size_t begin = Handles::bytes(use->buffer).range.begin + first * size;
        parts.push_back({{begin, begin + count * size}, stripes});
    };
    if (use->only) {
        for (const Elements& part : *use->only) {
            add(part.first, part.count, {});
        }
    }
    const auto [x, y, width, height, pitch] = use->rectangle.value_or(Rectangle{});
    if (height > 1 && pitch * size <= UINT32_MAX) {
        const Stripes rows{std::uint32_t(width * size), std::uint32_t(pitch * size)};
        add(y * pitch + x, (height - 1) * pitch + width, width < pitch ? rows : Stripes{});
    } else {
        for (std::size_t row = y; row < y + height; ++row) {
            add(row * pitch + x, width, {});
        }
    }
    return parts;
}

} // namespace clmulti
