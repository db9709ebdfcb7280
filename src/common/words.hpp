// Counts and lists, in words.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <string>
#include <vector>

namespace clmulti::detail {

/// Longer lists of kernels and of indices end with a count. Those of arguments are always whole.
inline constexpr std::size_t most_items_shown = 3;

using Phrases = std::vector<std::string>;

inline std::string counted(std::uint64_t count, std::string_view one, std::string_view several) {
    return fmt::format("{} {}", count, count == 1 ? one : several);
}

inline std::string launches_in_words(std::uint64_t count) {
    return counted(count, "launch", "launches");
}

/// "a, b and c".
inline std::string listed(const Phrases& items) {
    return items.size() < 2
               ? fmt::format("{}", fmt::join(items, ""))
               : fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "),
                             items.back());
}

inline Phrases shortened(Phrases items, std::string_view others) {
    if (items.size() > most_items_shown + 1) {
        items[most_items_shown] = fmt::format("{} {}", items.size() - most_items_shown, others);
        items.resize(most_items_shown + 1);
    }
    return items;
}

inline Phrases in_quotes(Phrases names) {
    for (std::string& name : names) {
        name = fmt::format("'{}'", name);
    }
    return names;
}

inline std::string kernel_list(const Phrases& names) {
    return listed(shortened(in_quotes(names), "other kernels"));
}

/// Launches that were neither `batched` nor `fused` went alone.
inline std::string totals_in_words(std::uint64_t launches, std::uint64_t driver_launches,
                                   std::uint64_t batched, std::uint64_t fused) {
    return fmt::format("{} went to the driver as {}: {} batched, {} fused, {} alone.",
                       launches_in_words(launches), driver_launches, batched, fused,
                       launches - batched - fused);
}

} // namespace clmulti::detail
