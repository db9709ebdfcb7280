// How the processes of a run hand their reports to clmulti-run.
//
// clmulti-run makes a folder and names it in an environment variable. A process that loads the
// layer makes an empty file there, and replaces it with its report as it exits. So no file means
// that the layer was never loaded, and an empty one that its process ended abruptly.
#pragma once

#include "report/report.hpp"

#include <filesystem>

namespace clmulti::report {

inline constexpr const char* folder_variable = "CLMULTI_RUN_FOLDER";

/// The reports in `folder`, merged.
Report collect(const std::filesystem::path& folder);

} // namespace clmulti::report
