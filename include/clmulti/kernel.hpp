// Programs and their kernels.
#pragma once

#include <clmulti/element.hpp>
#include <clmulti/export.hpp>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clmulti {

namespace detail {
struct Handles;
struct KernelHandle;
struct ProgramHandle;
} // namespace detail

/// One parameter of a kernel, as the device's compiler sees it.
struct Parameter {
    enum class Kind : std::uint8_t { Value, Global, Constant, Local, Image, Sampler };

    std::string name;
    /// As the driver spells it: `real`, `float4*`.
    std::string type_name;
    Kind kind = Kind::Value;
    /// The component type of the value or of what is pointed to: `float` for a `float4*`.
    /// A struct is one component of kind Scalar::Other; `void` has size 0.
    ElementType component;
    /// Size and alignment of the value or of what is pointed to; 0 and 1 for `void`.
    std::uint32_t size = 0;
    std::uint32_t alignment = 1;
    /// Whether the kernel could write the buffer or image, and whether it could read it. Both come
    /// from the source, with or without `const`. A pointer with neither is unused.
    bool writes = false;
    bool reads = false;
};

class CLMULTI_API Kernel {
public:
    Kernel() = default;

    const std::string& name() const;
    std::span<const Parameter> parameters() const;

    /// Waits until the batched form is compiled, and says whether the kernel has one.
    bool prepare() const;

private:
    friend struct detail::Handles;
    std::shared_ptr<detail::KernelHandle> handle_;
};

class CLMULTI_API Program {
public:
    Program() = default;

    /// After Runtime::build_async() these two wait for the build, and throw its error.
    Kernel kernel(std::string_view name) const;
    std::vector<std::string> kernel_names() const;

    /// Whether the build has ended, well or badly.
    bool ready() const;

private:
    friend struct detail::Handles;
    std::shared_ptr<detail::ProgramHandle> handle_;
};

} // namespace clmulti
