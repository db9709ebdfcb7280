// The checking mode: each launch runs alone on guarded copies of its buffers.
#include "api/launch.hpp"
#include "core/transfers.hpp"

#include <fmt/format.h>

#include <numeric>

namespace clmulti::detail {
namespace {

/// Writes further than this from a buffer go unnoticed.
constexpr std::size_t guard_bytes = 64 * kib;

/// The bytes of one buffer that a launch is given, between two guards.
struct Shadow {
    /// Null for an empty argument, which gets guards of its own with nothing between them.
    BufferHandle* original;
    ByteRange covered;
    std::vector<std::size_t> parameters{};
    /// In the original's offsets.
    ByteSet writable{};
    HeldBytes copy{};
    std::vector<std::byte> before{};

    /// Keeps every byte's alignment.
    std::size_t lead() const {
        return guard_bytes + (original != nullptr ? covered.begin % storage_alignment : 0);
    }
    bool is_of(const BufferState* buffer) const {
        return original != nullptr && original->state == buffer;
    }
    HeldBytes copy_of(ByteRange bytes) const {
        const std::size_t begin = bytes.begin - covered.begin + lead();
        return {copy.buffer, {begin, begin + bytes.size()}};
    }
    std::vector<std::byte> contents() const {
        std::vector<std::byte> bytes(copy.range.size());
        submit_read(copy, bytes.data()).wait();
        return bytes;
    }
};

std::vector<Shadow> shadows_for(const LaunchRequest& request) {
    std::vector<Shadow> shadows;
    for (std::size_t i = 0; i < request.arguments.size(); ++i) {
        const AnyBuffer* buffer = buffer_in(request.arguments[i]).first;
        if (buffer == nullptr) {
            continue;
        }
        const Bytes bytes = Handles::bytes(*buffer);
        if (buffer->empty()) {
            shadows.push_back({nullptr, bytes.range, {i}});
            continue;
        }
        auto shadow = std::ranges::find_if(
            shadows, [&](const Shadow& each) { return each.is_of(bytes.buffer->state); });
        if (shadow == shadows.end()) {
            shadow = shadows.insert(shadow, {bytes.buffer, bytes.range});
        }
        shadow->covered = shadow->covered.hull(bytes.range);
        shadow->parameters.push_back(i);
    }
    return shadows;
}

void fill_shadow(Shadow& shadow, const LaunchRequest& request, std::span<const Access> accesses) {
    // No value that a kernel is likely to write, and as a float or double so small that any sum
    // changes it.
    constexpr std::array pattern{std::byte{0xa5}, std::byte{0xc3}, std::byte{0x96},
                                 std::byte{0x27}};
    const std::size_t size =
        round_up(shadow.lead() + shadow.covered.size() + guard_bytes, pattern.size());
    shadow.copy = new_bytes(request.kernel.program.core, size);
    submit_fill(shadow.copy, pattern, request.device);
    // Bytes that the launch is not known to touch keep the pattern, so that any write there shows.
    for (const Access& access : accesses) {
        if (!shadow.is_of(access.buffer) || access.parameter == no_parameter) {
            continue;
        }
        for_each_row({access.range, access.stripes}, [&](ByteRange row) {
            if (access.mode != Mode::Overwrite) {
                submit_copy({shadow.original, row}, shadow.copy_of(row), request.device);
            }
            if (access.mode != Mode::Read) {
                shadow.writable.add(interval_of(row));
            }
        });
    }
    shadow.before = shadow.contents();
}

[[noreturn]] void report(const Shadow& shadow, const LaunchRequest& request, std::ptrdiff_t byte) {
    const auto distance_to = [&](std::size_t parameter) {
        const ByteRange bytes =
            Handles::bytes(*buffer_in(request.arguments[parameter]).first).range;
        return std::max({static_cast<std::ptrdiff_t>(bytes.begin) - byte,
                         byte + 1 - static_cast<std::ptrdiff_t>(bytes.end), std::ptrdiff_t{0}});
    };
    const std::size_t nearest = *std::ranges::min_element(shadow.parameters, {}, distance_to);
    const auto [buffer, use] = buffer_in(request.arguments[nearest]);
    const Parameter& parameter = request.kernel.signature().parameters[nearest];
    const auto size = static_cast<std::ptrdiff_t>(buffer->element_type().size);
    const std::ptrdiff_t offset =
        byte - static_cast<std::ptrdiff_t>(Handles::bytes(*buffer).range.begin);
    const std::ptrdiff_t element = (offset - (offset < 0 ? size - 1 : 0)) / size;

    std::string fault = "which clmulti did not foresee from its source. Please report this; "
                        "only() overrides what the source shows";
    if (distance_to(nearest) > 0) {
        fault = fmt::format("outside its {} elements", buffer->size());
    } else if (parameter.writes && mode_of(use, true) == Mode::Read) {
        fault = "although it was passed with in()";
    } else if (!parameter.writes) {
        fault = "although its source shows no write through it";
    } else if (parts_named_by(use)) {
        fault = "outside the ranges given to only()";
    }
    throw Error(fmt::format("check: kernel '{}' wrote element {} of parameter '{}', {}",
                            request.kernel.signature().name, element, parameter.name, fault));
}

void inspect(const Shadow& shadow, const LaunchRequest& request) {
    const std::vector<std::byte> after = shadow.contents();
    ByteSet forbidden(Interval(0, after.size()));
    for (const Interval& part : shadow.writable) {
        forbidden.subtract(interval_of(shadow.copy_of(range_of(part)).range));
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

Receipt launch_checked(const LaunchRequest& request) {
    Core& core = request.kernel.core;
    if (Recording::of(core.engine()) != nullptr) {
        return submit_launch(request);
    }
    const std::vector<Access> accesses = accesses_of(request);
    std::vector<Shadow> shadows = shadows_for(request);
    std::vector<HeldBytes> copies;
    std::vector<AnyUse> uses(request.arguments.size());
    std::vector<Argument> arguments(request.arguments.begin(), request.arguments.end());
    for (Shadow& shadow : shadows) {
        fill_shadow(shadow, request, accesses);
        copies.push_back(shadow.copy);
        for (const std::size_t parameter : shadow.parameters) {
            const AnyBuffer& buffer = *buffer_in(request.arguments[parameter]).first;
            ByteRange bytes = Handles::bytes(buffer).range;
            if (buffer.empty()) {
                // An empty view would have no address, so this one reaches into the guard.
                bytes.end +=
                    std::lcm(buffer.element_type().size,
                             std::max(request.kernel.signature().parameters[parameter].size, 1U));
            }
            uses[parameter].buffer = Handles::view(shadow.copy_of(bytes), buffer.element_type());
            uses[parameter].only = std::vector<Elements>{{0, uses[parameter].buffer.size()}};
            arguments[parameter] = uses[parameter];
        }
    }
    submit_launch({request.kernel, request.range, arguments, request.device, {}, copies}).wait();
    for (const Shadow& shadow : shadows) {
        inspect(shadow, request);
    }
    Receipt done = submit_together(core, [&] {
        for (const Shadow& shadow : shadows) {
            for (const Interval& part : shadow.writable) {
                submit_copy(shadow.copy_of(range_of(part)), {shadow.original, range_of(part)});
            }
        }
    });
    done.wait();
    return done;
}

} // namespace clmulti::detail
