// Finds the SVM addresses that a kernel is given as plain numbers, which must have been declared.
#include "strict_driver/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace strict {
namespace {

using TableWords = std::vector<std::uint64_t>;

TableWords words_in(std::span<const std::byte> value) {
    TableWords words(value.size() / sizeof(std::uint64_t));
    std::copy_n(value.begin(), std::span(words).size_bytes(),
                reinterpret_cast<std::byte*>(words.data()));
    return words;
}

/// The rows in a `cl_mem` that the library has uploaded. A batch has nothing else there. Packed
/// moves have data after theirs, which a second argument counts.
TableWords rows_in(const Memory& table, const Command& launch, const KernelState& kernel) {
    constexpr std::size_t move_row_bytes = 32;
    const std::size_t bytes = kernel.name == "move_rows"
                                  ? words_in(kernel.arguments.at(1).value).at(0) * move_row_bytes
                                  : table.last_upload_bytes;
    TableWords words(bytes / sizeof(std::uint64_t));
    if (!words.empty()) {
        REAL(clEnqueueReadBuffer)
        (launch.queue->real.get(), table.buffer, CL_TRUE, 0, std::span(words).size_bytes(),
         words.data(), 0, nullptr, nullptr);
    }
    return words;
}

/// A share of a split launch that starts past the first work-item gets pointers to before its own
/// memory. They may lie in another allocation, which it does not touch.
bool is_later_share(const TableWords& rows, const LaunchShape& shape) {
    // A row ends with three words for its offset and first group: see src/common/table.hpp.
    const std::size_t end = rows.empty() ? 0 : rows[0] >> 48U;
    return shape.global.size() == 3 && end > 3 && end <= rows.size() &&
           (rows[end - 3] | rows[end - 2] | rows[end - 1]) != 0;
}

} // namespace

void Machine::check_tables(const Command& launch, const KernelState& kernel,
                           const LaunchShape& shape) {
    for (const auto& [index, argument] : kernel.arguments) {
        const bool is_table = argument.memory && kernel.parameters[index].name.ends_with("table");
        const TableWords words =
            is_table ? rows_in(*argument.memory, launch, kernel) : words_in(argument.value);
        if (is_later_share(words, shape)) {
            continue;
        }
        for (const std::uint64_t word : words) {
            const auto memory = svm_at(word);
            if (memory && std::ranges::count(launch.accesses, memory, &Access::memory) == 0) {
                violation(fmt::format("{} reaches SVM that was not declared", launch.name));
            }
        }
    }
}

} // namespace strict
