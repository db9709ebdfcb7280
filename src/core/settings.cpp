#include "core/settings.hpp"

#include <clmulti/error.hpp>

#include "common/arithmetic.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <map>

namespace clmulti::detail {
namespace {

constexpr std::size_t most_queues = 256;
constexpr std::size_t least_memory_limit = 4 * kib;

/// An empty value counts as unset.
std::optional<std::string> variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

[[noreturn]] void refuse_variable(const char* name, std::string_view expected,
                                  std::string_view text) {
    throw Error(fmt::format("{}: expected {}, given '{}'", name, expected, text));
}

void take(std::optional<bool>& field, const char* name) {
    if (const auto text = field ? std::nullopt : variable(name)) {
        if (*text != "0" && *text != "1") {
            refuse_variable(name, "0 or 1", *text);
        }
        field = *text == "1";
    }
}

template <class Text> void take(std::optional<Text>& field, const char* name) {
    if (const auto text = field ? std::nullopt : variable(name)) {
        field = *text;
    }
}

/// `shifts` gives the power of two that each allowed suffix stands for.
void take(std::optional<std::size_t>& field, const char* name, std::string_view expected,
          const std::map<std::string, int>& shifts) {
    if (const auto text = field ? std::nullopt : variable(name)) {
        std::size_t count = 0;
        const auto [rest, error] =
            std::from_chars(text->data(), text->data() + text->size(), count);
        const auto shift = shifts.find(rest);
        if (error != std::errc() || shift == shifts.end() || count > SIZE_MAX >> shift->second) {
            refuse_variable(name, expected, *text);
        }
        field = count << shift->second;
    }
}

std::map<std::string, int> byte_suffixes() {
    std::map<std::string, int> shifts{{"", 0}};
    int shift = 0;
    for (const std::string_view letters : {"Kk", "Mm", "Gg", "Tt"}) {
        shift += 10;
        for (const char letter : letters) {
            for (const char* ending : {"", "B", "iB"}) {
                shifts[fmt::format("{}{}", letter, ending)] = shift;
            }
        }
    }
    return shifts;
}

std::filesystem::path default_cache_dir() {
    for (const auto& [name, below] : {std::pair("XDG_CACHE_HOME", "clmulti"),
                                      {"LOCALAPPDATA", "clmulti"},
                                      {"HOME", ".cache/clmulti"}}) {
        if (const auto folder = variable(name)) {
            return std::filesystem::path(*folder) / below;
        }
    }
    return {};
}

} // namespace

Options completed(Options options) {
    take(options.devices, "CLMULTI_DEVICES");
    take(options.queues_per_device, "CLMULTI_QUEUES", "a whole number", {{"", 0}});
    take(options.batching, "CLMULTI_BATCHING");
    take(options.memory_limit, "CLMULTI_MEMORY_LIMIT", "bytes, such as 512M or 4G",
         byte_suffixes());
    take(options.cache_dir, "CLMULTI_CACHE_DIR");
    take(options.trace_file, "CLMULTI_TRACE");
    take(options.profiling, "CLMULTI_PROFILING");
    take(options.repeatable, "CLMULTI_REPEATABLE");
    take(options.context_per_device, "CLMULTI_CONTEXT_PER_DEVICE");
    take(options.sub_devices, "CLMULTI_SUB_DEVICES");
    take(options.check, "CLMULTI_CHECK");
    take(options.svm, "CLMULTI_SVM");
    if (!options.cache_dir) {
        options.cache_dir = default_cache_dir();
    }

    if (const std::size_t queues = options.queues_per_device.value_or(1);
        queues < 1 || queues > most_queues) {
        throw Error(fmt::format("queues_per_device (CLMULTI_QUEUES): expected 1 to {}, given {}",
                                most_queues, queues));
    }
    if (const std::size_t limit = options.memory_limit.value_or(SIZE_MAX);
        limit < least_memory_limit) {
        throw Error(
            fmt::format("memory_limit (CLMULTI_MEMORY_LIMIT): expected at least {} bytes, given {}",
                        least_memory_limit, limit));
    }
    return options;
}

} // namespace clmulti::detail
