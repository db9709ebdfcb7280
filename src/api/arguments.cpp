#include "api/arguments.hpp"

#include "api/values.hpp"

#include <fmt/format.h>

#include <bit>

namespace clmulti::detail {
namespace {

using Given = Argument::Kind;
using Wanted = Parameter::Kind;

bool is_integer(Scalar scalar) { return scalar == Scalar::Signed || scalar == Scalar::Unsigned; }

/// Whether a pointer parameter may point to elements of `type`.
bool points_to(const Parameter& parameter, ElementType type) {
    const ElementType component = parameter.component;
    if (type == component || component.size == 0) {
        return true;
    }
    if (type.scalar == Scalar::Other) {
        // Such as std::complex<float> or cl_float4 for a float*.
        const bool is_scalar =
            component.scalar != Scalar::Other && component.size == parameter.size;
        return is_scalar ? type.size % parameter.size == 0 : type.size == parameter.size;
    }
    if (component.scalar == Scalar::Other) {
        return parameter.size % type.size == 0;
    }
    const bool is_half = component == ElementType{Scalar::Floating, 2};
    return type.size == component.size && is_integer(type.scalar) &&
           (is_integer(component.scalar) || is_half);
}

class Packer {
public:
    Packer(const Submission& submission, Launch& launch, const KernelHandle& kernel,
           const KernelHandle::Limits& limits)
        : submission_(submission), launch_(launch), kernel_(*kernel.state),
          signature_(kernel_.signature), limits_(limits) {}

    void pack(std::size_t index, const Argument& argument) {
        const Parameter& parameter = signature_.parameters[index];
        Word* words = launch_.words.data() + kernel_.first_word[index];
        *words = 0;
        if (argument.kind() == Given::Buffer &&
            is_exact_match(parameter, *buffer_in(argument).first)) {
            const AnyBuffer& buffer = *buffer_in(argument).first;
            submission_.touch(buffer, Handles::bytes(buffer), mode_of(nullptr, parameter.writes),
                              static_cast<std::uint16_t>(index));
        } else if (argument.kind() != Given::Value || parameter.kind != Wanted::Value ||
                   !pack_value(parameter, argument.type(), argument.object(), words)) {
            pack_other(index, argument, words);
        }
    }

private:
    [[noreturn]] void refuse(std::size_t index, std::string_view expected,
                             const Argument& argument) const {
        refuse_argument(signature_, index, expected, describe(argument));
    }

    /// Most buffers pass this, which leaves pack_pointer() nothing to find.
    bool is_exact_match(const Parameter& parameter, const AnyBuffer& buffer) const {
        const auto& handle = Handles::inside(buffer);
        return parameter.kind == Wanted::Global && buffer.element_type() == parameter.component &&
               handle && handle->core.get() == &submission_.core() &&
               (Handles::bytes(buffer).begin & (parameter.alignment - 1)) == 0;
    }

    void check_own(std::size_t index, const BufferHandle& handle) const {
        if (handle.core.get() != &submission_.core()) {
            refuse_argument(signature_, index, "a buffer of this Runtime",
                            "one of another Runtime");
        }
    }

    void pack_pointer(std::size_t index, const Argument& argument) const {
        const Parameter& parameter = signature_.parameters[index];
        const auto [buffer, use] = buffer_in(argument);
        if (buffer == nullptr) {
            if (argument.kind() != Given::Null) {
                refuse(index, "a Buffer or nullptr", argument);
            }
            return;
        }
        if (!points_to(parameter, buffer->element_type())) {
            refuse(index, "a buffer of " + name_of(parameter.component), argument);
        }
        if (!Handles::inside(*buffer)) {
            return;
        }
        check_own(index, *Handles::inside(*buffer));
        const ByteRange bytes = Handles::bytes(*buffer);
        if ((bytes.begin & (parameter.alignment - 1)) != 0 && bytes.size() > 0) {
            refuse_argument(signature_, index,
                            fmt::format("a slice aligned to {} bytes", parameter.alignment),
                            fmt::format("a misaligned one that starts at byte {}", bytes.begin));
        }
        if (parameter.kind == Wanted::Constant && bytes.size() > limits_.constant_bytes) {
            refuse_argument(
                signature_, index,
                fmt::format("at most {} bytes of constant memory", limits_.constant_bytes),
                fmt::format("{} bytes", bytes.size()));
        }
        if (use != nullptr && (use->cut || use->reduction)) {
            refuse_argument(signature_, index, "a plain buffer",
                            "cut() or combine(), which are for split()");
        }
        if (use != nullptr && use->intent == Intent::Discard && !parameter.writes) {
            refuse_argument(signature_, index, "a buffer to read",
                            "discard(), which is for outputs");
        }
        submission_.touch(*buffer, use, mode_of(use, parameter.writes),
                          static_cast<std::uint16_t>(index));
    }

    [[gnu::noinline]] void pack_other(std::size_t index, const Argument& argument, Word* words) {
        const Parameter& parameter = signature_.parameters[index];
        switch (parameter.kind) {
        case Wanted::Global:
        case Wanted::Constant:
            pack_pointer(index, argument);
            break;
        case Wanted::Local:
            *words = local_bytes(index, argument);
            break;
        case Wanted::Image:
            pack_image(index, argument);
            break;
        case Wanted::Sampler:
            *words = pack_sampler(index, argument);
            break;
        default:
            if (argument.kind() != Given::Param) {
                refuse(index, values_accepted_by(parameter), argument);
            }
            pack_param_use(index, *static_cast<const AnyParam*>(argument.object()), words);
        }
    }

