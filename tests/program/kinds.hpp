// The kinds of kernel that must batch. Each is `k(out, in, ...)`, writes one word of `out` for each
// work-item, and reads `in` only at positions of `out`.
#pragma once

#include <clmulti/device_info.hpp>
#include <clmulti/range.hpp>

#include <array>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace clmulti::detail::test {

/// The parameters after `out` and `in`.
enum class Rest : std::uint8_t { Number, LocalPointer, ConstantPointer, StructAndVector };

struct Mixed {
    std::int8_t small;
    std::int64_t large;
    float real;
    std::int32_t padding;
};

inline Mixed mixed_for(std::uint32_t n) { return {-3, std::int64_t{n} << 35, 2.5F, 0}; }
inline std::array<std::uint32_t, 4> vector_for(std::uint32_t n) { return {n, 1, 2, 7 * n}; }

struct Kind {
    std::string name;
    std::string source;
    std::vector<Range> ranges;
    Rest rest = Rest::Number;
    bool needs_opencl_2 = false;

    std::string flags(const DeviceInfo& device) const {
        const char* standard =
            device.version.starts_with("OpenCL 2") ? "-cl-std=CL2.0" : "-cl-std=CL3.0";
        return needs_opencl_2 ? standard : "";
    }

    friend std::ostream& operator<<(std::ostream& out, const Kind& kind) {
        return out << kind.name;
    }
};

/// No range of a kind has more work-items.
inline constexpr std::size_t kind_words = 1024;

const std::vector<Kind>& kinds();

} // namespace clmulti::detail::test
