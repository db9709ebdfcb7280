#include "compose/reduction.hpp"

#include "api/launch.hpp"
#include "reduce.cl.hpp"

#include <boost/mp11/algorithm.hpp>
#include <fmt/format.h>

#include <limits>

namespace clmulti::detail {

std::vector<std::byte> identity_of(Reduction reduction, ElementType type) {
    using Numbers =
        boost::mp11::mp_list<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                             std::uint32_t, std::int64_t, std::uint64_t, float, double>;
    std::vector<std::byte> identity;
    boost::mp11::mp_for_each<Numbers>([&]<class T>(T zero) {
        using Bounds = std::numeric_limits<T>;
        const T greatest = Bounds::has_infinity ? Bounds::infinity() : Bounds::max();
        const T least = Bounds::has_infinity ? T(zero - greatest) : Bounds::min();
        const T value = reduction == Reduction::Sum   ? zero
                        : reduction == Reduction::Min ? greatest
                                                      : least;
        if (type == element_type_of<T>()) {
            std::ranges::copy(std::as_bytes(std::span(&value, 1)), std::back_inserter(identity));
        }
    });
    if (identity.empty()) {
        throw Error("a reduction needs integers, floats or doubles, given a " + name_of(type));
    }
    return identity;
}

void reduce_into(Core& core, const AnyBuffer& total, const AnyBuffer& part, Reduction reduction,
                 DeviceIndex device) {
    const ElementType type = total.element_type();
    const std::string function =
        reduction == Reduction::Sum
            ? "SUM"
            : fmt::format("{}{}", type.scalar == Scalar::Floating ? "f" : "",
                          reduction == Reduction::Min ? "min" : "max");
    const std::string flags = fmt::format("-DT={} -DREDUCE={}", name_of(type), function);
    const auto kernel = core.library_kernel(kernels::reduce, flags, "clmulti_reduce");
    // In stretches of which two fit with room to spare.
    const std::size_t most = std::max<std::size_t>(core.bytes_that_always_fit / 4 / type.size, 1);
    for (std::size_t first = 0; first < total.size(); first += most) {
        const Elements stretch{first, std::min(most, total.size() - first)};
        const AnyBuffer into = Handles::slice(total, stretch);
        const AnyBuffer from = Handles::slice(part, stretch);
        submit_launch({*kernel, stretch.count, arguments_of(into, from), device});
    }
}

} // namespace clmulti::detail
