// The checking mode: each launch runs alone on guarded copies of its buffers.
#include "api/buffer.hpp"
#include "api/launch.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

/// Writes further than this from a buffer go unnoticed.
constexpr std::size_t guard_bytes = 64 * kib;
constexpr ElementType bytes_type = element_type_of<std::byte>();

/// The bytes of one buffer that a launch is given, between two guards.
struct Shadow {
    std::shared_ptr<BufferHandle> original;
    ByteRange covered;
    std::vector<std::size_t> parameters{};
    /// In the original's offsets.
    ByteSet writable{};
    AnyBuffer copy{};
    std::vector<std::byte> before{};

    /// Keeps every byte's alignment.
    std::size_t lead() const { return guard_bytes + covered.begin % storage_alignment; }
    AnyBuffer copy_of(ByteRange bytes, ElementType type = bytes_type) const {
        const std::size_t begin = bytes.begin - covered.begin + lead();
        return Handles::view(Handles::inside(copy), {begin, begin + bytes.size()}, type);
    }
};

/// Also checks the arguments, as any launch would.
std::vector<Access> accesses_of(Core& core, const LaunchRequest& request) {
    Recording recording(core.engine());
    submit_launch(core, request);
    if (recording.content.commands.empty()) {
        return {};
    }
    const auto accesses = recording.content.commands.front().access_span();
    return {accesses.begin(), accesses.end()};
}

std::vector<Shadow> shadows_for(const LaunchRequest& request, std::span<const Access> accesses) {
    std::vector<Shadow> shadows;
    for (const Access& access : accesses) {
        const AnyBuffer* buffer = access.parameter == no_parameter
                                      ? nullptr
                                      : buffer_in(request.arguments[access.parameter]).first;
        if (buffer == nullptr) {
            continue;
        }
        auto shadow = std::ranges::find(shadows, Handles::inside(*buffer), &Shadow::original);
        if (shadow == shadows.end()) {
            shadow = shadows.insert(shadow, {Handles::inside(*buffer), Handles::bytes(*buffer)});
        }
        shadow->covered = shadow->covered.hull(Handles::bytes(*buffer));
        if (shadow->parameters.empty() || shadow->parameters.back() != access.parameter) {
            shadow->parameters.push_back(access.parameter);
        }
        if (access.mode != Mode::Read) {
            shadow->writable.add(interval_of(access.range));
        }
    }
    return shadows;
}

std::vector<std::byte> contents_of(const AnyBuffer& buffer) {
    std::vector<std::byte> bytes(buffer.size_bytes());
    Handles::read(buffer, bytes);
    return bytes;
}

void fill_shadow(const std::shared_ptr<Core>& core, Shadow& shadow, const LaunchRequest& request,
                 std::span<const Access> accesses) {
    // No value that a kernel is likely to write, and as a float or double so small that any sum
    // changes it.
    constexpr std::array pattern{std::byte{0xa5}, std::byte{0xc3}, std::byte{0x96},
                                 std::byte{0x27}};
    const std::size_t size =
        round_up(shadow.lead() + shadow.covered.size() + guard_bytes, pattern.size());
    shadow.copy = new_buffer(core, bytes_type, size);
    fill_buffer(shadow.copy, pattern, request.device);
    // Bytes that the launch has not declared keep the pattern, so that any write there shows.
    for (const Access& access : accesses) {
        if (access.buffer == shadow.original->state.get() && access.mode != Mode::Overwrite) {
            copy_buffer(*core, Handles::view(shadow.original, access.range, bytes_type),
                        shadow.copy_of(access.range), request.device);
        }
    }
    shadow.before = contents_of(shadow.copy);
}

[[noreturn]] void report(const Shadow& shadow, const LaunchRequest& request, std::ptrdiff_t byte) {
    const auto distance_to = [&](std::size_t parameter) {
        const ByteRange bytes = Handles::bytes(*buffer_in(request.arguments[parameter]).first);
        return std::max({static_cast<std::ptrdiff_t>(bytes.begin) - byte,
                         byte + 1 - static_cast<std::ptrdiff_t>(bytes.end), std::ptrdiff_t{0}});
    };
    const std::size_t nearest = *std::ranges::min_element(shadow.parameters, {}, distance_to);
    const auto [buffer, use] = buffer_in(request.arguments[nearest]);
    const Parameter& parameter = request.kernel.parameters()[nearest];
    const auto size = static_cast<std::ptrdiff_t>(buffer->element_type().size);
    const std::ptrdiff_t offset = byte - static_cast<std::ptrdiff_t>(Handles::bytes(*buffer).begin);
    const std::ptrdiff_t element = (offset - (offset < 0 ? size - 1 : 0)) / size;

    std::string fault = "outside the ranges given to only()";
    if (distance_to(nearest) > 0) {
        fault = fmt::format("outside its {} elements", buffer->size());
    } else if (mode_of(use, parameter.writes) == Mode::Read) {
        fault = parameter.writes ? "although it was passed with in()" : "although it is const";
    }
    throw Error(fmt::format("check: kernel '{}' wrote element {} of parameter '{}', {}",
                            request.kernel.name(), element, parameter.name, fault));
}

void inspect(const Shadow& shadow, const LaunchRequest& request) {
    const std::vector<std::byte> after = contents_of(shadow.copy);
    ByteSet forbidden(Interval(0, after.size()));
    for (const Interval& part : shadow.writable) {
        forbidden.subtract(interval_of(Handles::bytes(shadow.copy_of(range_of(part)))));
    }
    for (const Interval& part : forbidden) {
        const std::byte* changed =
            std::mismatch(after.data() + part.lower(), after.data() + part.upper(),
                          shadow.before.data() + part.lower())
                .first;
        if (changed != after.data() + part.upper()) {
            report(shadow, request,
                   changed - after.data() + static_cast<std::ptrdiff_t>(shadow.covered.begin) -
                       static_cast<std::ptrdiff_t>(shadow.lead()));
        }
    }
}

} // namespace

Event launch_checked(const std::shared_ptr<Core>& core, const LaunchRequest& request) {
    if (Recording::of(core->engine()) != nullptr) {
        return submit_launch(*core, request);
    }
    const std::vector<Access> accesses = accesses_of(*core, request);
    std::vector<Shadow> shadows = shadows_for(request, accesses);
    std::vector<AnyBuffer> copies;
    std::vector<AnyUse> uses(request.arguments.size());
    std::vector<Argument> arguments(request.arguments.begin(), request.arguments.end());
    for (Shadow& shadow : shadows) {
        fill_shadow(core, shadow, request, accesses);
        copies.push_back(shadow.copy);
        for (const std::size_t parameter : shadow.parameters) {
            const AnyBuffer& buffer = *buffer_in(request.arguments[parameter]).first;
            uses[parameter].buffer = shadow.copy_of(Handles::bytes(buffer), buffer.element_type());
            arguments[parameter] = uses[parameter];
        }
    }
    submit_launch(*core, {request.kernel, request.range, arguments, request.device, {}, copies})
        .wait();
    for (const Shadow& shadow : shadows) {
        inspect(shadow, request);
    }
    Event done = submit_together(*core, [&] {
        for (const Shadow& shadow : shadows) {
            for (const Interval& part : shadow.writable) {
                copy_buffer(*core, shadow.copy_of(range_of(part)),
                            Handles::view(shadow.original, range_of(part), bytes_type));
            }
        }
    });
    done.wait();
    return done;
}

} // namespace clmulti::detail
