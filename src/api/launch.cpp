#include "api/launch.hpp"

#include "api/values.hpp"
#include "program/parse/vocabulary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace clmulti {
namespace detail {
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

/// "a buffer of float", "the integer 3".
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

/// Checks and packs any argument. Most are simple enough not to need it; see pack_arguments().
class Packer {
public:
    Packer(LaunchSubmission& launch, const KernelHandle& kernel, std::optional<DeviceIndex> device)
        : launch_(launch), signature_(kernel.signature()), limits_(kernel.limits_on(device)) {}

    [[gnu::noinline]] void pack(std::size_t index, const Argument& argument, Word* words) {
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
            if (argument.kind() != Given::Sampler || argument.object() == nullptr) {
                refuse(index, "a cl_sampler", argument);
            }
            launch_.pass_sampler(index,
                                 static_cast<cl_sampler>(const_cast<void*>(argument.object())));
            break;
        default:
            if (argument.kind() != Given::Param) {
                refuse(index, values_accepted_by(parameter), argument);
            }
            const auto& cell = Handles::cell(*static_cast<const AnyParam*>(argument.object()));
            pack_param(*cell, signature_, index, words);
            launch_.vary(index, cell);
        }
    }

private:
    [[noreturn]] void refuse(std::size_t index, std::string_view expected,
                             const Argument& argument) const {
        refuse_argument(signature_, index, expected, describe(argument));
    }

    void check_own(std::size_t index, const BufferHandle* handle) const {
        if (handle != nullptr && handle->core.get() != &launch_.core()) {
            refuse_argument(signature_, index, "a buffer of this Runtime",
                            "one of another Runtime");
        }
    }

    /// A kernel that reaches the last element would go past the end of a part of one.
    void check_whole_elements(std::size_t index, std::size_t bytes) const {
        const std::size_t size = signature_.parameters[index].size;
        if (size != 0 && bytes % size != 0) {
            refuse_argument(signature_, index,
                            fmt::format("a whole number of elements of {} bytes", size),
                            fmt::format("{} bytes", bytes));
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
            refuse_argument(signature_, index, "a buffer of " + name_of(parameter.component),
                            describe(argument) + "; as<T>() passes its bytes as another type");
        }
        const auto [handle, bytes] = Handles::bytes(*buffer);
        check_own(index, handle);
        if ((bytes.begin & (parameter.alignment - 1)) != 0 && bytes.size() > 0) {
            refuse_argument(signature_, index,
                            fmt::format("a slice aligned to {} bytes", parameter.alignment),
                            fmt::format("a misaligned one that starts at byte {}", bytes.begin));
        }
        check_whole_elements(index, bytes.size());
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
        if (use != nullptr && use->intent == Intent::Discard && parameter.reads &&
            !parameter.writes) {
            refuse_argument(signature_, index, "a buffer to read",
                            "discard(), which is for outputs");
        }
        launch_.pass(index, {handle, bytes}, mode_of(use, parameter.writes));
        if (std::optional<Parts> parts = parts_named_by(use)) {
            launch_.limit(index, std::move(*parts));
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
        check_whole_elements(index, count * argument.type().size);
        local_bytes_ += count * argument.type().size;
        return std::max<std::size_t>(count * argument.type().size, parameter.alignment);
    }

    void pack_image(std::size_t index, const Argument& argument) const {
        const auto* image = static_cast<const Image*>(argument.object());
        if (argument.kind() != Given::Image || !Handles::inside(*image)) {
            refuse(index, "an Image from wrap_image()", argument);
        }
        check_own(index, Handles::inside(*image).get());
        launch_.pass_image(index, *Handles::inside(*image));
    }

    LaunchSubmission& launch_;
    const Signature& signature_;
    const KernelHandle::Limits& limits_;
    std::size_t local_bytes_ = 0;
};

/// Whether the buffer is so like what the parameter points to that a Packer would find nothing.
bool is_exact_match(const Parameter& parameter, const AnyBuffer& buffer, const Core& core) {
    const auto [handle, bytes] = Handles::bytes(buffer);
    return parameter.kind == Wanted::Global && buffer.element_type() == parameter.component &&
           handle != nullptr && handle->core.get() == &core &&
           (bytes.begin & (parameter.alignment - 1)) == 0 &&
           (parameter.size == parameter.component.size || bytes.size() % parameter.size == 0);
}

void pack_arguments(LaunchSubmission& launch, const LaunchRequest& request) {
    std::optional<Packer> packer;
    const Parameter* parameter = request.kernel.signature().parameters.data();
    const Core& core = launch.core();
    Word* words = launch.words(0);
    std::size_t index = 0;
    for (const Argument& argument : request.arguments) {
        *words = 0;
        const auto* buffer = static_cast<const AnyBuffer*>(argument.object());
        if (argument.kind() == Given::Buffer && is_exact_match(*parameter, *buffer, core)) {
            launch.pass(index, Handles::bytes(*buffer), mode_of(nullptr, parameter->writes));
            ++words;
        } else if (argument.kind() == Given::Value && parameter->kind == Wanted::Value &&
                   pack_value(*parameter, argument.type(), argument.object(), words)) {
            words += (parameter->size + sizeof(Word) - 1) / sizeof(Word);
        } else {
            (packer ? *packer : packer.emplace(launch, request.kernel, request.device))
                .pack(index, argument, words);
            words = launch.words(index + 1);
        }
        ++parameter;
        ++index;
    }
}

[[noreturn, gnu::noinline]] void refuse_argument_count(const Signature& kernel, std::size_t given) {
    std::vector<std::string> names;
    names.reserve(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters) {
        names.push_back(fmt::format("{} {}", parameter.type_name, parameter.name));
    }
    throw Error(fmt::format("kernel '{}': expected {} arguments ({}), given {}", kernel.name,
                            names.size(), fmt::join(names, ", "), given));
}

} // namespace

