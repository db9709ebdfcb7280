// What a caller can say about how a launch or a task uses a buffer.
#pragma once

#include <clmulti/buffer.hpp>

#include <optional>
#include <type_traits>

namespace clmulti {

/// `Declared` is what the kernel's source shows; for a task it means read and written.
enum class Intent : std::uint8_t { Declared, Read, Discard };

enum class Reduction : std::uint8_t { Sum, Min, Max };

/// In a split launch, index i of the range's last dimension owns `pitch` elements from i * pitch,
/// and may read the rows of `before` indices before it and `after` indices after it.
struct Cut {
    std::size_t pitch = 1;
    std::size_t before = 0;
    std::size_t after = 0;
};

/// A buffer with the caller's word on it. Made by the functions below and by Buffer::only().
struct AnyUse {
    AnyBuffer buffer;
    Intent intent = Intent::Declared;
    std::optional<std::vector<Elements>> only{};
    std::optional<Cut> cut{};
    std::optional<Reduction> reduction{};
    /// The other way to say `only`.
    std::optional<Rectangle> rectangle{};
};

/// `T` is const when the buffer is only read.
template <class T> class Use : public AnyUse {
public:
    using value_type = T;

    explicit Use(AnyUse use) : AnyUse(std::move(use)) {}
    Use(const AnyBuffer& whole) : AnyUse{whole} {}
    Use(const AnyBuffer& whole, std::vector<Elements> parts)
        : AnyUse{whole, Intent::Declared, std::move(parts)} {}
    Use(const AnyBuffer& whole, const Rectangle& part) : AnyUse{whole} { rectangle = part; }

    /// For a cut argument: the rows that each share reads beyond its own.
    [[nodiscard]] Use halo(std::size_t before, std::size_t after) const {
        Use result = *this;
        result.cut = Cut{cut.value_or(Cut{}).pitch, before, after};
        return result;
    }
};

/// A Buffer, or a Use of one.
template <class B>
concept Usable = std::derived_from<B, AnyBuffer> || std::derived_from<B, AnyUse>;

// NOLINTBEGIN(performance-unnecessary-value-param): an argument that is a Use is moved

/// The buffer is only read.
template <Usable B> Use<const typename B::value_type> in(B buffer) {
    Use<const typename B::value_type> use(std::move(buffer));
    use.intent = Intent::Read;
    return use;
}

/// The buffer's old contents are not needed. What is not written becomes unspecified.
template <Usable B> Use<typename B::value_type> discard(B buffer) {
    Use<typename B::value_type> use(std::move(buffer));
    use.intent = Intent::Discard;
    return use;
}

/// Split launches: the buffer is cut along the range, `pitch` elements to each index.
template <Usable B> Use<typename B::value_type> cut(B buffer, std::size_t pitch = 1) {
    Use<typename B::value_type> use(std::move(buffer));
    use.cut = Cut{pitch};
    return use;
}

// NOLINTEND(performance-unnecessary-value-param)

/// Split launches: each share accumulates into a copy of its own that starts at the reduction's
/// identity. The copies are then reduced into the buffer, element by element.
template <Number T> Use<T> combine(const Buffer<T>& buffer, Reduction reduction) {
    Use<T> use(buffer);
    use.reduction = reduction;
    return use;
}

} // namespace clmulti
