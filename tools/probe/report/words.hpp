// The report's numbers and values as people read them.
#pragma once

#include "probe/report/report.hpp"

#include <string_view>

namespace clmulti::probe {

/// Each function gives this for what is absent.
inline constexpr std::string_view dash = "-";

template <class Count> std::string count_text(Count count) {
    return is_absent(count) ? std::string(dash) : std::to_string(count);
}
/// `1.9` for one decimal.
std::string fixed_text(double value, int decimals = 1);
/// Three significant digits, and never an exponent.
std::string number_text(double value);
/// `12.3 us`, `4.89 ms` or `1.20 s`.
std::string duration_text(double ms);
/// `1.9 (1.8 to 2.0)`.
std::string spread_text(const Spread& spread);

std::string name_text(const std::string& name);
std::string answer_text(std::optional<bool> answer);
std::string_view verdict_text(Verdict verdict);
std::string_view variant_text(Variant variant);
std::string failure_text(const Failure& failure);
/// `NAME=value`, or `NAME unset`.
std::string setting_text(const Trial& trial);

/// Valid UTF-8 on one line, with nothing that a terminal would obey.
std::string printable(std::string_view text);
/// The same, line by line.
std::vector<std::string> printable_lines(std::string_view text);

} // namespace clmulti::probe
