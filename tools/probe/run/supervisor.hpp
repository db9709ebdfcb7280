// The parent process: starts a child for each job, and puts together what they find.
#pragma once

#include "probe/report/report.hpp"
#include "probe/settings.hpp"

#include <functional>

namespace clmulti::probe {

/// `command` is this program's own command line, which each child gets again. `show_progress` is
/// told what is being done. Throws UsageError when the first device refuses the user's kernel.
Report probe_devices(const Settings& settings, const std::vector<std::string>& command,
                     const std::function<void(const std::string&)>& show_progress);

} // namespace clmulti::probe
