// The report's numbers and values as people read them.
#pragma once

#include "probe/report/report.hpp"

#include <string_view>

namespace clmulti::probe {

/// Three significant digits, and never an exponent.
std::string number_text(double value);
/// `12.3 us`, `4.89 ms` or `1.20 s`.
std::string duration_text(double ms);
/// `1.9 (1.8 to 2.0)`.
std::string spread_text(const Spread& spread);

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
