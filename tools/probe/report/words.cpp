#include "probe/report/words.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include <array>

namespace clmulti::probe {
namespace {

/// Control characters, and those that reverse the direction of the text after them.
bool is_command(char32_t c) {
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

} // namespace

std::string fixed_text(double value, int decimals) {
    return is_absent(value) ? std::string(dash) : fmt::format("{:.{}f}", value, decimals);
}

std::string number_text(double value) {
    int decimals = 0;
    for (double bound = 99.95; value < bound && value > 0 && decimals < 6; bound /= 10) {
        ++decimals;
    }
    return fixed_text(value, decimals);
}

std::string duration_text(double ms) {
    if (is_absent(ms)) {
        return std::string(dash);
    }
    if (ms < 0.1) {
        return number_text(ms * 1e3) + " us";
    }
    return ms < 1e3 ? number_text(ms) + " ms" : number_text(ms / 1e3) + " s";
}

std::string spread_text(const Spread& spread) {
    if (is_absent(spread.low) && is_absent(spread.high)) {
        return fixed_text(spread.median);
    }
    return fmt::format("{} ({} to {})", fixed_text(spread.median), fixed_text(spread.low),
                       fixed_text(spread.high));
}

std::string name_text(const std::string& name) { return name.empty() ? std::string(dash) : name; }

std::string answer_text(std::optional<bool> answer) {
    if (!answer) {
        return std::string(dash);
    }
    return *answer ? "yes" : "no";
}

std::string_view verdict_text(Verdict verdict) {
    constexpr std::array words{"inconclusive", "no", "yes", dash.data()};
    return words.at(static_cast<std::size_t>(verdict));
}

std::string_view variant_text(Variant variant) {
    constexpr std::array words{"flushed in-order queues",  "no flush",
                               "an event per launch",      "profiling",
                               "one out-of-order queue",   "a shared read-only input",
                               "sub-buffers of one buffer"};
    return words.at(static_cast<std::size_t>(variant));
}

std::string failure_text(const Failure& failure) {
    return fmt::format("while {}: {}", failure.stage, failure.message);
}

std::string setting_text(const Trial& trial) {
    return trial.variable + (trial.value ? "=" + *trial.value : " unset");
}

std::string printable(std::string_view text) {
    namespace utf = boost::locale::utf;
    std::string result;
    for (const char* next = text.data(); next != text.data() + text.size();) {
        const char* first = next;
        const utf::code_point c = utf::utf_traits<char>::decode(next, text.data() + text.size());
        if (c == utf::illegal || c == utf::incomplete) {
            next = first + 1;
            result += "\uFFFD";
        } else if (c == '\t' || c == '\n' || c == '\r') {
            result += ' ';
        } else if (is_command(c)) {
            result += "\uFFFD";
        } else {
            result.append(first, next);
        }
    }
    return result;
}

std::vector<std::string> printable_lines(std::string_view text) {
    std::vector<std::string> lines;
    boost::split(lines, boost::trim_right_copy(std::string(text)),
                 [](char c) { return c == '\n'; });
    for (std::string& line : lines) {
        line = boost::trim_right_copy(printable(line));
    }
    return lines;
}

} // namespace clmulti::probe
