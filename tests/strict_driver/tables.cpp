// Finds the SVM addresses that a kernel is given as plain numbers, which must have been declared.
#include "strict_driver/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace strict {

void Machine::check_tables(const Command& launch, const KernelState& kernel, std::size_t /*rows*/) {
    for (const auto& [index, argument] : kernel.arguments) {
        std::vector<std::uintptr_t> words(argument.value.size() / sizeof(std::uintptr_t));
        if (argument.memory || words.empty()) {
            continue;
        }
        std::memcpy(words.data(), argument.value.data(), words.size() * sizeof(std::uintptr_t));
        for (const std::uintptr_t word : words) {
            const auto memory = svm_at(word);
            if (memory && std::ranges::count(launch.accesses, memory, &Access::memory) == 0) {
                violation(fmt::format("{} reaches SVM that was not declared", launch.name));
            }
        }
    }
}

} // namespace strict
