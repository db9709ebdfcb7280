// Arrays that kernels read and write, on whichever device runs them.
#pragma once

#include <clmulti/element.hpp>
#include <clmulti/event.hpp>

#include <concepts>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

namespace clmulti {

namespace detail {
struct BufferHandle;
}

template <class R>
concept HostRange = std::ranges::contiguous_range<R> && std::ranges::sized_range<R>;

/// `count` elements from index `first`.
struct Elements {
    std::size_t first = 0;
    std::size_t count = 0;
};

/// A rectangle of elements in an array whose rows are `pitch` elements apart.
struct Rectangle {
    std::size_t x = 0;
    std::size_t y = 0;
    std::size_t width = 0;
    std::size_t height = 0;
    std::size_t pitch = 0;
};

/// A buffer whose element type is known at run time only. Copies share the data.
class CLMULTI_API AnyBuffer {
public:
    AnyBuffer() = default;

    std::size_t size() const { return count_; }
    std::size_t size_bytes() const { return count_ * type_.size; }
    bool empty() const { return count_ == 0; }
    ElementType element_type() const { return type_; }

protected:
    explicit AnyBuffer(ElementType type) : type_(type) {}

    AnyBuffer sliced(Elements part, std::string_view call = "slice") const;
    AnyBuffer retyped(ElementType type) const;
    std::vector<Elements> checked(std::vector<Elements> parts) const;
    Rectangle checked(const Rectangle& rectangle) const;
    Event write_bytes(std::span<const std::byte> from) const;
    Event fill_bytes(std::span<const std::byte> pattern) const;
    void read_bytes(std::span<std::byte> to) const;
    Event write_rectangle(const Rectangle& part, std::span<const std::byte> from,
                          const std::optional<Rectangle>& host_part) const;
    void read_rectangle(const Rectangle& part, std::span<std::byte> to,
                        const std::optional<Rectangle>& host_part) const;
    /// The memory holds the contents once the event is done.
    std::pair<Event, std::shared_ptr<const void>> read_later() const;

private:
    friend struct detail::Handles;
    std::shared_ptr<detail::BufferHandle> handle_;
    std::size_t offset_bytes_ = 0;
    std::size_t count_ = 0;
    ElementType type_;
};

template <class T> class Use;

template <Element T> class Buffer : public AnyBuffer {
public:
    using value_type = T;

    Buffer() : AnyBuffer(element_type_of<T>()) {}

    /// Part of the same data. A kernel gets a pointer to element `first`.
    Buffer slice(std::size_t first, std::size_t count) const {
        return Buffer(sliced({first, count}));
    }

    /// The same bytes as elements of another type.
    template <Element U> Buffer<U> as() const { return Buffer<U>(retyped(element_type_of<U>())); }

    /// The caller's word that a kernel, given the base pointer, touches only these elements.
    Use<T> only(std::size_t first, std::size_t count) const {
        return Use<T>(*this, checked(std::vector<Elements>{{first, count}}));
    }
    Use<T> only(std::vector<Elements> parts) const {
        return Use<T>(*this, checked(std::move(parts)));
    }
    Use<T> only(const Rectangle& rectangle) const { return Use<T>(*this, checked(rectangle)); }

    /// `host` must have the buffer's size, and may be changed as soon as this returns.
    Event write(std::span<const T> host) const { return write_bytes(std::as_bytes(host)); }
    /// A std::vector<bool> holds bits, and so is no span.
    template <std::same_as<std::vector<bool>> Bits>
    Event write(const Bits& host) const requires std::same_as<T, bool> {
        return as<std::uint8_t>().write(std::vector<std::uint8_t>(host.begin(), host.end()));
    }
    Event fill(const T& value) const { return fill_bytes(std::as_bytes(std::span(&value, 1))); }

    /// Waits for what writes the buffer. `host` must have the buffer's size.
    void read_into(std::span<T> host) const { read_bytes(std::as_writable_bytes(host)); }

    std::vector<T> read() const {
        if constexpr (std::same_as<T, bool>) {
            const std::vector<std::uint8_t> bytes = as<std::uint8_t>().read();
            return std::vector<bool>(bytes.begin(), bytes.end());
        } else {
            std::vector<T> host(size());
            read_into(host);
            return host;
        }
    }

    /// These move one rectangle of the buffer. `host_part` is a rectangle of `host` of the same
    /// width and height; without it, `host` holds just the rows, one after another.
    Event write(const Rectangle& part, std::span<const T> host,
                const std::optional<Rectangle>& host_part = {}) const {
        return write_rectangle(part, std::as_bytes(host), host_part);
    }
    void read_into(const Rectangle& part, std::span<T> host,
                   const std::optional<Rectangle>& host_part = {}) const {
        read_rectangle(part, std::as_writable_bytes(host), host_part);
    }

    T get(std::size_t index) const {
        T value{};
        Buffer(sliced({index, 1}, "get")).read_into({&value, 1});
        return value;
    }

    /// The contents at this point in program order, without waiting for them.
    Readback<T> read_async() const {
        auto [event, values] = read_later();
        return {std::move(event), std::move(values), size()};
    }

private:
    template <Element> friend class Buffer;
    friend class Runtime;
    explicit Buffer(AnyBuffer untyped) : AnyBuffer(std::move(untyped)) {}
};

/// An OpenCL image whose uses are ordered like a buffer's. Made by Runtime::wrap_image().
class Image {
private:
    friend struct detail::Handles;
    std::shared_ptr<detail::BufferHandle> handle_;
};

} // namespace clmulti
