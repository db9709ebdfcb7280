#include "launch/description.hpp"

#include <cstring>

namespace clmulti::bench {

std::size_t Description::add_zeros(std::size_t count, Holds type) {
    buffers.push_back({initial.size(), count});
    holds.push_back(type);
    initial.resize(initial.size() + count);
    return buffers.size() - 1;
}

std::size_t Description::add_buffer(std::span<const float> values) {
    const std::size_t buffer = add_zeros(values.size());
    std::memcpy(&initial[buffers[buffer].first], values.data(), values.size_bytes());
    return buffer;
}

std::size_t Description::add_buffer(std::span<const std::uint32_t> values, Holds type) {
    const std::size_t buffer = add_zeros(values.size(), type);
    std::memcpy(&initial[buffers[buffer].first], values.data(), values.size_bytes());
    return buffer;
}

void Description::launch(std::string_view kernel, const Range& range, std::vector<Operand> operands,
                         std::size_t lane) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(kernels, kernel) - kernels.begin());
    if (index == kernels.size()) {
        kernels.emplace_back(kernel);
    }
    launches.push_back({index, range, std::move(operands), lane});
}

void Description::read_back(Cell asked, std::function<bool(float)> is_done,
                            std::optional<Cell> cleared) {
    const Elements last = phases.empty() ? Elements{} : phases.back().launches;
    const std::size_t first = last.first + last.count;
    phases.push_back({{first, launches.size() - first}, cleared, asked, std::move(is_done)});
}

} // namespace clmulti::bench