const KernelHandle& own_kernel(const Core& core, const Kernel& kernel, std::size_t arguments) {
    const KernelHandle& handle = Handles::kernel(kernel);
    if (&handle.core != &core) {
        refuse_launch(handle, "a kernel built by this Runtime", "one of another Runtime");
    }
    if (arguments != handle.signature().parameters.size()) {
        refuse_argument_count(handle.signature(), arguments);
    }
    return handle;
}

Receipt submit_launch(const LaunchRequest& request) {
    LaunchSubmission launch(request.kernel, request.range, request.device, request.share);
    pack_arguments(launch, request);
    for (const HeldBytes& bytes : request.also_writes) {
        launch.touch(bytes, Mode::ReadWrite);
    }
    return launch.commit();
}

std::vector<Access> accesses_of(const LaunchRequest& request) {
    const Recording unused(request.kernel.core.engine());
    LaunchSubmission launch(request.kernel, request.range, request.device, request.share);
    pack_arguments(launch, request);
    if (launch.is_empty()) {
        return {};
    }
    launch.narrow();
    return {launch.command().accesses.begin(), launch.command().accesses.end()};
}

void pack_param(ParamCell& cell, const Signature& kernel, std::size_t parameter, Word* words) {
    const std::scoped_lock lock(cell.mutex);
    if (!pack_value(kernel.parameters[parameter], cell.type, cell.value.data(), words)) {
        refuse_argument(kernel, parameter, values_accepted_by(kernel.parameters[parameter]),
                        "a Param that holds " + describe_value(cell.type, cell.value.data()));
    }
}

std::string name_of(ElementType type) {
    const auto* found = std::ranges::find(scalar_types, type, &NamedScalar::type);
    return found != scalar_types.end() ? std::string(found->name)
                                       : fmt::format("{}-byte struct", type.size);
}

} // namespace detail

// Inlining all of the usual path matters: tiny launches are bound by it.
[[gnu::flatten]] Event Launcher::launch_with(const Kernel& kernel, const Range& range,
                                             std::span<const Argument> arguments) const {
    using namespace detail;
    const Core& core = Handles::core(*this);
    const LaunchRequest request{own_kernel(core, kernel, arguments.size()), range, arguments,
                                Handles::device(*this)};
    if (core.checking) {
        return Handles::event(launch_checked({request.kernel, range, arguments, request.device}));
    }
    return Handles::event(submit_launch(request));
}

} // namespace clmulti
