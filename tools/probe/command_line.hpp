// From the command line to Settings.
#pragma once

#include "probe/settings.hpp"

namespace clmulti::probe {

/// Nothing when --help or --version has been answered. Throws UsageError for wrong use.
std::optional<Settings> parse_command_line(int argc, const char* const* argv);

} // namespace clmulti::probe
