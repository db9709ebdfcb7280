// What the --arg flags give to each parameter of the user's kernel.
#pragma once

#include <clmulti/kernel.hpp>

#include "probe/settings.hpp"

namespace clmulti::probe {

struct PlannedArgument {
    Parameter parameter;
    /// The value, or one element of the buffer.
    std::vector<std::byte> bytes;
    /// Elements of a buffer or of local memory.
    std::size_t count = 0;
    std::string description;
};

/// Throws UsageError, naming the parameter, where the flags do not fit the kernel.
std::vector<PlannedArgument> plan_arguments(std::span<const Parameter> parameters,
                                            const UserKernelSettings& settings);

/// Calls `use` with a zero of the host type for `type`, which is std::byte where there is none.
template <class Use> auto with_host_type(ElementType type, const Use& use) {
    const auto by_size = [&](auto one, auto two, auto four, auto eight) {
        if (type.size <= 2) {
            return type.size == 1 ? use(one) : use(two);
        }
        return type.size == 4 ? use(four) : use(eight);
    };
    switch (type.scalar) {
    case Scalar::Signed:
        return by_size(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{});
    case Scalar::Unsigned:
        return by_size(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{});
    case Scalar::Floating:
        return by_size(std::byte{}, std::byte{}, float{}, double{});
    default:
        return use(std::byte{});
    }
}

} // namespace clmulti::probe
