#include "schedule/merge/word_moves.hpp"

namespace clmulti::detail {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint32_t);
constexpr std::size_t pattern_bytes = 2 * word_bytes;
/// Above this, the driver's own command takes less time than its launch does.
constexpr std::size_t most_bytes_as_launch = 1 * mib;
/// One size for all, as some drivers compile a kernel again for each.
constexpr std::size_t word_group_size = 64;
constexpr float word_effort = 12;

/// The bytes that a fill or a write repeats, or none if it must run as a copy.
std::span<const std::byte> period_of(const Command& command) {
    if (const auto* fill = std::get_if<Fill>(&command.action)) {
        return {fill->pattern.place.address(), fill->pattern_bytes};
    }
    // Only a copy of the program's memory is certain to be final while the write is planned.
    if (const auto* write = std::get_if<Write>(&command.action);
        write != nullptr && write->from.keep) {
        return {write->from.place.address(), command.accesses.front().range.size()};
    }
    return {};
}

} // namespace

bool moves_few_words(const Command& command) {
    const std::span<const std::byte> period = period_of(command);
    return (period.empty() ? std::holds_alternative<Copy>(command.action)
                           : pattern_bytes % period.size() == 0) &&
           std::ranges::all_of(command.access_span(), [](const Access& access) {
               return (access.range.begin | access.range.end) % word_bytes == 0 &&
                      access.range.size() <= most_bytes_as_launch;
           });
}

Command as_launch(const Command& command, const WordMovers& kernels) {
    const std::size_t count = command.accesses.back().range.size() / word_bytes;
    Command result{command.device, Launch{}, command.accesses};
    Launch& launch = std::get<Launch>(result.action);
    launch.range = Range(count).local(word_group_size).round_up();
    launch.effort = word_effort;
    for (Access& access : result.accesses) {
        access.base = access.range.begin;
        access.parameter = access.mode == Mode::Read ? 1 : 0;
    }
    // A value lies in the first bytes of its word.
    const auto word_of = [](std::span<const std::byte> period, std::size_t first) {
        Word word = 0;
        for (std::size_t i = 0; i < word_bytes; ++i) {
            std::as_writable_bytes(std::span(&word, 1))[i] = period[(first + i) % period.size()];
        }
        return word;
    };
    const auto narrow_count = static_cast<std::uint32_t>(count);
    const Word count_word = word_of(std::as_bytes(std::span(&narrow_count, 1)), 0);
    if (const std::span<const std::byte> period = period_of(command); period.empty()) {
        launch.kernel = kernels.copy.get();
        launch.words = {0, 0, count_word};
    } else {
        launch.kernel = kernels.fill.get();
        launch.words = {0, word_of(period, 0), word_of(period, word_bytes), count_word};
    }
    return result;
}

} // namespace clmulti::detail
