#include "compose/reduction.hpp"

#include "api/launch.hpp"
#include "reduce.cl.hpp"

#include <fmt/format.h>

#include <limits>

namespace clmulti::detail {
namespace {

template <class T> std::vector<std::byte> identity_as(Reduction reduction) {
    using Bounds = std::numeric_limits<T>;
    T value{};
    if constexpr (Bounds::has_infinity) {
        value = reduction == Reduction::Min ? Bounds::infinity() : -Bounds::infinity();
    } else {
        value = reduction == Reduction::Min ? Bounds::max() : Bounds::min();
    }
    value = reduction == Reduction::Sum ? T{} : value;
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return {bytes.begin(), bytes.end()};
}

template <class... Types>
std::vector<std::byte> identity_among(Reduction reduction, ElementType type) {
    std::vector<std::byte> identity;
    ((identity = type == element_type_of<Types>() ? identity_as<Types>(reduction) : identity), ...);
    return identity;
}

} // namespace

std::vector<std::byte> identity_of(Reduction reduction, ElementType type) {
    std::vector<std::byte> identity =
        identity_among<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                       std::uint32_t, std::int64_t, std::uint64_t, float, double>(reduction, type);
    if (identity.empty()) {
        throw Error("a reduction needs integers, floats or doubles, given a " + name_of(type));
    }
    return identity;
}

void reduce_into(RuntimeHandle& runtime, const AnyBuffer& total, const AnyBuffer& part,
                 Reduction reduction, DeviceIndex device) {
    const ElementType type = total.element_type();
    const std::string function =
        reduction == Reduction::Sum
            ? "SUM"
            : fmt::format("{}{}", type.scalar == Scalar::Floating ? "f" : "",
                          reduction == Reduction::Min ? "min" : "max");
    const std::string flags = fmt::format("-DT={} -DREDUCE={}", name_of(type), function);
    std::unique_lock lock(runtime.reductions_mutex);
    std::shared_ptr<KernelHandle>& kernel = runtime.reductions[flags];
    if (!kernel) {
        kernel = std::make_shared<ProgramHandle>(runtime.core,
                                                 Source{std::string(kernels::reduce), flags})
                     ->kernel("clmulti_reduce");
        kernel->state->is_users = false;
    }
    lock.unlock();
    submit_launch({*kernel, total.size(), arguments_of(total, part), device});
}

} // namespace clmulti::detail
