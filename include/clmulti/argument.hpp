// Kernel arguments other than buffers, and the one type that all arguments convert to.
#pragma once

#include <clmulti/native.hpp>
#include <clmulti/use.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace clmulti {

namespace detail {
struct ParamCell;
}

/// Local memory of `count` elements for a `local` pointer.
template <class T> struct Local {
    explicit Local(std::size_t elements = 0) : count(elements) {}
    std::size_t count;
};

/// The untyped part of Param.
class CLMULTI_API AnyParam {
protected:
    AnyParam(ElementType type, const void* value);
    void store(const void* value) const;
    void load(void* value) const;

private:
    friend struct detail::Handles;
    std::shared_ptr<detail::ParamCell> cell_;
};

/// A value that a recorded launch reads anew at each Graph::run(). Copies share the value.
template <Element T> class Param : public AnyParam {
public:
    explicit Param(const T& value = T{}) : AnyParam(element_type_of<T>(), &value) {}

    /// Does not affect launches or runs already submitted.
    void set(const T& value) const { store(&value); }

    T get() const {
        T value{};
        load(&value);
        return value;
    }
};

/// A span or a string view is trivially copyable too, but holds a host pointer.
template <class T>
concept PlainValue = Element<T> && !std::ranges::borrowed_range<T>;

/// A reference to one argument, like std::string_view: what it was made from must outlive it.
class Argument {
public:
    enum class Kind : std::uint8_t { Value, Param, Buffer, Use, Null, Local, Image, Sampler };

    template <PlainValue T>
    Argument(const T& value) : Argument(Kind::Value, element_type_of<T>(), &value) {}
    Argument(const AnyParam& param) : Argument(Kind::Param, {}, &param) {}
    Argument(const AnyBuffer& buffer) : Argument(Kind::Buffer, {}, &buffer) {}
    Argument(const AnyUse& use) : Argument(Kind::Use, {}, &use) {}
    Argument(std::nullptr_t) : Argument(Kind::Null, {}, nullptr) {}
    Argument(const Image& image) : Argument(Kind::Image, {}, &image) {}
    Argument(_cl_sampler* sampler) : Argument(Kind::Sampler, {}, sampler) {}

    template <class T>
    Argument(const Local<T>& local) : Argument(Kind::Local, element_type_of<T>(), &local.count) {}

    template <WrapperOf<_cl_sampler> Wrapper>
    Argument(const Wrapper& sampler) : Argument(sampler()) {}

    /// A struct or vector value given as its bytes.
    static Argument from_bytes(std::span<const std::byte> bytes) {
        return {
            Kind::Value, {Scalar::Other, static_cast<std::uint32_t>(bytes.size())}, bytes.data()};
    }

    Kind kind() const { return kind_; }
    ElementType type() const { return type_; }
    const void* object() const { return object_; }

private:
    Argument(Kind kind, ElementType type, const void* object)
        : object_(object), type_(type), kind_(kind) {}

    const void* object_;
    ElementType type_;
    Kind kind_;
};

template <class... Args> std::array<Argument, sizeof...(Args)> arguments_of(const Args&... args) {
    static_assert((std::constructible_from<Argument, const Args&> && ...),
                  "kernels take values and Buffers; make host data a Buffer with rt.buffer(host)");
    return {Argument(args)...};
}

} // namespace clmulti