    std::size_t local_bytes(std::size_t index, const Argument& argument) {
        const Parameter& parameter = signature_.parameters[index];
        // OpenCL has no null `local` pointer, so that gets the least it can.
        if (argument.kind() == Given::Null) {
            return parameter.alignment;
        }
        if (argument.kind() != Given::Local || !points_to(parameter, argument.type())) {
            refuse(index, fmt::format("Local<{}>(count)", name_of(parameter.component)), argument);
        }
        const std::size_t count = *static_cast<const std::size_t*>(argument.object());
        const std::size_t left = limits_.local_bytes - local_bytes_;
        if (count > left / argument.type().size) {
            refuse(index, fmt::format("at most {} bytes of local memory", left), argument);
        }
        local_bytes_ += count * argument.type().size;
        return std::max<std::size_t>(count * argument.type().size, parameter.alignment);
    }

    void pack_image(std::size_t index, const Argument& argument) const {
        const auto* image = static_cast<const Image*>(argument.object());
        if (argument.kind() != Given::Image || !Handles::inside(Handles::memory(*image))) {
            refuse(index, "an Image from wrap_image()", argument);
        }
        const AnyBuffer& memory = Handles::memory(*image);
        const BufferHandle& handle = *Handles::inside(memory);
        check_own(index, handle);
        std::optional<DeviceIndex>& device = submission_.command().device;
        if (device && device != handle.image_device) {
            refuse_argument(signature_, index, "an image of the launch's device",
                            "one that stays on the first device of its context");
        }
        device = handle.image_device;
        submission_.touch(memory, Handles::bytes(memory),
                          mode_of(nullptr, signature_.parameters[index].writes),
                          static_cast<std::uint16_t>(index));
    }

    Word pack_sampler(std::size_t index, const Argument& argument) const {
        if (argument.kind() != Given::Sampler || argument.object() == nullptr) {
            refuse(index, "a cl_sampler", argument);
        }
        const cl::Sampler sampler(static_cast<cl_sampler>(const_cast<void*>(argument.object())),
                                  true);
        using Kept = std::pair<cl::Sampler, std::shared_ptr<void>>;
        launch_.keep = std::make_shared<Kept>(sampler, std::move(launch_.keep));
        return reinterpret_cast<std::uintptr_t>(sampler());
    }

    void pack_param_use(std::size_t index, const AnyParam& param, Word* words) const {
        const std::shared_ptr<ParamCell>& cell = Handles::cell(param);
        pack_param(*cell, signature_, index, words);
        if (Recording* recording = submission_.recording()) {
            const ParamSite site{recording->content.commands.size() - 1, kernel_.first_word[index],
                                 0, words_for(signature_.parameters[index])};
            recording->content.params.emplace_back(site, ParamUse{cell, &signature_, index});
        }
    }

    const Submission& submission_;
    Launch& launch_;
    const KernelState& kernel_;
    const Signature& signature_;
    const KernelHandle::Limits& limits_;
    std::size_t local_bytes_ = 0;
};

} // namespace

[[gnu::flatten]] void pack_arguments(const Submission& submission, Launch& launch,
                                     const KernelHandle& kernel, const KernelHandle::Limits& limits,
                                     std::span<const Argument> arguments) {
    launch.words.resize(kernel.state->word_count(), boost::container::default_init);
    Packer packer(submission, launch, kernel, limits);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        packer.pack(i, arguments[i]);
    }
}

void pack_param(ParamCell& cell, const Signature& kernel, std::size_t parameter, Word* words) {
    const std::scoped_lock lock(cell.mutex);
    if (!pack_value(kernel.parameters[parameter], cell.type, cell.value.data(), words)) {
        refuse_argument(kernel, parameter, values_accepted_by(kernel.parameters[parameter]),
                        "a Param that holds " + describe_value(cell.type, cell.value.data()));
    }
}

[[gnu::noinline]] void refuse_argument_count(const Signature& kernel, std::size_t given) {
    std::vector<std::string> names;
    for (const Parameter& parameter : kernel.parameters) {
        names.push_back(fmt::format("{} {}", parameter.type_name, parameter.name));
    }
    throw Error(fmt::format("kernel '{}': expected {} arguments ({}), given {}", kernel.name,
                            names.size(), fmt::join(names, ", "), given));
}

void refuse_argument(const Signature& kernel, std::size_t parameter, std::string_view expected,
                     std::string_view given) {
    const Parameter& refused = kernel.parameters[parameter];
    throw Error(fmt::format("kernel '{}', parameter '{}' ({}, argument {}): expected {}, given {}",
                            kernel.name, refused.name, refused.type_name, parameter, expected,
                            given));
}

std::string name_of(ElementType type) {
    constexpr std::array<std::string_view, 4> integers{"char", "short", "int", "long"};
    constexpr std::array<std::string_view, 4> floats{"", "half", "float", "double"};
    const auto rank = static_cast<std::size_t>(std::countr_zero(type.size));
    if (type.scalar == Scalar::Other || rank >= integers.size()) {
        return fmt::format("{}-byte struct", type.size);
    }
    return type.scalar == Scalar::Floating
               ? std::string(floats[rank])
               : fmt::format("{}{}", type.scalar == Scalar::Unsigned ? "u" : "", integers[rank]);
}

std::string describe(const Argument& argument) {
    switch (argument.kind()) {
    case Given::Value:
        return describe_value(argument.type(), argument.object());
    case Given::Param:
        return "a Param";
    case Given::Null:
        return "nullptr";
    case Given::Local:
        return fmt::format("Local<{}>({})", name_of(argument.type()),
                           *static_cast<const std::size_t*>(argument.object()));
    case Given::Image:
        return "an Image";
    case Given::Sampler:
        return argument.object() != nullptr ? "a sampler" : "a null sampler";
    default:
        return "a buffer of " + name_of(buffer_in(argument).first->element_type());
    }
}

} // namespace clmulti::detail
